"""Crawls a folder of pages, served by nginx on loopback, with seine, wget2 and wget.

    python3 bench/crawl/site_bench.py build/seine /usr/share/doc/openjdk-17-jre-headless/api

Prints each one's median time and peak memory, and where its requests differ from seine's by nginx's log.
Every crawler fetches the pages' assets too, and keeps all that it fetched. `sync` is part of the time.
"""

import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

ROUNDS = 5
CONNECTIONS = 8
MOST_SHOWN = 12


@dataclass
class Run:
    seconds: float
    peak_megabytes: float
    requests: Counter[str]  # by status and target


@contextmanager
def nginx(root: Path, folder: Path) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    (folder / "nginx.conf").write_text(f"""
        daemon off; master_process off; pid nginx.pid; error_log /dev/null; events {{}}
        http {{
            {"".join(f"{kind}_temp_path temp;" for kind in kinds)}
            include /etc/nginx/mime.types; sendfile on; keepalive_requests 1000000;
            log_format short '$status $request_uri'; access_log access.log short;
            server {{ listen 127.0.0.1:{port}; root "{root}"; }}
        }}""")
    with subprocess.Popen(["/usr/sbin/nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as server:
        try:
            while not (folder / "nginx.pid").exists() and server.poll() is None:
                time.sleep(0.01)
            yield f"http://127.0.0.1:{port}/index.html"
        finally:
            server.kill()


def measure(command: list[str], log: Path) -> Run:
    log.write_text("")
    with tempfile.TemporaryDirectory() as folder:
        os.sync()
        start = time.monotonic()
        usage = os.wait4(subprocess.Popen(command, cwd=folder).pid, 0)[2]
        os.sync()
        seconds = time.monotonic() - start
    return Run(seconds, usage.ru_maxrss * 1024 / 1e6, Counter(map(unquote, log.read_text().splitlines())))


def show(title: str, requests: Counter[str]) -> None:
    if requests:
        print(f"    {requests.total()} {title}: {', '.join(sorted(requests)[:MOST_SHOWN])}")


def main(program: str, root: str) -> None:
    seine = [os.path.abspath(program), "crawl", "--quiet", "--assets", "--delay=0", "--proxy", "",
             f"--per-host={CONNECTIONS}"]
    wget = ["--quiet", "--no-proxy", "--recursive", "--level=inf"]
    commands = {"seine": seine, "seine --no-warc": [*seine, "--no-warc"],
                "wget2": ["wget2", *wget, f"--max-threads={CONNECTIONS}"], "wget": ["wget", *wget]}
    runs: dict[str, list[Run]] = {name: [] for name in commands}
    with tempfile.TemporaryDirectory() as folder, nginx(Path(root).resolve(), Path(folder)) as url:
        for _ in range(ROUNDS):
            for name, command in commands.items():
                runs[name].append(measure([*command, url], Path(folder) / "access.log"))

    ours = runs["seine"][-1].requests
    for name, results in runs.items():
        times = [run.seconds for run in results]
        requests = results[-1].requests
        print(f"{name}: {statistics.median(times):.2f} s ({min(times):.2f} to {max(times):.2f}), "
              f"{max(run.peak_megabytes for run in results):.0f} MB, {requests.total()} requests")
        show("repeats", requests - Counter(set(requests)))
        show("that seine does not make", Counter(set(requests) - set(ours)))
        show("that only seine makes", Counter(set(ours) - set(requests)))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
