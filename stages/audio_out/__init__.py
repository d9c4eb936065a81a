"""Hold a draft's sound, play it once committed, and report what was heard."""
