"""The five stages: vad → stt → llm → tts → audio_out. Follow a question through each `actor.py`."""
