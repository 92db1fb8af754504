"""`seine serve --redis-listen`, a real Redis to compare it with, and a client that shows the bytes."""

import contextlib
import re
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import redis

from webs import BUILD, wait_until


def encoded(*arguments):
    words = [word if isinstance(word, bytes) else str(word).encode() for word in arguments]
    return b"*%d\r\n" % len(words) + b"".join(b"$%d\r\n%s\r\n" % (len(word), word) for word in words)


class Wire(contextlib.AbstractContextManager):
    def __init__(self, port):
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=20)
        self.file = self.socket.makefile("rb")

    def __exit__(self, *_):
        self.file.close()
        self.socket.close()

    def reply(self):
        """With a space for each line end. It is empty if the server has hung up."""
        line = self.file.readline().removesuffix(b"\r\n").decode()
        if line[:1] in ("$", "=") and line != "$-1":
            return f"{line} {self.file.read(int(line[1:]) + 2)[:-2].decode('latin-1')}"
        elements = {"*": 1, "%": 2}.get(line[:1], 0)
        return " ".join([line, *(self.reply() for _ in range(elements and elements * int(line[1:])))])

    def ask(self, line):
        self.socket.sendall(encoded(*line.split()))
        return self.reply()


class FilterServer(contextlib.AbstractContextManager):
    """Serves from cwd/served on a free port."""

    def __init__(self, cwd, *args, launcher=()):
        self.folder = cwd / "served"
        self._log = Path(tempfile.mkdtemp(dir=cwd)) / "log"
        self._wires = contextlib.ExitStack()
        line = ["setpriv", "--pdeathsig", "KILL", *launcher, BUILD / "seine", "serve", "--dir", self.folder,
                "--redis-listen", 0, *args]
        with self._log.open("wb") as sink:
            self.process = subprocess.Popen(list(map(str, line)), stdin=subprocess.DEVNULL, stderr=sink)
        self.port = self._port_of("filters are at redis")
        self.http_port = self._port_of("dashboard is at http") if "--listen" in args else None

    def _port_of(self, words):
        def announced():
            ended = self.process.poll() is not None
            found = re.search(words + r"://127\.0\.0\.1:(\d+)\D", self.output())
            assert found or not ended, self.output()
            return found
        return int(wait_until(announced)[1])

    def __exit__(self, *_):
        self._wires.close()
        self.stop(signal.SIGKILL)

    def output(self):
        return self._log.read_text()

    def stop(self, how):
        """Returns the exit status."""
        self.process.send_signal(how)
        return self.process.wait(20)

    def wire(self):
        return self._wires.enter_context(Wire(self.port))

    def client(self, **options):
        return redis.Redis("127.0.0.1", self.port, socket_timeout=20, **options)

    def resident_bytes(self):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return 1024 * int(re.search(r"VmRSS:\s*(\d+)", status)[1])
