"""Drawings of a graph or a derivation, as SVG, PNG, PDF, TikZ or DOT."""

from idme_asp.drawing.api import FORMATS, draw

__all__ = ["FORMATS", "draw"]
