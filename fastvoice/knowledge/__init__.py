"""Places to look an answer up: a dictionary, databases, the user's documents and Kiwix archives.

Start at `library.py`. No language model reads a source, so nothing in one can act as an instruction.
"""
