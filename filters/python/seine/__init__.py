"""A Bloom filter that grows, for many threads. `seine.scrapy` makes it Scrapy's duplicate filter."""

from ._filters import ScalableBloom

__all__ = ["ScalableBloom"]
