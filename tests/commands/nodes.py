"""Nodes of one crawl, each in a folder of its own, and what must hold when they have ended."""

import contextlib
import json
import os
import subprocess
from collections import Counter, defaultdict

from crawling import Background, log_lines, pages_asked, pages_of
from webs import BUILD, wait_until

# The same crawls at their full size: SEINE_CLUSTER_PAGES=50000 SEINE_NODE_TIMEOUT=10
PAGES = int(os.environ.get("SEINE_CLUSTER_PAGES", 4000))
TIMEOUT = int(os.environ.get("SEINE_NODE_TIMEOUT", 3))
DELAY = 0.04


class Nodes(contextlib.AbstractContextManager):
    def __init__(self, folder, redis, *args):
        self.folder = folder
        self.command = [
            "crawl",
            "--dir",
            "crawl",
            "--cluster",
            redis.url,
            "--name",
            "test",
            "--node-timeout",
            TIMEOUT,
            "--retry-wait",
            0.05,
            *args,
        ]
        self.all = []
        self._stack = contextlib.ExitStack()

    def __exit__(self, *_):
        self._stack.close()
        for number, node in enumerate(self.all):
            print(f"node {number}:", node.output(), sep="\n")

    def start(self, *args, number=None):
        folder = self.folder / f"node{len(self.all) if number is None else number}"
        folder.mkdir(exist_ok=True)
        self.all.append(self._stack.enter_context(Background(folder, *self.command, *args)))
        return self.all[-1]

    def start_evenly(self, count=3):
        started = [self.start() for _ in range(count)]
        self.wait_until_even(count)
        return started

    def seine(self, command, *args, number=0):
        return subprocess.run(
            [BUILD / "seine", command, self.folder / f"node{number}" / "crawl", *map(str, args)],
            capture_output=True,
            text=True,
            timeout=60,
        )

    def stats(self, number=0):
        """None while they cannot be had."""
        result = self.seine("stats", "--json", number=number)
        return json.loads(result.stdout) if result.returncode == 0 else None

    def wait_until_even(self, count):
        def even():
            cluster = (self.stats() or {"cluster": {"nodes": []}})["cluster"]
            shares = [node["partitions"] for node in cluster["nodes"]]
            return (
                len(shares) == count
                and sum(shares) == cluster["partitions"]
                and max(shares) - min(shares) <= 1
            )

        wait_until(even, 30)

    def logged(self):
        """What each folder's crawl.jsonl has."""
        return [log_lines(folder) for folder in sorted(self.folder.glob("node*/crawl"))]


def wait_for_share(web, share):
    wait_until(lambda: web.request_count() >= share * PAGES, 300)


def assert_delay_kept(web, delay=DELAY):
    """From each reply to the same host's next request, whichever nodes made them."""
    by_host = defaultdict(list)
    for request in web.log():
        by_host[request.host].append(request)
    for host, requests in by_host.items():
        requests.sort(key=lambda request: request.arrived)
        for before, after in zip(requests, requests[1:]):
            assert after.arrived - before.replied >= delay, (before, after)


def assert_whole(nodes, web, survivors):
    """Returns how many pages were fetched again."""
    assert [node.wait(60 + PAGES / 100) for node in survivors] == [0] * len(survivors)
    pages, asked = pages_of(web), pages_asked(web)
    assert set(asked) == pages
    assert_delay_kept(web)
    assert set(Counter(line["url"] for log in nodes.logged() for line in log)) == pages

    totals = nodes.stats()
    links, urls = totals["links"], totals["urls"]
    assert links["offered"] == links["accepted"] + sum(links["skipped"].values())
    assert (links["accepted"], urls["fetched"], urls["queued"], urls["in_flight"]) == (
        len(pages),
        len(pages),
        0,
        0,
    )
    repeats = asked.total() - len(pages)
    print(f"{repeats} of {len(pages)} pages were fetched again")
    return repeats
