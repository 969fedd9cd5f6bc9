"""Derivations in words."""
