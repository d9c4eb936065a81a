"""Listening without the stage processes: recordings, transcription and `Listener`."""
