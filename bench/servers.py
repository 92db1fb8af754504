"""How every benchmark starts a server: seine, Redis, nginx or the simulated web."""

import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

REDIS = ["redis-server", "--bind", "127.0.0.1", "--port", "{port}", "--logfile", "redis.log", "--save", "",
         "--appendonly", "yes"]
# As durable as seine: it syncs before each reply.
DURABLE_REDIS = [*REDIS, "--appendfsync", "always"]


@dataclass
class Server:
    process: subprocess.Popen[str]
    port: int


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as free:
        return int(free.getsockname()[1])


def wait_until(condition: Callable[[], object]) -> float:
    """Returns how long that took."""
    start = time.monotonic()
    while not condition():
        if time.monotonic() - start > 300:
            sys.exit("The benchmark timed out after waiting for five minutes.")
        time.sleep(0.01)
    return time.monotonic() - start


def accepts_connections(server: Server) -> bool:
    with socket.create_connection(("127.0.0.1", server.port)):
        return True


@contextmanager
def serving(command: Sequence[object], folder: Path | str,
            is_ready: Callable[[Server], object] = accepts_connections) -> Iterator[Server]:
    """Runs `command` in `folder`, with a free port for {port}. Waits until it is ready, and kills it last."""
    port = free_port()
    line = [str(word).replace("{port}", str(port)) for word in command]
    with subprocess.Popen(line, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          text=True) as process:
        server = Server(process, port)

        def has_started() -> object:
            if process.poll() is not None:
                sys.exit(f"{line[0]} ended with status {process.returncode} before it was ready.")
            with suppress(OSError, ValueError):
                return is_ready(server)
            return False

        try:
            wait_until(has_started)
            yield server
        finally:
            process.kill()


@contextmanager
def simulated_web(build: Path, folder: Path, *flags: str) -> Iterator[list[str]]:
    """Gives the root URL of each host, and writes them to seeds.txt in `folder`."""
    def has_listed_seeds(server: Server) -> int:
        assert server.process.stdout
        lines = takewhile(lambda line: line != "\n", server.process.stdout)
        return (folder / "seeds.txt").write_text("".join(lines))

    with serving([build / "simulated_web", *flags], folder, has_listed_seeds):
        yield (folder / "seeds.txt").read_text().split()


def resident_bytes(server: Server) -> int:
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return 1024 * int(status.split("VmRSS:")[1].split()[0])
