"""Which covariates to adjust for, and which variables are instruments."""
