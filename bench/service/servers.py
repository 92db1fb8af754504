"""How the benchmarks of `seine serve` start it, and the Redis beside it."""

import contextlib
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator

# As durable as seine: it syncs before each reply.
REDIS = ["redis-server", "--bind", "127.0.0.1", "--port", "{port}", "--dir", "{folder}", "--save", "",
         "--appendonly", "yes", "--appendfsync", "always"]


@contextlib.contextmanager
def serving(launch: list[str], folder: str, is_ready: Callable[[int], bool]) -> Iterator[tuple[int, int]]:
    """Runs `launch` with its {port} and {folder} filled in. Gives the port and the pid."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    line = [word.format(port=port, folder=folder) for word in launch]
    with subprocess.Popen(line, stdout=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None:
                with contextlib.suppress(OSError, ValueError):
                    if is_ready(port):
                        break
                time.sleep(0.01)
            else:
                sys.exit(f"{line[0]} ended with status {process.returncode}")
            yield port, process.pid
        finally:
            process.kill()
