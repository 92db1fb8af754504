"""A Bloom filter that grows, for many threads. `seine.scrapy` makes it Scrapy's duplicate filter."""

from ._canonical import canonical_url
from ._filters import ScalableBloom

__all__ = ["ScalableBloom", "canonical_url"]
