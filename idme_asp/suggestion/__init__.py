"""What to measure next: the cheapest further studies that give a query a formula."""
