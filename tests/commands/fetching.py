"""What the tests of fetching share: one quick crawl with its results, and replies written byte by byte."""

import gzip
import json
import os
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

from crawling import log_lines
from webs import BUILD, Raw, Reply


class Crawl:
    """Runs `seine crawl` in `cwd`, by default into a new folder and without delays or retries."""

    def __init__(self, cwd, *args, status=0, folder=None):
        self.folder = folder or Path(tempfile.mkdtemp(dir=cwd))
        memory = self.folder.with_suffix(".memory")
        command = ["time", "--quiet", "--format=%M", f"--output={memory}", "timeout", 60,
                   BUILD / "seine", "crawl", "--dir", self.folder, "--delay", 0, "--retries", 0,
                   "--retry-wait", 0.01, "--threads", 2, *args]
        result = subprocess.run(list(map(str, command)), cwd=cwd, stdin=subprocess.DEVNULL,
                                stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.output = result.stdout.decode()
        assert result.returncode == status, self.output
        # Under AddressSanitizer most of the memory is its own.
        self.peak_mib = 0 if "ASAN_OPTIONS" in os.environ else int(memory.read_text()) / 1024
        self.lines = log_lines(self.folder)

    def line(self, target):
        """The last attempt at a path, or at a whole URL."""
        return [line for line in self.lines if target in (line["url"], urlsplit(line["url"]).path)][-1]

    def error(self, target):
        return self.line(target).get("error")

    def totals(self):
        return json.loads(subprocess.check_output([BUILD / "seine", "stats", self.folder, "--json"]))

    def stored(self, url):
        return subprocess.check_output([BUILD / "seine", "cat", self.folder, url])

    def everything_written(self, cookies=True):
        """The terminal's text and each file, the archive inflated. `cookies` includes their store."""
        files = {path: path.read_bytes() for path in self.folder.rglob("*")
                 if path.is_file() and (cookies or self.folder / "state" / "cookies" not in path.parents)}
        return self.output.encode() + b"".join(
            gzip.decompress(data) if path.suffix == ".gz" else data for path, data in files.items())


def raw(reply):
    return Raw(lambda connection, _: connection.sendall(reply))


def typed(body, content_type, coding=None):
    return Reply(body, headers={"Content-Type": content_type, "Content-Encoding": coding})


def urlset(*urls):
    entries = "".join(f"<url><loc>{url}</loc></url>" for url in urls)
    return f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'.encode()


def sitemap_index(*urls):
    entries = "".join(f"<sitemap><loc>{url}</loc></sitemap>" for url in urls)
    return f"<sitemapindex>{entries}</sitemapindex>".encode()
