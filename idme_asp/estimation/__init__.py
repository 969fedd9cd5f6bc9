"""From data to an effect with an interval: read, count, resample, evaluate, report."""
