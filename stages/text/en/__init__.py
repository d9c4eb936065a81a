"""English: its data, and the rules for reading aloud."""
