"""Home Assistant: the connection, what it exposes, and which sentences go to it."""
