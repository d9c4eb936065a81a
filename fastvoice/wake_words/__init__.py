"""Make a wake word of one's own, from synthetic voices in simulated rooms."""
