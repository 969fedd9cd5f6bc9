"""Every formula for a query, each once, and the sets of sources that suffice for one."""

from idme_asp.listing.formulas import Listing, list_formulas
from idme_asp.listing.sources import SourceSets, sufficient_sources

__all__ = ["Listing", "SourceSets", "list_formulas", "sufficient_sources"]
