"""Scrapy's duplicate filter in a few bytes a request: DUPEFILTER_CLASS = "seine.scrapy.DupeFilter"."""

from __future__ import annotations

import hashlib
import logging
import secrets
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import TypeVar

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.dupefilters import RFPDupeFilter
from scrapy.utils.project import data_path

from ._filters import ScalableBloom
from ._job import Job, can_follow
from ._journal import Journal, claim_spare_journal
from ._queue_folder import QueueFolder
from ._requests_seen import read_fingerprints
from ._shared import BATCH, SharedFilter
from ._words import counted

__all__ = ["DupeFilter"]

_logger = logging.getLogger(__name__)
_JOURNAL_BYTES_A_KEY = 50
_Number = TypeVar("_Number", int, float)
_Self = TypeVar("_Self", bound="DupeFilter")


def _setting(crawler: Crawler, name: str, convert: Callable[[str], _Number], default: _Number) -> _Number:
    value = crawler.settings.get(name, default)
    try:
        return convert(value)
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"{name} must be a number, such as {default}, not {value!r}") from None


def _batches(keys: Iterator[bytes]) -> Iterator[list[bytes]]:
    while batch := list(islice(keys, BATCH)):
        yield batch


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
        self._job = self._make_job(crawler)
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

    def open(self) -> None:
        if self._job:
            self._job.open()

    def request_seen(self, request: Request) -> bool:
        key = self.request_fingerprint(request).encode()
        if not (self._seen.add(key) and self._claim(request, key)):
            self._stats.inc_value("seine/skipped")
            return True
        # Of the new requests a share `rate` is skipped, so each accepted one stands for this many.
        rate = self._seen.stats()["error_rate"] + (self._shared.error_rate if self._shared else 0)
        self._expected_wrong_skips += rate / (1 - rate)
        self._stats.set_value("seine/expected_wrong_skips", self._expected_wrong_skips)
        self._stats.inc_value("seine/accepted")
        return False

    def close(self, reason: str) -> None:
        try:
            if self._job:
                self._job.close()
            else:
                # Without a journal, a filter saved any earlier would hold requests that are in no queue.
                self._save()
        finally:
            if self._shared:
                self._shared.close()
        if self._shared and reason != "finished" and not (self._job or self._file):
            _logger.warning("The requests that were still queued count as seen in %s. With JOBDIR, a "
                            "spider keeps them for its next run", self._shared.name)

    def _claim(self, request: Request, key: bytes) -> bool:
        """Whether a request that is new to this spider is this spider's to make."""
        is_owed = self._shared and self._job and self._job.journal.is_owed(key)
        if self._job:
            self._job.accept(request, key)
        if not self._shared:
            return True
        # The server never forgets, so it hears of a request only once that is on the disk here.
        is_new = self._shared.add(key) if not self._job or self._job.commit_accepted() else None
        if is_new is None:
            self._stats.inc_value("seine/accepted_while_away")
        return is_new is not False or bool(is_owed)

    def _make_job(self, crawler: Crawler) -> Job | None:
        if not can_follow(crawler):
            return None
        if self._file:
            journal, queue = Journal(self._file.with_name("seine.journal")), QueueFolder(self._file.parent)
            for batch in _batches(journal.seen_keys()):
                self._seen.add_many(batch)
        elif self._shared:
            # What a spider has marked in a shared filter no other will make, so it must outlast the spider.
            owner = hashlib.sha256(repr((crawler.spider.name, self._shared.name)).encode()).hexdigest()[:16]
            try:
                journal, queue = claim_spare_journal(Path(data_path("seine"), owner).absolute()), None
            except OSError as error:
                raise OSError(f"{error}. Set JOBDIR to a writable directory") from None
            journal.drop_seen_keys()
        else:
            return None
        # So a save of the filter costs no more than the journal's keys have.
        return Job(crawler, journal, queue, self._save,
                   most_keys=lambda: self._seen.stats()["bytes"] // _JOURNAL_BYTES_A_KEY)

    def _save(self) -> None:
        if self._file:
            self._file.parent.mkdir(parents=True, exist_ok=True)
            self._seen.save(self._file)

    def _load_or_make(self) -> ScalableBloom:
        if self._file and self._file.exists():
            try:
                seen = ScalableBloom.load(self._file)
            except ValueError as error:
                raise ValueError(f"{error}. Without that file the job goes on, with repeats") from None
            _logger.info("Resuming with %s seen, from %s", counted(len(seen), "request"), self._file)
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
        read = new = 0
        for batch in _batches(read_fingerprints(path)):
            read += len(batch)
            new += sum(self._seen.add_many(batch))
            if self._shared:
                self._shared.add_many(batch)
        if new:
            self._save()
        _logger.info("Read %s from %s, %d of them new", counted(read, "fingerprint"), path, new)
