"""The studio: one set, dressed by a person in a browser and by agents over MCP."""
