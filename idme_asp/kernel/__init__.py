"""The trusted kernel. Searches only propose steps, and every formula comes out of `verify`.

So a fault in a search can lose an answer, but never give a wrong one.
"""
