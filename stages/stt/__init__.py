"""Turn speech into text, again at every pause."""
