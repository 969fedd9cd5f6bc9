"""The usual counterfactual analyses by name, so that nobody has to write brackets."""
