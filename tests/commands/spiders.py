"""Scrapy processes with our filter, and sites for them to crawl."""

import contextlib
import hashlib
import json
import subprocess
import sys
import threading
import time

from webs import page

OURS = "seine.scrapy.DupeFilter"
OWN = "scrapy.dupefilters.RFPDupeFilter"
AFTER_A_CHECKPOINT = 2.5  # seconds

SPIDER = """
import json, re, scrapy
from scrapy.linkextractors import LinkExtractor

class ByPath:
    def fingerprint(self, request):
        return request.url.partition("?")[0].encode()

class Site(scrapy.Spider):
    name = "site"
    allow = ""

    def parse(self, response):
        if isinstance(response, scrapy.http.HtmlResponse):
            links = LinkExtractor(allow=self.allow, unique=False).extract_links(response)
            yield {"url": response.url, "meta": list(response.meta)}
            yield from (self.request(link.url) for link in links if link.url.startswith(self.top))

    def request(self, url):
        unpicklable = re.search(self.settings.get("LAMBDA_FOR", "^$"), url)
        return scrapy.Request(url, callback=(lambda response: self.parse(response)) if unpicklable else None)

    def __init__(self, top, **more):
        super().__init__(top=top, start_urls=[top], **more)

    def closed(self, reason):
        print(json.dumps({**self.crawler.stats.get_stats(), "reason": reason}, default=str))
"""


class Spider(contextlib.AbstractContextManager):
    """A Scrapy process. Its stats and its log are there after wait()."""

    def __init__(self, package, folder, site, allow="", **settings):
        if not (folder / "spider.py").exists():
            (folder / "spider.py").write_text(SPIDER)
        settings = {"DUPEFILTER_CLASS": OURS, "TELNETCONSOLE_ENABLED": 0, "LOG_LEVEL": "INFO", **settings}
        flags = [f"-atop={site.url()}", f"-aallow={allow}"]
        flags += [f"--set={name}={value}" for name, value in settings.items()]
        self.process = subprocess.Popen(
            [sys.executable, "-m", "scrapy", "runspider", "spider.py", *flags],
            cwd=folder, env=package.env(), stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def wait(self):
        printed, self.log = self.process.communicate(timeout=600)
        self.stats = json.loads(printed) if printed else None
        return self

    def kill(self):
        self.process.kill()
        self.process.communicate()

    def finish(self):
        self.wait()
        assert self.stats and "log_count/ERROR" not in self.stats, self.log
        return self


class Crawler:
    """As much of Scrapy's as a filter needs. Its requests are their own fingerprints."""

    def __init__(self, settings):
        from scrapy.settings import Settings
        from scrapy.statscollectors import StatsCollector

        self.settings = Settings(settings)
        self.stats = StatsCollector(self)
        self.request_fingerprinter = self

    def fingerprint(self, request):
        return request


def dupe_filter(**settings):
    """Ours in this process, with the crawler's stats as `stats`."""
    from seine.scrapy import DupeFilter

    crawler = Crawler(settings)
    made = DupeFilter.from_crawler(crawler)
    made.stats = crawler.stats.get_stats()
    return made


def tree(pages):
    """Each page links to two more, to its parent and to the first."""
    routes = {f"/{n}": page(*(f"/{to}" for to in (2 * n, 2 * n + 1, n // 2, 1) if 1 <= to <= pages))
              for n in range(1, pages + 1)}
    return {"/": page("/1"), **routes}


def hold(site, target):
    """Returns two events: that `target` has been asked for, and that it may be answered."""
    asked, answer, reply = threading.Event(), threading.Event(), site.routes[target]

    def route(_):
        asked.set()
        answer.wait(60)
        return reply
    site.routes[target] = route
    return asked, answer


def kill_at(site, target, start, after=0):
    """Kills the spider that `start` returns, so many seconds after it has asked for `target`."""
    asked, answer = hold(site, target)
    spider = start()
    assert asked.wait(60)
    time.sleep(after)
    spider.kill()
    answer.set()


def fingerprints(count):
    return [hashlib.sha1(b"%d" % n).digest() for n in range(count)]
