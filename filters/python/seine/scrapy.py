"""Scrapy's duplicate filter in a few bytes a request: DUPEFILTER_CLASS = "seine.scrapy.DupeFilter"."""

from __future__ import annotations

import logging
import secrets
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import TypeVar

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.dupefilters import RFPDupeFilter

from ._filters import ScalableBloom
from ._requests_seen import read_fingerprints
from ._shared import BATCH, SharedFilter

__all__ = ["DupeFilter"]

_logger = logging.getLogger(__name__)
_Number = TypeVar("_Number", int, float)
_Self = TypeVar("_Self", bound="DupeFilter")


def _setting(crawler: Crawler, name: str, convert: Callable[[str], _Number], default: _Number) -> _Number:
    value = crawler.settings.get(name, default)
    try:
        return convert(value)
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"{name} must be a number, such as {default}, not {value!r}") from None


class DupeFilter(RFPDupeFilter):
    """Scrapy's own filter, with its fingerprints and its log, and a ScalableBloom in place of its set.

    A shared filter is asked only about what is new to that one, which spares most requests a round trip.
    """

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(debug=crawler.settings.getbool("DUPEFILTER_DEBUG"),
                         fingerprinter=crawler.request_fingerprinter)
        assert crawler.stats is not None
        self._stats = crawler.stats
        self._capacity = _setting(crawler, "SEINE_CAPACITY", lambda value: int(float(value)), 1_000_000)
        self._error_rate = _setting(crawler, "SEINE_ERROR_RATE", float, 1e-6)
        if not 0 < self._error_rate < 1:
            raise ValueError(f"SEINE_ERROR_RATE must lie between 0 and 1, and {self._error_rate} does not")
        shared = crawler.settings.get("SEINE_SHARED_FILTER")
        if shared:
            self._error_rate /= 2  # for each of the two filters
        job = crawler.settings.get("JOBDIR")
        self._file = Path(job, "seine.filter").absolute() if job else None
        self._seen = self._load_or_make()
        self._shared = SharedFilter(str(shared), self._capacity, self._error_rate) if shared else None
        self._expected_wrong_skips = 0.0
        for name in ("accepted", "skipped", "expected_wrong_skips"):
            self._stats.set_value(f"seine/{name}", 0)
        if job:
            self._import(Path(job, "requests.seen"))

    @classmethod
    def from_crawler(cls: type[_Self], crawler: Crawler) -> _Self:
        try:
            return cls(crawler)
        except (OSError, ValueError) as error:
            # Scrapy 2.14 buries this under an error of its own. Failing in open() would be plainer, but
            # Scrapy then closes a spider that it never opened, and empties the job's spider.state.
            _logger.error("The spider cannot start: %s", error)
            raise

    def request_seen(self, request: Request) -> bool:
        key = self.request_fingerprint(request).encode()
        if not (self._seen.add(key) and self._new_to_others(key)):
            self._stats.inc_value("seine/skipped")
            return True
        # Of the new requests a share `rate` is skipped, so each accepted one stands for this many.
        rate = self._seen.stats()["error_rate"] + (self._shared.error_rate if self._shared else 0)
        self._expected_wrong_skips += rate / (1 - rate)
        self._stats.set_value("seine/expected_wrong_skips", self._expected_wrong_skips)
        self._stats.inc_value("seine/accepted")
        return False

    def close(self, reason: str) -> None:
        # Only now has Scrapy written its queue. A filter saved any earlier would, after a kill, skip
        # requests that are in no queue.
        if self._file:
            self._file.parent.mkdir(parents=True, exist_ok=True)
            self._seen.save(self._file)
        if self._shared:
            self._shared.close()
            if reason != "finished" and not self._file:
                _logger.warning("The requests that were still queued count as seen in %s. With JOBDIR, a "
                                "spider keeps them for its next run", self._shared.name)

    def _new_to_others(self, key: bytes) -> bool:
        is_new = self._shared.add(key) if self._shared else True
        if is_new is None:
            self._stats.inc_value("seine/accepted_while_away")
        return is_new is not False

    def _load_or_make(self) -> ScalableBloom:
        if self._file and self._file.exists():
            try:
                seen = ScalableBloom.load(self._file)
            except ValueError as error:
                raise ValueError(f"{error}. Without that file the job goes on, with repeats") from None
            _logger.info("Resuming with %d requests seen, from %s", len(seen), self._file)
            return seen
        try:
            # With a seed of its own, a second crawl does not lose the requests that the first lost.
            return ScalableBloom(self._capacity, self._error_rate, seed=secrets.randbits(64))
        except ValueError as error:
            raise ValueError(f"SEINE_CAPACITY or SEINE_ERROR_RATE is wrong: {error}") from None
        except MemoryError:
            raise ValueError(f"SEINE_CAPACITY: there is no memory for {self._capacity:,} requests") from None

    def _import(self, path: Path) -> None:
        """At every start, since the job may have run with Scrapy's own filter in between."""
        if not path.exists():
            return
        fingerprints = read_fingerprints(path)
        read = new = 0
        while batch := list(islice(fingerprints, BATCH)):
            read += len(batch)
            new += sum(self._seen.add_many(batch))
            if self._shared:
                self._shared.add_many(batch)
        _logger.info("Read %d fingerprints from %s, of which %d were new", read, path, new)
