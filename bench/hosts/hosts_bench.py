"""hosts_bench.py SEINE [HOSTS]: times the dashboard's requests on a crawl with a million hosts.

The crawl is paused before it gets its first URL, so no name is looked up.
"""

import http.client
import json
import re
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BATCH = 10_000
QUERIES = ["sort=-queued", "sort=host", "search=site-4242", "search=.invalid&sort=wait",
           "sort=host&offset=100000"]


def timed(client: http.client.HTTPConnection, method: str, target: str, body: str | None = None) -> float:
    start = time.perf_counter()
    client.request(method, target, body)
    reply = client.getresponse()
    text = reply.read()
    if reply.status != 200:
        sys.exit(f"{target}: {text.decode()}")
    return 1000 * (time.perf_counter() - start)


def resident_mib(pid: int) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().split("VmRSS:")[1].split()[0]) / 1024


def measure(client: http.client.HTTPConnection, pid: int, hosts: int) -> None:
    timed(client, "POST", "/v1/pause")
    for first in range(0, hosts, BATCH):
        urls = [f"https://www.site-{i}.invalid/" for i in range(first, min(first + BATCH, hosts))]
        timed(client, "POST", "/v1/urls", json.dumps({"urls": urls}))

    before = resident_mib(pid)
    print(f"first query, which reads every host: {timed(client, 'GET', '/v1/hosts?limit=12'):.0f} ms")
    print(f"memory that it took: {resident_mib(pid) - before:.0f} MiB")
    for target in [*(f"/v1/hosts?limit=12&{query}" for query in QUERIES), "/dashboard.json", "/metrics"]:
        times = [timed(client, "GET", target) for _ in range(50)]
        print(f"{target}: median {statistics.median(times):.1f} ms, slowest {max(times):.1f} ms")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, subprocess.Popen(
            [sys.argv[1], "crawl", "--dir", folder, "--listen", "0", "--stay"],
            stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as crawl:
        assert crawl.stderr
        try:
            port = next(found[1] for line in crawl.stderr if (found := re.search(r"http://\S+:(\d+)/", line)))
            hosts = int(sys.argv[2]) if len(sys.argv) > 2 else 1_000_000
            measure(http.client.HTTPConnection("127.0.0.1", int(port)), crawl.pid, hosts)
        finally:
            crawl.send_signal(signal.SIGINT)
        start = time.perf_counter()
        crawl.wait()
        print(f"stopping, with its report: {time.perf_counter() - start:.1f} s")


if __name__ == "__main__":
    main()
