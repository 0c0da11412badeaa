- id: automovie-mcp-lint
  name: automovie-mcp lint
  description: Check MCP controllers. Give the targets in `args`.
  entry: automovie-mcp lint
  language: python
  types_or: [python, markdown]
  pass_filenames: false
- id: automovie-mcp-lint-system
  name: automovie-mcp lint
  description: The same, in the environment that you commit from.
  entry: automovie-mcp lint
  language: system
  types_or: [python, markdown]
  pass_filenames: false
