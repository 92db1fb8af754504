"""What a job needs after a kill: its unfinished requests, and the keys that the filter's file lacks.

Changes wait in memory, and `commit` writes all of them or none. After a failure they still wait, so the file
always holds a state that the job has been in. docs/internals/storage.md describes the format.
"""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from enum import IntEnum
from pathlib import Path

_VERSION = 1
_SCHEMA = f"""
    BEGIN;
    CREATE TABLE requests (number INTEGER PRIMARY KEY, request BLOB NOT NULL);
    CREATE TABLE keys (key BLOB PRIMARY KEY, state INTEGER NOT NULL) WITHOUT ROWID;
    CREATE INDEX unsettled_keys ON keys (state) WHERE state != 0;
    CREATE TABLE job (queue_stamp TEXT);
    INSERT INTO job VALUES ('');
    PRAGMA user_version = {_VERSION};
    COMMIT;
"""


class KeyState(IntEnum):
    SEEN = 0
    HELD = 1  # its request is in memory alone, so a restart must not take it for seen
    OWED = 2  # it was held when a run ended: a shared filter has it, and nobody will make the request


class JournalInUse(OSError):
    pass


class Journal:
    """Has its file to itself until `close`. Whatever goes wrong is an OSError or a ValueError."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._requests: dict[int, bytes] = {}
        self._finished: list[int] = []
        self._keys: dict[bytes, KeyState] = {}
        self._releasing = False
        path.parent.mkdir(parents=True, exist_ok=True)
        # Requests may carry passwords.
        with suppress(FileExistsError):
            os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
        with self._errors():
            self._db = sqlite3.connect(path, timeout=0)
            try:
                self._set_up()
            except BaseException:
                self._db.close()
                raise

    def _set_up(self) -> None:
        self._db.execute("PRAGMA locking_mode = EXCLUSIVE")
        version = self._value("PRAGMA user_version")
        if version > _VERSION:
            raise ValueError(f"{self.path} is of a newer format: it needs a later release of seine")
        if version == 0:
            self._db.execute("PRAGMA auto_vacuum = FULL")
        self._db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;")
        if version == 0:
            self._db.executescript(_SCHEMA)
        with self._db:
            self._db.execute("UPDATE keys SET state = 2 WHERE state != 0 AND state = 1")
        self.last_number = self._value("SELECT coalesce(max(number), 0) FROM requests")
        self.key_count = self._value("SELECT count(*) FROM keys WHERE state = 0")
        # Of Scrapy's queue at the last clean stop. None if the queue cannot be trusted.
        self.queue_stamp: str | None = self._db.execute("SELECT queue_stamp FROM job").fetchone()[0]

    def close(self) -> None:
        self._db.close()

    def new_number(self) -> int:
        self.last_number += 1
        return self.last_number

    def add_request(self, number: int, request: bytes) -> None:
        self._requests[number] = request

    def remove_request(self, number: int) -> None:
        if self._requests.pop(number, None) is None:
            self._finished.append(number)

    def add_key(self, key: bytes, state: KeyState) -> None:
        self._keys[key] = state
        self.key_count += 1
        # Those that were to be released wait for this one, which is the safe side.
        self._releasing &= state != KeyState.HELD

    def release_keys(self) -> None:
        """The held keys count as seen."""
        self._releasing = True

    def commit(self) -> None:
        with self._errors(), self._db:
            self._db.executemany("INSERT INTO requests VALUES (?, ?)", self._requests.items())
            self._db.executemany("DELETE FROM requests WHERE number = ?", zip(self._finished))
            self._db.executemany("INSERT OR REPLACE INTO keys VALUES (?, ?)", self._keys.items())
            if self._releasing:
                self._db.execute("UPDATE keys SET state = 0 WHERE state != 0 AND state = 1")
        self._requests, self._finished, self._keys, self._releasing = {}, [], {}, False

    # All below see only what is committed, and commit what they change.

    def requests(self) -> Iterator[tuple[int, bytes]]:
        with self._errors():
            yield from self._db.execute("SELECT number, request FROM requests ORDER BY number")

    def seen_keys(self) -> Iterator[bytes]:
        with self._errors():
            yield from (key for key, in self._db.execute("SELECT key FROM keys WHERE state = 0"))

    def is_owed(self, key: bytes) -> bool:
        with self._errors():
            return self._value("SELECT count(*) FROM keys WHERE key = ? AND state = 2", key) > 0

    def drop_seen_keys(self) -> None:
        with self._errors(), self._db:
            self._db.execute("DELETE FROM keys WHERE state = 0")
        self.key_count = 0

    def replace_requests(self, requests: Iterable[tuple[int, bytes]]) -> None:
        """In the same step, Scrapy's queue loses its trust."""
        with self._errors(), self._db:
            self._db.execute("DELETE FROM requests")
            self._db.executemany("INSERT INTO requests VALUES (?, ?)", requests)
            self._db.execute("UPDATE job SET queue_stamp = NULL")
            self.last_number = self._value("SELECT coalesce(max(number), 0) FROM requests")
        self.queue_stamp = None

    def set_queue_stamp(self, stamp: str | None) -> None:
        with self._errors(), self._db:
            self._db.execute("UPDATE job SET queue_stamp = ?", (stamp,))
        self.queue_stamp = stamp

    def _value(self, query: str, *parameters: bytes) -> int:
        return int(self._db.execute(query, parameters).fetchone()[0])

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            if "locked" in str(error):
                raise JournalInUse(f"{self.path} is in use by another spider") from None
            raise OSError(f"cannot use {self.path}: {error}") from None
        except sqlite3.DatabaseError as error:
            raise ValueError(f"{self.path} is damaged: {error}. Restore its directory from a copy") from None


def claim_spare_journal(folder: Path) -> Journal:
    """One of the folder's that no spider has open: if possible, one with unfinished requests."""
    chosen = None
    for path in sorted(folder.glob("*.journal")):
        with suppress(JournalInUse):
            journal = Journal(path)
            if chosen:
                chosen.close()
            chosen = journal
            if journal.last_number > 0:
                break
    while not chosen:
        # A spider that starts at the same time can find the new file, and lock it first.
        with suppress(JournalInUse):
            chosen = Journal(folder / f"{os.urandom(8).hex()}.journal")
    return chosen
