"""Follows each request from the scheduler to the end of its callback, so that a kill loses none.

1. A key enters the journal in the same commit as its request.
2. A request leaves it only when its callback has ended, so all that it led to is in that commit or an earlier
   one, and its items are in the feeds' files.
3. A request that cannot be pickled is made again by the request that led to it. So while there is such a one,
   its key is held back, and so are all requests that were under way when it came.
4. The journal is the truth. Scrapy's queue is believed only if it is as the last clean stop left it.

Scrapy has no signal for a request that leaves the queue, or whose callback has ended. So this wraps two
methods of the scheduler, and reads the engine's set of requests in progress.
"""

from __future__ import annotations

import logging
import os
import pickle
import stat
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib import import_module

from scrapy import Request
from scrapy.core.scheduler import Scheduler
from scrapy.crawler import Crawler
from scrapy.dupefilters import BaseDupeFilter
from scrapy.extensions.feedexport import FeedExporter
from scrapy.utils.misc import load_object
from scrapy.utils.request import request_from_dict

from ._journal import Journal, KeyState
from ._queue_folder import QueueFolder
from ._words import counted

logger = logging.getLogger("seine.scrapy")

_CHECKPOINT_SECONDS = 1
# The key in `meta` under which a queued request carries its number in the journal.
_NUMBER = "_seine_number"


def _slot_name(crawler: Crawler) -> str | None:
    engine = getattr(crawler, "engine", None)
    return next((name for name in ("_slot", "slot") if hasattr(engine, name)), None)


def can_follow(crawler: Crawler) -> bool:
    """A scheduler of another kind keeps its queue in a way of its own."""
    return bool(_slot_name(crawler)) and issubclass(load_object(crawler.settings["SCHEDULER"]), Scheduler)


