"""Text on its way in and out: words, replies, markup, chunks and reading aloud. Each language has a folder."""
