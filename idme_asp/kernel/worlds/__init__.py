"""The rule that reduces a counterfactual query to ordinary ones. docs/counterfactuals.md has its proof."""
