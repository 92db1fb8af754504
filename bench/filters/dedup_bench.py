#!/usr/bin/env python3
"""Times `seine dedup` beside `sort -u` and awk, on URLs that each come twice, in random order.

usage: dedup_bench.py SEINE [LINES [ROUNDS]]
"""

import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

SECTIONS = ["/news/", "/products/category/", "/blog/2024/archive/", "/a/"]


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_bytes: int
    lines: int


def write_urls(path: Path, lines: int) -> None:
    pages = [line // 2 for line in range(lines)]
    random.Random(1).shuffle(pages)
    with path.open("w") as file:
        for n in pages:
            file.write(f"https://www.site{n % 50_021}.example{SECTIONS[n % 4]}item-{n}.html\n")


def measure(command: list[str], output: Path) -> Run:
    with output.open("w+b") as file:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=file, env={**os.environ, "LC_ALL": "C"})
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status != 0:
            raise SystemExit(f"{command[0]} failed")
        file.seek(0)
        lines = sum(piece.count(b"\n") for piece in iter(lambda: file.read(1 << 16), b""))
    return Run(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024, lines)


def main(seine: str, lines: int = 6_000_000, rounds: int = 3) -> None:
    commands = {
        "LC_ALL=C sort -u": ["sort", "-u"],
        "awk '!seen[$0]++'": ["awk", "!seen[$0]++"],
        "seine dedup": [seine, "dedup", "--quiet"],
        "seine dedup --raw": [seine, "dedup", "--quiet", "--raw"],
    }
    runs: dict[str, list[Run]] = {name: [] for name in commands}
    with tempfile.TemporaryDirectory() as folder:
        urls = Path(folder, "urls")
        # In another process, since a child's peak memory starts at its parent's.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(write_urls, urls, lines).result()
        print(f"{lines} lines, {urls.stat().st_size / 1e6:.0f} MB; the median of {rounds} rounds")
        for _ in range(rounds):
            for name, command in commands.items():
                runs[name].append(measure([*command, str(urls)], Path(folder, "output")))

    print(f"{'':20} {'seconds':>8} {'CPU':>8} {'peak MB':>8} {'lines out':>10}")
    for name, all_runs in runs.items():
        seconds, cpu, peak, kept = (statistics.median(map(float, column)) for column in zip(*all_runs))
        print(f"{name:20} {seconds:8.2f} {cpu:8.2f} {peak / 1e6:8.0f} {kept:10.0f}")


if __name__ == "__main__":
    if not 2 <= len(sys.argv) <= 4:
        raise SystemExit(__doc__)
    main(sys.argv[1], *map(int, sys.argv[2:]))
