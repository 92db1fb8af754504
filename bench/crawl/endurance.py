"""The two works of race.py that have no peer: many slow hosts, and a long run."""

import bisect
import json
import os
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))
from servers import serving, simulated_web  # noqa: E402

LONG_PAGES = int(os.environ.get("SEINE_LONG_PAGES", 5_000_000))


@dataclass
class Sample:
    time: float
    fetched: int
    megabytes: float
    filter_megabytes: float
    descriptors: int


def watch_crawl(build: Path, folder: Path, *flags: str) -> list[Sample]:
    """Samples it twice a second until it ends."""
    command = [build / "seine", "crawl", "--quiet", "--seeds=seeds.txt", "--proxy", "", "--no-warc",
               "--listen={port}", *flags]
    samples = []
    with serving(command, folder) as crawl:
        api, process = HTTPConnection("127.0.0.1", crawl.port), Path(f"/proc/{crawl.process.pid}")
        with suppress(OSError):
            while True:
                api.request("GET", "/v1/stats")
                stats = json.loads(api.getresponse().read())
                memory = int((process / "statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")
                samples.append(Sample(time.monotonic(), stats["urls"]["fetched"], memory / 1e6,
                                      stats["filter"]["bytes"] / 1e6, len(os.listdir(process / "fd"))))
                time.sleep(0.5)
        if crawl.process.wait() != 0:
            sys.exit(f"seine ended with status {crawl.process.returncode}.")
    return samples


def slow_hosts(build: Path, folder: Path) -> None:
    """10,000 hosts that each take 200 ms to answer, with the default delay of 1 s"""
    hosts, latency, first, last = 10_000, 0.2, 15, 40
    for connections in (256, 1000, 2000, 10_000, None):
        with simulated_web(
            build, folder, f"--hosts={hosts}", "--pages-per-host=1000", f"--latency={latency}", "--log=log"
        ):
            flags = [f"--connections={connections}"] if connections else []
            samples = watch_crawl(build, folder, f"--dir={connections}", f"--max-time={last}", *flags)
        arrivals = sorted(float(line.partition("\t")[0]) for line in (folder / "log").open())
        rate = (
            bisect.bisect(arrivals, arrivals[0] + last - 1) - bisect.bisect(arrivals, arrivals[0] + first)
        ) / (last - 1 - first)
        allowed = min((connections or hosts) / latency, hosts / (1 + latency))
        print(
            f"  {' '.join(flags) or 'the default'}: {rate:,.0f} requests/s of the {allowed:,.0f} allowed "
            f"({rate / allowed:.1%}), "
            f"{max(sample.megabytes for sample in samples):.0f} MB"
        )


def long_run(build: Path, folder: Path) -> None:
    """One long run: 200 hosts, pages of 2 kB with 20 links, --delay 0"""
    with simulated_web(
        build, folder, "--hosts=200", f"--pages-per-host={LONG_PAGES // 200}", "--page-bytes=2000"
    ):
        samples = watch_crawl(build, folder, "--dir=crawl", "--delay=0")
    print(f"  {LONG_PAGES:,} pages in {samples[-1].time - samples[0].time:.0f} s")
    for tenth in range(10):
        part = [sample for sample in samples if tenth <= 10 * sample.fetched / LONG_PAGES < tenth + 1]
        rate = (part[-1].fetched - part[0].fetched) / (part[-1].time - part[0].time)
        print(
            f"  tenth {tenth + 1:2}: {rate:,.0f} pages/s, "
            f"{max(sample.megabytes - sample.filter_megabytes for sample in part):.0f} MB beside "
            f"{part[-1].filter_megabytes:.0f} of filter, "
            f"{max(sample.descriptors for sample in part)} descriptors"
        )
