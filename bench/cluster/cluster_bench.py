"""What a crawl costs Redis, and what more nodes bring.

    python3 bench/cluster/cluster_bench.py build

One, two and three nodes crawl a slow simulated web, where a node's 128 connections are its limit. Then one
node crawls a fast web to its end, and takes in a long seed list. Redis syncs once a second.
"""

import json
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

sys.path.append(str(Path(__file__).parents[1]))
from servers import REDIS, serving, simulated_web, wait_until  # noqa: E402

CONNECTIONS = 128
LATENCY = 0.5
SECONDS = 15
SEEDS = 1_000_000


class Bench:
    """A fresh Redis, and nodes of one crawl on it."""

    def __init__(self, build: Path, stack: ExitStack) -> None:
        self.build, self.stack = build, stack
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.nodes: list[subprocess.Popen[str]] = []
        self.port = str(stack.enter_context(serving(REDIS, self.folder)).port)

    def start_web(self, *flags: str) -> None:
        self.stack.enter_context(
            simulated_web(self.build, self.folder, "--links-per-page=40", "--page-bytes=4000", *flags))

    def start_node(self, *flags: object) -> subprocess.Popen[str]:
        command = [self.build / "seine", "crawl", f"--cluster=redis://127.0.0.1:{self.port}", "--name=bench",
                   f"--dir={len(self.nodes)}", "--seeds=seeds.txt", "--delay=0", "--no-warc", "--quiet",
                   "--proxy", "", *flags]
        # A node has no port to wait for.
        self.nodes.append(self.stack.enter_context(serving(command, self.folder, lambda _: True)).process)
        return self.nodes[-1]

    def info(self) -> dict[str, str]:
        text = subprocess.run(
            ["redis-cli", "-p", self.port, "info", "everything"], capture_output=True, text=True
        ).stdout
        return dict(line.split(":", 1) for line in text.splitlines() if ":" in line)

    def stats(self) -> Any:
        result = subprocess.run(
            [self.build / "seine", "stats", self.folder / "0", "--json"], capture_output=True
        )
        return json.loads(result.stdout) if result.returncode == 0 else None

    def is_even(self, count: int) -> bool:
        stats = self.stats()
        shares = [node["partitions"] for node in stats["cluster"]["nodes"]] if stats else []
        return len(shares) == count and sum(shares) == 64 and max(shares) - min(shares) <= 1

    def counters(self) -> list[float]:
        """Pages, seconds, scripts, commands within them, bytes in, bytes out, Redis's processor seconds."""
        pages, info = self.stats()["urls"]["fetched"], self.info()
        scripts = int(info["cmdstat_evalsha"].split(",")[0].removeprefix("calls="))
        return [
            pages,
            time.monotonic(),
            scripts,
            int(info["total_commands_processed"]) - scripts,
            int(info["total_net_input_bytes"]),
            int(info["total_net_output_bytes"]),
            float(info["used_cpu_sys"]) + float(info["used_cpu_user"]),
        ]


@contextmanager
def fresh(build: Path) -> Iterator[Bench]:
    with ExitStack() as stack:
        yield Bench(build, stack)


def costs(before: list[float], after: list[float]) -> str:
    pages, seconds, scripts, commands, sent, received, busy = (b - a for a, b in zip(before, after))
    return (
        f"{pages / seconds:6.0f} pages/s; a page: {scripts / pages:.2f} scripts, "
        f"{commands / pages:.1f} commands in them, {sent / pages:.0f} bytes to Redis, "
        f"{received / pages:.0f} from it, {busy / pages * 1e6:.0f} us of its time"
    )


def slow_web(build: Path) -> None:
    print(f"2,000 hosts that take {LATENCY} s: a node can fetch {CONNECTIONS / LATENCY:.0f} pages/s")
    with fresh(build) as bench:
        bench.start_web("--hosts=2000", "--pages-per-host=200", f"--latency={LATENCY}")
        for count in (1, 2, 3):
            bench.start_node("--connections", CONNECTIONS)
            evened = wait_until(lambda: bench.is_even(count))
            # The first node has to get through every robots.txt.
            time.sleep(20 if count == 1 else 3)
            before = bench.counters()
            time.sleep(SECONDS)
            print(f"{count} nodes, even {evened:.1f} s after the start: {costs(before, bench.counters())}")
        bench.nodes[2].send_signal(signal.SIGINT)
        print(f"even again {wait_until(lambda: bench.is_even(2)):.1f} s after Ctrl-C on one")
        bench.nodes[1].kill()
        print(f"even again {wait_until(lambda: bench.is_even(1)):.1f} s after kill -9 of one")


def fast_web(build: Path) -> None:
    with fresh(build) as bench:
        bench.start_web("--hosts=1000", "--pages-per-host=200")
        empty = int(bench.info()["used_memory"])
        node = bench.start_node()
        wait_until(bench.stats)
        before = bench.counters()
        node.wait()
        print(f"1,000 hosts that answer at once, 1 node: {costs(before, bench.counters())}")
        lengths = [len(json.loads(line)["url"]) for line in (bench.folder / "0" / "crawl.jsonl").open()]
        print(
            f"a fetched URL of {sum(lengths) / len(lengths):.0f} bytes takes "
            f"{(int(bench.info()['used_memory']) - empty) / len(lengths):.0f} bytes in Redis"
        )


def long_queue(build: Path) -> None:
    with fresh(build) as bench:
        # They are never fetched: --max-host-pages allows one of each host, and nothing listens at port 1.
        urls = [
            f"http://127.2.{i % 1000 // 250}.{i % 250 + 1}:1/{i:09}/".ljust(70, "x") for i in range(SEEDS)
        ]
        (bench.folder / "seeds.txt").write_text("\n".join(urls))
        empty = int(bench.info()["used_memory"])
        node = bench.start_node("--max-host-pages", 1, "--retries", 0, "--retry-wait", 0)
        seconds = wait_until(lambda: (stats := bench.stats()) and stats["links"]["offered"] == SEEDS)
        node.send_signal(signal.SIGINT)
        node.wait()
        each = (int(bench.info()["used_memory"]) - empty) / SEEDS
        print(f"a queued seed of 70 bytes takes {each:.0f} bytes in Redis; {SEEDS / seconds:.0f} seeds/s")


if __name__ == "__main__":
    for part in (slow_web, fast_web, long_queue):
        part(Path(sys.argv[1]).resolve())
