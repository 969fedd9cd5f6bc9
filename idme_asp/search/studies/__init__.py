"""Searches on whole studies: adjustment, c-factors, exact covers and proxies. They scale to any size."""
