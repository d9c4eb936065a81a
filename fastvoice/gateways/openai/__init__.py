"""OpenAI's voice APIs. Start at `realtime.py`."""
