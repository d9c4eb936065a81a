"""Samples, devices and phonemes."""
