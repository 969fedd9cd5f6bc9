"""Derivations for people: numbered steps with the independences that they use, and drawings."""
