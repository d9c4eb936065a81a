"""The control socket: JSON lines over a Unix socket that only its owner can use."""
