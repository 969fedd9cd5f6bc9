"""Estimation by counting: a formula at the observed shares, and at their resamples."""
