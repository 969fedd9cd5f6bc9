"""The statistics that test a claim on rows of data."""
