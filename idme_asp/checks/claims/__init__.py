"""What a graph implies for its sources. Nothing here reads data."""
