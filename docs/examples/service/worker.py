"""A worker for `seine serve`. Start as many as you like; each waits for the first seeds, and ends when
nothing is left.

    python3 worker.py http://127.0.0.1:8080 [LEASE_SECONDS]
"""

import functools
import http.client
import json
import os
import sys
import time
import urllib.error
import urllib.request
from html.parser import HTMLParser
from typing import Any
from urllib.parse import urljoin
from urllib.robotparser import RobotFileParser

AGENT = "example-worker"


def ask(url: str, body: dict[str, Any] | None = None) -> Any:
    """A POST if it has a body. Sending it twice does no harm, so this waits out a restart of the service."""
    headers = {"Authorization": "Bearer " + os.environ.get("SEINE_TOKEN", "")}
    request = urllib.request.Request(url, None if body is None else json.dumps(body).encode(), headers)
    while True:
        try:
            with urllib.request.urlopen(request, timeout=60) as reply:
                return json.load(reply)
        except urllib.error.HTTPError as refusal:
            if refusal.code != 503:
                sys.exit(refusal.read().decode())
        except (OSError, http.client.HTTPException) as error:
            print("waiting for the service:", error, file=sys.stderr)
        time.sleep(0.5)


class Links(HTMLParser):
    def __init__(self, page: str) -> None:
        super().__init__()
        self.found: list[str] = []
        self.feed(page)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.found += [value for name, value in attrs if tag == "a" and name == "href" and value]


class AnyStatus(urllib.request.HTTPErrorProcessor):
    """Follows no redirect: the frontier decides on its target, as on any link."""

    def http_response(self, request: Any, response: Any) -> Any:
        return response

    https_response = http_response


opener = urllib.request.build_opener(AnyStatus)
opener.addheaders = [("User-Agent", AGENT)]


@functools.lru_cache(maxsize=10_000)
def robots(url: str) -> RobotFileParser:
    """A missing file allows everything. One that fails raises, and so is asked for again (RFC 9309)."""
    rules = RobotFileParser()
    try:
        request = urllib.request.Request(url, headers={"User-Agent": AGENT})
        with urllib.request.urlopen(request, timeout=10) as reply:
            rules.parse(reply.read(500_000).decode("utf-8-sig", errors="replace").splitlines())
    except urllib.error.HTTPError as refusal:
        if refusal.code == 429 or refusal.code >= 500:
            raise
        rules.parse([])
    return rules


def fetch(url: str) -> dict[str, Any]:
    try:
        rules = robots(urljoin(url, "/robots.txt"))
        if not rules.can_fetch(AGENT, url):
            return {"error": "robots"}
        with opener.open(url, timeout=10) as reply:
            is_page = reply.status == 200 and reply.headers.get_content_type() == "text/html"
            page = reply.read(10_000_000).decode(errors="replace") if is_page else ""
    except (OSError, ValueError, http.client.HTTPException) as error:
        return {"error": str(error)}
    print(reply.status, url, flush=True)
    return {"status": reply.status, "links": Links(page).found, "crawl_delay": rules.crawl_delay(AGENT),
            "location": reply.headers["Location"] if reply.status // 100 == 3 else None}


def work(service: str, seconds: str = "300") -> None:
    # A frontier that was never given a URL is "finished" too.
    if ask(service + "/v1/stats")["links"]["accepted"] == 0:
        print("waiting for seeds", file=sys.stderr)
        while ask(service + "/v1/stats")["links"]["accepted"] == 0:
            time.sleep(0.2)
    while not (given := ask(service + "/v1/lease", {"max": 10, "seconds": float(seconds)}))["finished"]:
        if results := [{"lease": item["lease"], **fetch(item["url"])} for item in given["urls"]]:
            ask(service + "/v1/complete", {"results": results})
        time.sleep(given["wait"])


if __name__ == "__main__":
    work(*sys.argv[1:])
