"""A Bloom filter that grows, for many threads. `seine.scrapy` makes it Scrapy's duplicate filter."""

from ._canonical import canonical_url
from ._filters import ScalableBloom, StaticFilter

__all__ = ["ScalableBloom", "StaticFilter", "canonical_url"]
