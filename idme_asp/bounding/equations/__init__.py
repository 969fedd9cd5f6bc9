"""From a graph, sources and a query to polynomials in the probabilities of unknown events."""
