"""URLFrontier's interface: new URLs a second, and what a GetURLs costs with few queues and with many.

    python3 bench/service/grpc_bench.py build [ROUNDS]

The client is gRPC's C++ library, on the same cores. Each figure is the median of 3 rounds.
"""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))
from servers import Server, serving, wait_until  # noqa: E402

BUILD = Path(sys.argv[1]).resolve()
ROUNDS = int(sys.argv[2]) if len(sys.argv) > 2 else 3


@contextmanager
def new_server() -> Iterator[Server]:
    command = [BUILD / "seine", "serve", "--quiet", "--delay=0", "--dir=.", "--grpc-listen={port}"]
    with tempfile.TemporaryDirectory() as folder, serving(command, folder) as server:
        yield server


def client(server: Server, *words: object) -> float:
    return float(subprocess.check_output([BUILD / "grpc_client", str(server.port), *map(str, words)],
                                         timeout=600))


def cpu_seconds(server: Server) -> float:
    fields = Path(f"/proc/{server.process.pid}/stat").read_text().split()
    return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


def clients_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def put(urls: int, batch: int, streams: int) -> list[float]:
    with new_server() as server:
        before = clients_cpu_seconds()
        rate = client(server, "put", urls, 10_000, batch, streams)
        peak = Path(f"/proc/{server.process.pid}/status").read_text().split("VmHWM:")[1].split()[0]
        return [rate, cpu_seconds(server) / urls * 1e6, (clients_cpu_seconds() - before) / urls * 1e6,
                int(peak) / 1000]


def get(queues: int) -> list[float]:
    with new_server() as server:
        def is_idle() -> bool:
            before = cpu_seconds(server)
            time.sleep(1)
            return cpu_seconds(server) - before < 0.05

        client(server, "put", 1_000_000, queues, 100, 4)
        at_once = client(server, "get", 2000)
        wait_until(is_idle)
        return [at_once, client(server, "get", 2000)]


def medians(rounds: list[list[float]]) -> list[float]:
    return [statistics.median(column) for column in zip(*rounds)]


def main() -> None:
    print("| Call | Streams | URLs per second | CPU µs per URL: server | Client | Peak memory |")
    for call, urls, batch in (("PutURLs", 1_000_000, 1), ("PutDiscovered", 2_000_000, 100)):
        for streams in (1, 4):
            rate, ours, theirs, peak = medians([put(urls, batch, streams) for _ in range(ROUNDS)])
            print(f"| {call} | {streams} | {rate:,.0f} | {ours:.1f} | {theirs:.1f} | {peak:.0f} MB |",
                  flush=True)
    print("\n| Queues | µs per GetURLs: right after the load | Once the server is idle |")
    for queues in (10, 1_000_000):
        at_once, later = medians([get(queues) for _ in range(ROUNDS)])
        print(f"| {queues:,} | {at_once:,.0f} | {later:,.0f} |", flush=True)


if __name__ == "__main__":
    main()
