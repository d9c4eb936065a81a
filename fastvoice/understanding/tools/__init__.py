"""Fit a clause to one of the user's tools, from nothing but its name, description, schema and examples."""
