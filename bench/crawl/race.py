"""Races seine against wget2, and against curl fetching the known list, on loopback.

    python3 bench/crawl/race.py build [WORK...]

WORK is site, hosts, tls, slow, long or spider; by default all but the last. In slow and long, seine runs
alone on the simulated web. SEINE_ROUNDS (5) is the number of rounds in the others.
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from contest import compare, curl_command, measure, nginx
from endurance import long_run, slow_hosts
from tls import tls_hosts

sys.path.append(str(Path(__file__).parents[1]))
from servers import free_port  # noqa: E402

JDK_PAGES = "/usr/share/doc/openjdk-17-jre-headless/api"
SPIDER_RS = "@spider-rs/spider-rs@0.0.157"  # the last release that has a build for Linux


def static_server(root: str, places: list[str]) -> str:
    return f"""server {{ {"".join(f"listen {place};" for place in places)} root "{root}"; }}"""


def spider_rs(build: Path, seed: str) -> dict[str, list[str]]:
    folder = build / "spider-rs"
    subprocess.run(["npm", "install", "--silent", "--ignore-scripts", "--prefix", folder, SPIDER_RS],
                   check=True)
    script = "new (require(process.argv[1]).Website)(process.argv[2]).withRespectRobotsTxt(true).crawl()"
    module = folder / "node_modules" / SPIDER_RS.rpartition("@")[0]
    return {"spider-rs": ["env", "NO_PROXY=*", "node", "--eval", script, str(module), seed]}


def race(build: Path, folder: Path, seeds: list[str], flags: list[str], others: dict[str, list[str]]) -> None:
    seine = [str(build / "seine"), "crawl", "--quiet", "--proxy", "", "--delay", "0", *flags, *seeds]
    log = folder / "access.log"
    pages = set(measure([*seine, "--no-warc"], log).pages)
    if not pages:
        sys.exit(f"There is nothing to race on: seine fetched no page from {seeds[0]}.")
    commands = {
        "curl": curl_command(sorted(pages), folder, "--parallel-max", "8"),
        "seine --no-warc": [*seine, "--no-warc"],
        "seine": seine,
        "wget2": ["wget2", "--quiet", "--no-proxy", "-r", "-l", "0", "--max-threads=4", "--delete-after",
                  *seeds],
        **others,
    }
    compare(commands, pages, log, ["wget2", "curl"])


def site(build: Path, folder: Path, with_spider: bool = False) -> None:
    """The JDK's API pages, with --per-host 8"""
    if not Path(JDK_PAGES, "index.html").is_file():
        sys.exit(f"There are no pages in {JDK_PAGES}. Install the package openjdk-17-doc.")
    place = f"127.0.0.1:{free_port()}"
    seed = f"http://{place}/index.html"
    with nginx(folder, static_server(JDK_PAGES, [place])):
        race(build, folder, [seed], ["--per-host", "8"], spider_rs(build, seed) if with_spider else {})


def spider(build: Path, folder: Path) -> None:
    """The JDK's API pages again, with spider-rs too, which this installs with npm"""
    site(build, folder, with_spider=True)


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
    with nginx(folder, static_server(f"{folder}/web/$server_addr", places)):
        race(build, folder, [f"http://{place}/" for place in places], [], {})


if __name__ == "__main__":
    works: dict[str, Callable[[Path, Path], None]] = {
        "site": site, "hosts": hosts, "tls": tls_hosts, "slow": slow_hosts, "long": long_run}
    on_request = {"spider": spider}
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= {*works, *on_request}:
        sys.exit(__doc__)
    for work in [{**works, **on_request}[name] for name in sys.argv[2:] or works]:
        print(work.__doc__, flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            work(Path(sys.argv[1]).resolve(), Path(scratch))
