"""Turn chunks of text into sound."""
