"""Which rows of a sheet belong to each source, and what each row stands for."""
