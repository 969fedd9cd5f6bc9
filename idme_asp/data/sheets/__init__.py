"""Readers of data. Each opens one kind of file or object as a `Sheet`."""
