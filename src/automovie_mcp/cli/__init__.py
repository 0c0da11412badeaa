"""The two command-line programs: `automovie-mcp` and `automovie`."""