class Job:
    """Made before the scheduler opens its queue. `save_filter` must make the filter's keys last."""

    def __init__(self, crawler: Crawler, journal: Journal, queue: QueueFolder | None,
                 save_filter: Callable[[], None], most_keys: Callable[[], int]) -> None:
        self.journal = journal
        self._crawler = crawler
        self._queue = queue
        self._save_filter = save_filter
        self._most_keys = most_keys
        self._is_open = False
        self._is_failing = False
        self._unreadable = 0
        self._last_noted = 0
        self._taken: list[tuple[Request, int]] = []  # from the queue, and not yet known to be finished
        self._unpickled: set[int] = set()
        self._held: set[int] = set()  # for the sake of those
        self._held_finished: list[int] = []
        if queue and journal.queue_stamp is None:
            queue.drop_backup()
            queue.clear()
        elif queue:
            queue.restore_backup()
        self._queue_is_foreign = queue is not None and journal.queue_stamp not in (None, queue.stamp())

    def open(self) -> None:
        slot = getattr(self._crawler.engine, str(_slot_name(self._crawler)))
        self._scheduler, self._in_progress = slot.scheduler, slot.inprogress
        self._enqueue, self._dequeue = self._scheduler.enqueue_request, self._scheduler.next_request
        if self._queue and self._queue_is_foreign:
            # Reading the queue destroys it.
            self._queue.back_up()
            self.journal.replace_requests(self._drain_queue())
            self._queue.drop_backup()
        if self._queue and self.journal.queue_stamp is not None:
            self.journal.set_queue_stamp(None)
        else:
            self._fill_queue()
        self._scheduler.enqueue_request, self._scheduler.next_request = self._on_enqueue, self._on_dequeue
        try:
            looping_call = import_module("scrapy.utils.asyncio").create_looping_call
        except (ImportError, AttributeError):  # before Scrapy 2.14
            looping_call = import_module("twisted.internet.task").LoopingCall
        self._timer = looping_call(self._on_timer)
        self._timer.start(_CHECKPOINT_SECONDS, now=False)
        self._is_open = True

    def close(self) -> None:
        """After the scheduler has written its queue."""
        try:
            if not self._is_open:
                return
            if self._timer.running:
                self._timer.stop()
            self._checkpoint(most_keys=-1)
            if self._queue and not (self._taken or self._unreadable or len(self._scheduler.mqs)):
                self._queue.sync()
                self.journal.set_queue_stamp(self._queue.stamp())
        finally:
            self.journal.close()

    def accept(self, request: Request, key: bytes) -> None:
        """The request is new to the filter."""
        self._note(request)
        is_held = request.meta.get(_NUMBER) in self._unpickled
        self.journal.add_key(key, KeyState.HELD if is_held else KeyState.SEEN)

    def commit_accepted(self) -> bool:
        """Makes all accepted requests last now, and tells whether that worked."""
        return self._attempt(self.journal.commit)

    def _on_enqueue(self, request: Request) -> bool:
        earlier = request.meta.get(_NUMBER)
        number = request.meta[_NUMBER] = self.journal.new_number()
        if self._enqueue(request):
            self._note(request)
            return True
        # A shared filter has the last word.
        if self._last_noted == number:
            self._unpickled.discard(number)
            self.journal.remove_request(number)
        del request.meta[_NUMBER]
        if earlier is not None:  # the same object is in a queue in memory
            request.meta[_NUMBER] = earlier
        return False

    def _on_dequeue(self) -> Request | None:
        request: Request | None = self._dequeue()
        if request is not None and _NUMBER in request.meta:
            self._taken.append((request, request.meta.pop(_NUMBER)))
        return request

    def _note(self, request: Request) -> None:
        number = request.meta.get(_NUMBER)
        if number in (None, self._last_noted):
            return
        self._last_noted = number
        try:
            self.journal.add_request(number, self._pickled(request))
        except Exception:  # each object chooses how it refuses to be pickled
            self._unpickled.add(number)
            self._held.update(parent for taken, parent in self._taken
                              if taken in self._in_progress and parent not in self._unpickled)

    def _pickled(self, request: Request) -> bytes:
        return pickle.dumps(request.to_dict(spider=self._crawler.spider), protocol=4)

    def _on_timer(self) -> None:
        self._attempt(lambda: self._checkpoint(self._most_keys()))

    def _attempt(self, write: Callable[[], None]) -> bool:
        try:
            write()
        except (OSError, ValueError) as error:
            if not self._is_failing:
                logger.error("A kill would repeat all requests from now until this is fixed: %s", error)
            self._is_failing = True
        else:
            self._is_failing = False
        return not self._is_failing

    def _checkpoint(self, most_keys: int) -> None:
        finished = [number for request, number in self._taken if request not in self._in_progress]
        if finished:
            self._sync_feeds()
        self._taken = [(request, number) for request, number in self._taken if request in self._in_progress]
        for number in finished:
            if number in self._unpickled:
                self._unpickled.remove(number)
            elif number in self._held:
                self._held_finished.append(number)
            else:
                self.journal.remove_request(number)
        if not self._unpickled:
            for number in self._held_finished:
                self.journal.remove_request(number)
            self._held, self._held_finished = set(), []
            self.journal.release_keys()
        self.journal.commit()
        # The filter cannot leave out the held keys.
        if not self._unpickled and self.journal.key_count > most_keys:
            self._save_filter()
            self.journal.drop_seen_keys()

    def _sync_feeds(self) -> None:
        exporters = (one for one in self._crawler.extensions.middlewares if isinstance(one, FeedExporter))
        for file in (slot.file for exporter in exporters for slot in exporter.slots):
            descriptor = None
            # A feed may not have begun, or may pass through something that is no file.
            with suppress(AttributeError, ValueError):
                descriptor = file.fileno()
            if descriptor is not None:
                file.flush()
                if stat.S_ISREG(os.fstat(descriptor).st_mode):
                    os.fsync(descriptor)

    def _drain_queue(self) -> Iterator[tuple[int, bytes]]:
        """Numbers the requests in the order in which they were queued."""
        count = len(self._scheduler.dqs)
        newest_first = "Lifo" in str(self._crawler.settings["SCHEDULER_DISK_QUEUE"])
        failures = 0
        for number in range(count, 0, -1) if newest_first else range(1, count + 1):
            try:
                yield number, self._pickled(self._scheduler.dqs.pop())
            except Exception as error:  # a damaged pickle can raise anything
                failures, cause = failures + 1, repr(error)
        if failures:
            logger.error("%s of Scrapy's queue cannot be read: %s", counted(failures, "request"), cause)

    def _fill_queue(self) -> None:
        restored = 0
        dupe_filter, self._scheduler.df = self._scheduler.df, BaseDupeFilter()
        try:
            for number, pickled in self.journal.requests():
                try:
                    request = request_from_dict(pickle.loads(pickled), spider=self._crawler.spider)
                except Exception as error:  # such as a callback that has been renamed
                    self._unreadable, cause = self._unreadable + 1, repr(error)
                    continue
                request.meta[_NUMBER] = number
                self._enqueue(request)
                restored += 1
        finally:
            self._scheduler.df = dupe_filter
        if restored:
            logger.info("Queued %s from %s", counted(restored, "unfinished request"), self.journal.path)
        if self._unreadable:
            logger.error("%s cannot be made by this spider, and will stay in %s: %s",
                         counted(self._unreadable, "request"), self.journal.path, cause)
