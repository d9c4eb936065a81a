"""Wyoming, by which Home Assistant uses speech services."""
