"""Tools that are not built in: Home Assistant, MCP servers and the user's functions."""
