"""What estimates, bounds and checks share: resampled counts, contrasts, tables of text and plots."""
