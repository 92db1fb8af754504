"""Races seine against wget2, and against curl fetching the known list, on loopback.

    python3 bench/crawl/race.py build [WORK...]

WORK is site, hosts, slow or long; all by default. The first two are served by nginx, and the programs take
turns. nginx's log has to show the same pages for each. The other two are seine alone on the simulated web.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from endurance import long_run, slow_hosts

sys.path.append(str(Path(__file__).parents[1]))
from servers import Server, free_port, serving  # noqa: E402

JDK_PAGES = "/usr/share/doc/openjdk-17-jre-headless/api"
ROUNDS = 5


@dataclass
class Run:
    seconds: float
    processor_seconds: float
    peak_megabytes: float
    pages: Counter[str]
    other_requests: int


def nginx(folder: Path, root: str, places: list[str]) -> AbstractContextManager[Server]:
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    (folder / "nginx.conf").write_text(
        f"""
        daemon off; master_process off; pid nginx.pid; error_log /dev/null; events {{}}
        http {{
            {"".join(f"{kind}_temp_path temp;" for kind in kinds)}
            include /etc/nginx/mime.types; default_type text/html; sendfile on; keepalive_requests 1000000;
            log_format short '$status $sent_http_content_type http://$server_addr:$server_port$request_uri';
            access_log access.log short buffer=64k flush=50ms;
            server {{ {"".join(f"listen {place};" for place in places)} root "{root}"; }}
        }}"""
    )
    command = ["/usr/sbin/nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
    return serving(command, folder, lambda _: (folder / "nginx.pid").exists())


def measure(command: list[str], log: Path) -> Run:
    log.write_text("")
    with tempfile.TemporaryDirectory() as folder:
        os.sync()
        start = time.monotonic()
        # GNU time, since a child of this process would inherit its peak memory.
        subprocess.run(
            ["time", "-q", "-o", "usage", "-f", "%U %S %M", *command], cwd=folder, stdout=subprocess.DEVNULL
        )
        seconds = time.monotonic() - start
        user, system, kibibytes = map(float, (Path(folder) / "usage").read_text().split())
    time.sleep(0.2)
    requests = [line.split(" ", 2) for line in log.read_text().splitlines()]
    pages = Counter(url for status, kind, url in requests if (status, kind) == ("200", "text/html"))
    return Run(seconds, user + system, kibibytes * 1024 / 1e6, pages, len(requests) - pages.total())


def race(build: Path, folder: Path, seeds: list[str], flags: list[str]) -> None:
    seine = [str(build / "seine"), "crawl", "--quiet", "--proxy", "", "--delay", "0", *flags, *seeds]
    log, listing = folder / "access.log", folder / "pages.txt"
    pages = measure([*seine, "--no-warc"], log).pages
    if not pages:
        sys.exit(f"There is nothing to race on: seine fetched no page from {seeds[0]}.")
    listing.write_text("".join(f'url = "{url}"\n' for url in sorted(pages)))
    commands = {
        "curl": ["curl", "--silent", "--no-progress-meter", "--noproxy", "*", "--globoff", "-Z",
                 "--parallel-max", "8", "-K", str(listing)],
        "seine --no-warc": [*seine, "--no-warc"],
        "seine": seine,
        "wget2": ["wget2", "--quiet", "--no-proxy", "-r", "-l", "0", "--max-threads=4", "--delete-after",
                  *seeds],
    }
    runs: dict[str, list[Run]] = {name: [] for name in commands}
    for _ in range(ROUNDS):
        for name, command in commands.items():
            runs[name].append(run := measure(command, log))
            if set(map(unquote, run.pages)) != set(map(unquote, pages)):
                sys.exit(f"{name} fetched other pages: {sorted(set(run.pages) ^ set(pages))[:10]}")

    print(f"  {len(pages):,} pages; medians of {ROUNDS} rounds")
    for name, its in runs.items():
        times = [run.seconds for run in its]
        ratios = [peer.seconds / run.seconds for run, peer in zip(its, runs["wget2"])]
        print(
            f"  {name:16} {statistics.median(times):.2f} s ({min(times):.2f} to {max(times):.2f}), "
            f"{statistics.median(ratios):.2f} times wget2's speed ({min(ratios):.2f} to {max(ratios):.2f}), "
            f"processor {statistics.median(run.processor_seconds for run in its):.2f} s, "
            f"{max(run.peak_megabytes for run in its):.0f} MB, "
            f"{max(run.pages.total() for run in its) - len(pages)} repeats, "
            f"{its[-1].other_requests} other requests"
        )


def site(build: Path, folder: Path) -> None:
    """The JDK's API pages, with --per-host 8"""
    if not Path(JDK_PAGES, "index.html").is_file():
        sys.exit(f"There are no pages in {JDK_PAGES}. Install the package openjdk-17-doc.")
    place = f"127.0.0.1:{free_port()}"
    with nginx(folder, JDK_PAGES, [place]):
        race(build, folder, [f"http://{place}/index.html"], ["--per-host", "8"])


def hosts(build: Path, folder: Path) -> None:
    """50 hosts of 1,000 pages, 12 kB and 40 links each, a tenth of them to other hosts"""
    port = free_port()
    subprocess.run(
        [
            build / "simulated_web",
            "--hosts=50",
            "--pages-per-host=1000",
            "--page-bytes=12000",
            "--links-per-page=40",
            "--cross-host-share=0.1",
            f"--port={port}",
            "--write",
            folder / "web",
        ],
        check=True,
    )
    places = [f"{host.name}:{port}" for host in sorted((folder / "web").iterdir())]
    with nginx(folder, f"{folder}/web/$server_addr", places):
        race(build, folder, [f"http://{place}/" for place in places], [])


if __name__ == "__main__":
    works = {"site": site, "hosts": hosts, "slow": slow_hosts, "long": long_run}
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(works):
        sys.exit(__doc__)
    for work in [works[name] for name in sys.argv[2:] or works]:
        print(work.__doc__, flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            work(Path(sys.argv[1]).resolve(), Path(scratch))
