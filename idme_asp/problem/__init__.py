"""Problems: graphs, distributions, and the canonical terms that name distributions in a graph."""
