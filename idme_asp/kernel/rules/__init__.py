"""Every `Rule` in this folder is trusted. docs/rules.md has the proofs."""
