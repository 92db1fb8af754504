"""Measures --render on loopback: beside Crawlee on the same Chromium, and `auto` against `always`.

    python3 bench/render/render_bench.py build [WORK...]

WORK is peer, memory or auto; by default all. It installs Crawlee and Vue with npm, in the build directory.
SEINE_BROWSER (chromium-headless-shell) is the browser, and SEINE_ROUNDS (3) the number of rounds.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from sites import write_site

sys.path += [str(Path(__file__).parents[1]), str(Path(__file__).parents[1] / "crawl")]
from contest import nginx  # noqa: E402
from servers import free_port  # noqa: E402

PACKAGES = ["@crawlee/playwright@3.18.1", "@crawlee/puppeteer@3.18.1", "playwright@1.66.1",
            "puppeteer@24.43.1",
            "vue@3.5.48", "vue-router@4.6.5"]
ROUNDS = int(os.environ.get("SEINE_ROUNDS", 3))
BROWSER = shutil.which(os.environ.get("SEINE_BROWSER", "chromium-headless-shell"))
LONGEST_RUN = 1200


@dataclass
class Run:
    seconds: float
    pages: set[str]  # that the server has sent
    megabytes: list[float]  # of all its processes, twice a second
    rendered: int  # only of seine

    @property
    def rate(self) -> float:
        return len(self.pages) / self.seconds


def private_megabytes(pid: int) -> float:
    """Of the process and all below it, without the files that they have mapped."""
    total = 0.0
    with suppress(OSError):
        for line in Path(f"/proc/{pid}/status").read_text().splitlines():
            if line.startswith(("RssAnon:", "RssShmem:")):
                total += int(line.split()[1]) * 1024 / 1e6
        for listing in Path(f"/proc/{pid}/task").glob("*/children"):
            with suppress(OSError):
                total += sum(private_megabytes(int(child)) for child in listing.read_text().split())
    return total


class Site:
    def __init__(self, build: Path, seed: str, log: Path) -> None:
        self.build, self.seed, self.log = build, seed, log

    def measure(self, command: list[str]) -> Run:
        self.log.write_text("")
        variables = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
        variables["NODE_PATH"] = str(self.build / "render-peers/node_modules")
        with tempfile.TemporaryDirectory() as folder:
            start = time.monotonic()
            megabytes = []
            with subprocess.Popen(["timeout", str(LONGEST_RUN), *command], cwd=folder, env=variables,
                                  stdout=subprocess.DEVNULL) as process:
                while process.poll() is None:
                    megabytes.append(private_megabytes(process.pid))
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(0.5)
            seconds = time.monotonic() - start
            if process.returncode != 0:
                sys.exit(f"{command} ended with status {process.returncode}")
            stats = subprocess.run([self.build / "seine", "stats", "crawl", "--json"], cwd=folder,
                                   capture_output=True).stdout
        time.sleep(0.2)
        urls = (line.split(" ")[1] for line in self.log.read_text().splitlines())
        return Run(seconds, {url for url in urls if "/page/" in url}, megabytes,
                   json.loads(stats)["rendering"]["rendered"] if stats else 0)

    def seine(self, mode: str) -> list[str]:
        return [str(self.build / "seine"), "crawl", self.seed, "--dir", "crawl", "--quiet", "--delay", "0",
                "--render", mode, "--browser", str(BROWSER)]

    def crawlee(self, driver: str, *tabs: str) -> list[str]:
        return ["node", str(Path(__file__).with_name("crawlee.js")), driver, str(BROWSER), self.seed, *tabs]

    def rounds(self, commands: dict[str, list[str]]) -> dict[str, list[Run]]:
        runs: dict[str, list[Run]] = {name: [] for name in commands}
        for _ in range(ROUNDS):
            for name, command in commands.items():
                runs[name].append(self.measure(command))
        return runs


@contextmanager
def serving_site(build: Path, kind: str, pages: int) -> Iterator[Site]:
    with tempfile.TemporaryDirectory() as name:
        folder, place = Path(name), f"127.0.0.1:{free_port()}"
        write_site(folder / "site", kind, pages, build / "render-peers/node_modules")
        # So that a browser with a cache of its own keeps the scripts.
        with nginx(folder, f'server {{ listen {place}; root "{folder}/site"; expires 1h; }}'):
            yield Site(build, f"http://{place}/page/0", folder / "access.log")


def ratios(ours: list[Run], theirs: list[Run]) -> str:
    each = [one.rate / other.rate for one, other in zip(ours, theirs)]
    return f"{statistics.median(each):.2f} times ({min(each):.2f} to {max(each):.2f})"


def summary(runs: list[Run]) -> str:
    return (f"{min(len(run.pages) for run in runs):,} pages, "
            f"{statistics.median(run.rate for run in runs):.1f} a second, "
            f"{max(max(run.megabytes) for run in runs):.0f} MB at most")


def peer(build: Path) -> None:
    """A Vue app of 300 pages"""
    with serving_site(build, "app", 300) as site:
        runs = site.rounds({"seine": site.seine("always"), "Crawlee, Playwright": site.crawlee("playwright"),
                            "Crawlee, Playwright, tuned": site.crawlee("playwright", "4"),
                            "Crawlee, Puppeteer, tuned": site.crawlee("puppeteer", "4")})
    for name, its in runs.items():
        print(f"  {name:28} {summary(its)}; seine is {ratios(runs['seine'], its)} as fast")


def memory(build: Path) -> None:
    """The same app with 2,000 pages"""
    with serving_site(build, "app", 2000) as site:
        run = site.measure(site.seine("always"))
    count = len(run.megabytes)
    fifths = [run.megabytes[i * count // 5:(i + 1) * count // 5] for i in range(5)]
    print(f"  {summary([run])}; mean (and peak) MB in each fifth of the run:",
          ", ".join(f"{statistics.mean(part):.0f} ({max(part):.0f})" for part in fifths))


def auto(build: Path) -> None:
    """Sites of 2,000 pages, of which one in ten needs scripts"""
    for kind in "mixed", "alike":
        with serving_site(build, kind, 2000) as site:
            runs = site.rounds({mode: site.seine(mode) for mode in ("always", "auto")})
            print(f"  {kind}: without a browser, {len(site.measure(site.seine('never')).pages):,} pages")
        for mode, its in runs.items():
            print(f"  {kind}, {mode:7} {summary(its)}, {max(run.rendered for run in its):,} rendered")
        print(f"  {kind}: auto is {ratios(runs['auto'], runs['always'])} as fast")


def main() -> None:
    works = {work.__name__: work for work in (peer, memory, auto)}
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(works):
        sys.exit(__doc__)
    if BROWSER is None:
        sys.exit("There is no such browser. Run `./run packages browser`.")
    build = Path(sys.argv[1]).resolve()
    subprocess.run(["npm", "install", "--silent", "--ignore-scripts", "--legacy-peer-deps", "--prefix",
                    build / "render-peers", *PACKAGES], check=True)
    for name in sys.argv[2:] or works:
        print(works[name].__doc__, flush=True)
        works[name](build)


if __name__ == "__main__":
    main()
