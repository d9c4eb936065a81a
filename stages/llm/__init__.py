"""Read the question while it is spoken, and write the reply."""
