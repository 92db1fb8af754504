"""What the tests of whole crawls share. Each crawls into the folder "crawl" of its own directory."""

import contextlib
import json
import subprocess
from collections import Counter

from webs import BUILD

CRAWL = ["crawl", "--dir", "crawl", "--delay", 0, "--retry-wait", 0.01]


def succeeded(result):
    """The standard output of a command that must have succeeded."""
    assert result.returncode == 0, result.stderr.decode()
    return result.stdout.decode()


def totals(seine):
    """The totals, checked for balance."""
    found = json.loads(succeeded(seine("stats", "crawl", "--json")))
    links, urls = found["links"], found["urls"]
    assert links["offered"] == links["accepted"] + sum(links["skipped"].values())
    assert links["accepted"] == (urls["queued"] + urls["in_flight"] + urls["fetched"] + urls["failed"]
                                 + sum(urls["dropped"].values()))
    return found


def json_lines(text):
    assert text == "" or text.endswith("\n")
    return [json.loads(line) for line in text.splitlines()]


def log_lines(crawl_folder):
    """What its crawl.jsonl has. A wrong call leaves none."""
    log = crawl_folder / "crawl.jsonl"
    return json_lines(log.read_text()) if log.exists() else []


def logged(folder):
    return log_lines(folder / "crawl")


def pages_asked(web):
    """How often a server was asked for each URL but robots.txt."""
    return Counter(request.url for request in web.log() if request.target != "/robots.txt")


def pages_of(simulator):
    return {url for url in simulator.expected_urls() if not url.endswith("/robots.txt")}


class Background(contextlib.AbstractContextManager):
    """The program, left running in `folder`. Both of its streams go to `output()`."""

    def __init__(self, folder, *args, launcher=()):
        self._output = folder / "output.log"
        with self._output.open("wb") as sink:
            self.process = subprocess.Popen([*launcher, BUILD / "seine", *map(str, args)], cwd=folder,
                                            stdin=subprocess.DEVNULL, stdout=sink, stderr=sink)

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def output(self):
        return self._output.read_text()

    def has_ended(self):
        return self.process.poll() is not None

    def wait(self, seconds=60):
        return self.process.wait(seconds)
