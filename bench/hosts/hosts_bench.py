"""hosts_bench.py SEINE [HOSTS]: times the dashboard's requests on a crawl with a million hosts.

The crawl is paused before it gets its first URL, so no name is looked up.
"""

import http.client
import json
import signal
import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))
from servers import Server, resident_bytes, serving  # noqa: E402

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


def measure(crawl: Server, hosts: int) -> None:
    client = http.client.HTTPConnection("127.0.0.1", crawl.port)
    timed(client, "POST", "/v1/pause")
    for first in range(0, hosts, BATCH):
        urls = [f"https://www.site-{i}.invalid/" for i in range(first, min(first + BATCH, hosts))]
        timed(client, "POST", "/v1/urls", json.dumps({"urls": urls}))

    before = resident_bytes(crawl)
    print(f"first query, which reads every host: {timed(client, 'GET', '/v1/hosts?limit=12'):.0f} ms")
    print(f"memory that it took: {(resident_bytes(crawl) - before) / 2**20:.0f} MiB")
    for target in [*(f"/v1/hosts?limit=12&{query}" for query in QUERIES), "/dashboard.json", "/metrics"]:
        times = [timed(client, "GET", target) for _ in range(50)]
        print(f"{target}: median {statistics.median(times):.1f} ms, slowest {max(times):.1f} ms")


def main() -> None:
    command = [Path(sys.argv[1]).resolve(), "crawl", "--quiet", "--dir=.", "--listen={port}", "--stay"]
    with tempfile.TemporaryDirectory() as folder, serving(command, folder) as crawl:
        measure(crawl, int(sys.argv[2]) if len(sys.argv) > 2 else 1_000_000)
        start = time.perf_counter()
        crawl.process.send_signal(signal.SIGINT)
        crawl.process.wait()
        print(f"stopping, with its report: {time.perf_counter() - start:.1f} s")


if __name__ == "__main__":
    main()
