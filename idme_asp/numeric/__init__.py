"""Tables of probabilities, and the value of a formula on them."""
