#!/usr/bin/env python3
"""Times seine.ScalableBloom beside a set, on URLs that each come twice, in random order.

usage: set_bench.py [DISTINCT_URLS [ROUNDS]]

As in a crawl, each URL is a fresh str, in a batch that is dropped once it is answered. Making the batches is
not timed. Each run has a process of its own, and its memory is what that process grew by.
"""

import random
import resource
import statistics
import sys
import time
from array import array
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import seine

BATCH = 1000
SECTIONS = ["/news/", "/products/category/", "/blog/2024/archive/", "/a/"]
CountNew = Callable[[list[str]], int]


def set_singly() -> CountNew:
    seen: set[str] = set()

    def count_new(urls: list[str]) -> int:
        new = 0
        for url in urls:
            if url not in seen:
                seen.add(url)
                new += 1
        return new
    return count_new


def set_update() -> CountNew:
    """The least that a set can do: it does not tell which URLs were new."""
    seen: set[str] = set()

    def count_new(urls: list[str]) -> int:
        before = len(seen)
        seen.update(urls)
        return len(seen) - before
    return count_new


def filter_singly() -> CountNew:
    seen = seine.ScalableBloom()

    def count_new(urls: list[str]) -> int:
        new = 0
        for url in urls:
            if seen.add(url):
                new += 1
        return new
    return count_new


def filter_batches() -> CountNew:
    seen = seine.ScalableBloom()
    return lambda urls: seen.add_many(urls).count(True)


CONTENDERS = {"set: in, then add": set_singly, "set.update": set_update,
              "ScalableBloom.add": filter_singly, "ScalableBloom.add_many": filter_batches}


def resident_bytes() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()


def measure(name: str, pages: "array[int]") -> tuple[float, int, int]:
    """Seconds, bytes, and the URLs taken for new."""
    before = resident_bytes()
    count_new = CONTENDERS[name]()
    seconds, new = 0.0, 0
    for at in range(0, len(pages), BATCH):
        urls = [f"https://www.site{n % 50_021}.example{SECTIONS[n % 4]}item-{n}.html"
                for n in pages[at:at + BATCH]]
        start = time.perf_counter()
        new += count_new(urls)
        seconds += time.perf_counter() - start
    return seconds, resident_bytes() - before, new


def main(distinct: int = 5_000_000, rounds: int = 3) -> None:
    pages = array("I", range(distinct)) * 2
    random.Random(1).shuffle(pages)
    runs: dict[str, list[tuple[float, int, int]]] = {name: [] for name in CONTENDERS}
    for _ in range(rounds):
        for name in CONTENDERS:
            with ProcessPoolExecutor(1) as pool:
                runs[name].append(pool.submit(measure, name, pages).result())

    print(f"{len(pages)} offers of {distinct} URLs; the median of {rounds} rounds")
    print(f"{'':24} {'ns an offer':>12} {'MB':>8} {'bytes a URL':>12} {'lost':>6}")
    for name, all_runs in runs.items():
        seconds, grown, new = (statistics.median(map(float, column)) for column in zip(*all_runs))
        print(f"{name:24} {seconds / len(pages) * 1e9:12.0f} {grown / 1e6:8.1f} {grown / distinct:12.1f} "
              f"{distinct - new:6.0f}")


if __name__ == "__main__":
    if len(sys.argv) > 3 or not all(argument.isdigit() for argument in sys.argv[1:]):
        raise SystemExit(__doc__)
    main(*map(int, sys.argv[1:]))
