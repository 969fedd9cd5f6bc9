"""Derivations as JSON, which can be checked again without a search. docs/certificates.md defines it."""
