"""Fuzzers for the parsers that this project wrote: reading aloud, markup, chunking and requests."""
