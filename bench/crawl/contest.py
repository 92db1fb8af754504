"""Programs take turns to crawl what nginx serves, and its log shows what each has fetched."""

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

sys.path.append(str(Path(__file__).parents[1]))
from servers import Server, serving  # noqa: E402

ROUNDS = int(os.environ.get("SEINE_ROUNDS", 5))


@dataclass
class Run:
    seconds: float
    processor_seconds: float
    peak_megabytes: float
    pages: Counter[str]
    other_requests: int
    archive_megabytes: float


def nginx(folder: Path, servers: str) -> AbstractContextManager[Server]:
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    (folder / "nginx.conf").write_text(
        f"""
        daemon off; master_process off; pid nginx.pid; error_log /dev/null;
        worker_rlimit_nofile 8192; events {{ worker_connections 8000; }}
        http {{
            {"".join(f"{kind}_temp_path temp;" for kind in kinds)}
            include /etc/nginx/mime.types; default_type text/html; sendfile on; keepalive_requests 1000000;
            log_format short
                '$status $scheme://$server_addr:$server_port$request_uri $sent_http_content_type';
            access_log access.log short buffer=64k flush=50ms;
            {servers}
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
        archive = sum(file.stat().st_size for file in Path(folder).rglob("*.warc.gz"))
    time.sleep(0.2)
    requests = [line.split(" ", 2) for line in log.read_text().splitlines()]
    pages = Counter(url for status, url, kind in requests if status == "200" and kind.startswith("text/html"))
    return Run(seconds, user + system, kibibytes * 1024 / 1e6, pages, len(requests) - pages.total(),
               archive / 1e6)


def curl_command(urls: list[str], folder: Path, *flags: str) -> list[str]:
    (folder / "urls.txt").write_text("".join(f'url = "{url}"\n' for url in urls))
    return ["curl", "--silent", "--no-progress-meter", "--noproxy", "*", "--globoff", "-Z", *flags,
            "-K", str(folder / "urls.txt")]


def compare(commands: dict[str, list[str]], pages: set[str], log: Path, peers: list[str]) -> None:
    """A program that fetches other pages than these ends the benchmark."""
    runs: dict[str, list[Run]] = {name: [] for name in commands}
    for _ in range(ROUNDS):
        for name, command in commands.items():
            runs[name].append(run := measure(command, log))
            if other := set(map(unquote, run.pages)) ^ set(map(unquote, pages)):
                sys.exit(f"{name} differs in {len(other)} pages, such as {sorted(other)[:10]}")

    print(f"  {len(pages):,} pages; medians of {ROUNDS} rounds")
    for name, its in runs.items():
        times = [run.seconds for run in its]
        print(f"  {name:16} {statistics.median(times):.2f} s ({min(times):.2f} to {max(times):.2f}), "
              f"processor {statistics.median(run.processor_seconds for run in its):.2f} s, "
              f"{max(run.peak_megabytes for run in its):.0f} MB, archive {its[-1].archive_megabytes:.0f} MB, "
              f"{max(run.pages.total() for run in its) - len(pages)} repeats, "
              f"{its[-1].other_requests} other requests")
        for peer in (peer for peer in peers if peer != name):
            ratios = [run.seconds / theirs.seconds for run, theirs in zip(its, runs[peer])]
            print(f"  {'':16} {statistics.median(ratios):.2f} times the time of {peer} "
                  f"({min(ratios):.2f} to {max(ratios):.2f})")
