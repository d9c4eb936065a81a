"""Typed values, each read from a span of what was said."""
