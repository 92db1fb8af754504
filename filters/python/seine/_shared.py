"""A filter in `seine serve`, asked over the Redis protocol.

No command is ever sent twice for an answer, as Redis clients do after a broken connection: the first may
have arrived, and the second would then call a new key seen.
"""

import logging
import os
import select
import socket
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from urllib.parse import unquote_to_bytes, urlsplit

from ._words import counted

logger = logging.getLogger("seine.scrapy")

BATCH = 10_000
_TIMEOUT_SECONDS = 5
_MAX_UNTOLD = 1_000_000
_MAX_REPLY_LINE = 4096


class _Connection:
    """Whatever goes wrong is an OSError, after which the connection is of no use."""

    def __init__(self, address: tuple[str, int]) -> None:
        self._socket = socket.create_connection(address, _TIMEOUT_SECONDS)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._replies = self._socket.makefile("rb")

    def close(self) -> None:
        self._replies.close()
        self._socket.close()

    def was_hung_up(self) -> bool:
        """Between commands there is nothing to read, unless the server has left."""
        poll = select.poll()
        poll.register(self._socket, select.POLLIN)
        return bool(poll.poll(0))

    def send(self, *words: bytes) -> None:
        body = b"".join(b"$%d\r\n%b\r\n" % (len(word), word) for word in words)
        self._socket.sendall(b"*%d\r\n" % len(words) + body)

    def expect(self, *starts: bytes) -> bytes:
        """Reads a line that begins with one of these."""
        line = self._replies.readline(_MAX_REPLY_LINE)
        if not line:
            raise ConnectionError("the server closed the connection")
        line = line.removesuffix(b"\r\n")
        if not line.startswith(starts):
            raise ConnectionError(f"the server answered {ascii(line[:200].decode(errors='replace'))}")
        return line


class SharedFilter:
    """While the server is away every key counts as new, and it is told of them when it is back."""

    def __init__(self, url: str, capacity: int, error_rate: float) -> None:
        """Makes the filter unless it exists. Raises if the server cannot be used now."""
        # No message repeats the URL, which may hold the token.
        wrong = ValueError("SEINE_SHARED_FILTER must have the form redis://HOST:PORT/NAME")
        try:
            parts = urlsplit(url.strip())
            port = parts.port
        except ValueError:
            raise wrong from None
        name = unquote_to_bytes(parts.path[1:])
        if parts.scheme != "redis" or not (parts.hostname and port and name) or parts.query or parts.fragment:
            raise wrong
        if name.partition(b"/")[0].isdigit():
            raise ValueError("SEINE_SHARED_FILTER must end in the filter's name, not in a database's number")
        self.name = f"redis://{parts.netloc.rpartition('@')[2]}{parts.path}"
        self._address = (parts.hostname, port)
        token = unquote_to_bytes(parts.password or parts.username or "")
        self._token = token or os.environb.get(b"SEINE_TOKEN")
        size, rate = b"%d" % capacity, b"%r" % error_rate
        # With its sizes, so that a filter deleted during the crawl is made anew as it was.
        self._insert = [b"BF.INSERT", name, b"CAPACITY", size, b"ERROR", rate, b"ITEMS"]
        self._connection: _Connection | None = None
        self._untold: list[bytes] = []
        self._away_until: float | None = None
        with self._talking() as connection:
            connection.send(b"BF.RESERVE", name, rate, size)
            connection.expect(b"+OK", b"-ERR item exists")
            connection.send(b"BF.INFO", name, b"ERROR")
            # RedisBloom does not tell a filter's rate.
            told = connection.expect(b"$", b"-").startswith(b"$")
            self.error_rate = float(connection.expect(b"")) if told else error_rate
        logger.info("Sharing the filter %s", self.name)
        if self.error_rate > error_rate:
            logger.warning("%s was made with an error rate of %g, so SEINE_ERROR_RATE does not hold",
                           self.name, self.error_rate)

    def add_many(self, keys: Sequence[bytes]) -> list[bool]:
        """Takes up to BATCH keys. Raises if the server is away."""
        with self._talking() as connection:
            connection.send(*self._insert, *keys)
            # The list is shorter only if it ends with a refusal.
            connection.expect(b"*")
            return [connection.expect(b":0", b":1") == b":1" for _ in keys]

    def add(self, key: bytes) -> bool | None:
        """Whether the key is new, or None if the server cannot say."""
        began = time.monotonic()
        if self._away_until is None or began >= self._away_until:
            try:
                self._catch_up()
                is_new = self.add_many([key])[0]
            except OSError as error:
                self._note_failure(error, began)
            else:
                if self._away_until is not None:
                    logger.info("The shared filter %s is back", self.name)
                self._away_until = None
                return is_new
        if len(self._untold) < _MAX_UNTOLD:
            self._untold.append(key)
        return None

    def close(self) -> None:
        try:
            self._catch_up()
        except OSError as error:
            logger.warning("Other spiders may repeat %s of this one: %s",
                           counted(len(self._untold), "request"), error)
        self._hang_up()

    def _note_failure(self, error: OSError, began: float) -> None:
        if self._away_until is None:
            logger.warning("Going on alone, which loses no request but may repeat those of other spiders: %s",
                           error)
        # The whole spider stands still during an attempt, so attempts get at most a tenth of its time.
        now = time.monotonic()
        self._away_until = now + max(1, 9 * (now - began))

    def _catch_up(self) -> None:
        while self._untold:
            self.add_many(self._untold[-BATCH:])
            del self._untold[-BATCH:]

    @contextmanager
    def _talking(self) -> Iterator[_Connection]:
        try:
            yield self._connect()
        except OSError as error:
            # A reply that is still to come would be taken for the next command's.
            self._hang_up()
            raise ConnectionError(f"cannot use the shared filter {self.name}: {error}") from None

    def _connect(self) -> _Connection:
        if self._connection and self._connection.was_hung_up():
            self._hang_up()
        if not self._connection:
            self._connection = _Connection(self._address)
            if self._token:
                self._connection.send(b"AUTH", b"default", self._token)
                self._connection.expect(b"+OK")
        return self._connection

    def _hang_up(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None
