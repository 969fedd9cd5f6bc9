"""Searches on every term that the rules can reach. They find the most, at an exponential cost."""
