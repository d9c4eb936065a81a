"""What runs: the supervisor and its stages, the assistant that hosts the dialogue, and the daemon."""
