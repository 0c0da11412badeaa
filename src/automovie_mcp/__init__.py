"""A plain Python class is an MCP server."""
