"""Tools. They run here, beside the supervisor and away from the audio path."""
