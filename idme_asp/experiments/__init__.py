"""Families of problems, and experiments that measure how many of them each set of rules solves."""
