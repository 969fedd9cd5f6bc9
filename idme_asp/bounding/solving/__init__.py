"""The least and most that a query can be, given the equations."""
