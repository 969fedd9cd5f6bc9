"""A graph against data: `claims` says what the graph implies, and `testing` whether the data agree."""
