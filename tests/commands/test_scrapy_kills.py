"""What a Scrapy job with our filter keeps through `kill -9`."""

import json
import shutil
import sqlite3
from collections import Counter
from contextlib import closing

import pytest

from python_package import TOP
from spiders import AFTER_A_CHECKPOINT, OURS, OWN, hold, kill_at, tree
from webs import Reply, page, redirect, wait_until

JOB = {"JOBDIR": "job", "CONCURRENT_REQUESTS": 1}
FIFO = {"SCHEDULER_DISK_QUEUE": "scrapy.squeues.PickleFifoDiskQueue",
        "SCHEDULER_PRIORITY_QUEUE": "scrapy.pqueues.DownloaderAwarePriorityQueue"}


def repeats(site):
    """But for the start request, which Scrapy does not filter."""
    return {target for target, count in Counter(site.targets()).items() if count > 1} - {"/"}


@pytest.mark.parametrize("settings", [{}, FIFO, {"SEINE_CAPACITY": 4}], ids=["lifo", "fifo", "filter saved"])
def test_a_kill_repeats_only_what_was_under_way_and_loses_no_item(spider, server, tmp_path, settings):
    site = server(tree(60))
    settings = {**JOB, **settings, "FEEDS": '{"pages.jsonl": {"format": "jsonlines"}}'}
    kill_at(site, "/14", lambda: spider(site, **settings), AFTER_A_CHECKPOINT)
    assert 4 < len(site.targets()) < 50
    assert (tmp_path / "job/seine.filter").exists() == ("SEINE_CAPACITY" in settings)
    spider(site, **settings).finish()
    assert repeats(site) == {"/14"}
    items = [json.loads(line) for line in (tmp_path / "pages.jsonl").read_text().splitlines()]
    assert {item["url"] for item in items} == set(map(site.url, site.routes))
    assert not any("seine" in key for item in items for key in item["meta"])


@pytest.mark.parametrize("first, after", [(OURS, 0), (OURS, AFTER_A_CHECKPOINT), (OWN, 0)])
def test_a_kill_after_a_pause_loses_nothing_that_was_queued(spider, server, first, after):
    site = server(tree(60))
    spider(site, **JOB, DUPEFILTER_CLASS=first, CLOSESPIDER_PAGECOUNT=8).finish()
    queued = next(f"/{n}" for n in range(1, 60) if f"/{n}" not in site.targets())
    kill_at(site, queued, lambda: spider(site, **JOB), after)
    spider(site, **JOB).finish()
    assert set(site.targets()) == set(site.routes) and queued in repeats(site)


def test_a_retry_and_a_redirect_that_were_under_way_are_made_again(spider, server):
    site = server({"/": page("/moved", "/flaky"), "/moved": redirect("/target"), "/target": page("/a"),
                   "/flaky": page("/b"), "/a": "a", "/b": "b"})
    _, answer = hold(site, "/flaky")
    held, refusals = site.routes["/flaky"], [Reply(status=503)]
    site.routes["/flaky"] = lambda request: refusals.pop() if refusals else held(request)
    kill_at(site, "/target", lambda: spider(site, JOBDIR="job"), AFTER_A_CHECKPOINT)
    assert site.targets().count("/flaky") == 2
    answer.set()
    spider(site, JOBDIR="job").finish()
    assert set(site.targets()) == set(site.routes) and repeats(site) == {"/target", "/flaky"}


@pytest.mark.parametrize("killed", [False, True])
def test_a_request_that_cannot_be_pickled_is_found_again(spider, server, killed):
    site = server(tree(60))
    settings = {**JOB, "LAMBDA_FOR": r"/\d\d$", "SEINE_CAPACITY": 4}
    if killed:
        kill_at(site, "/28", lambda: spider(site, **settings), AFTER_A_CHECKPOINT)
    else:
        spider(site, **settings, CLOSESPIDER_PAGECOUNT=12).finish()
    spider(site, **settings).finish()
    assert set(site.targets()) == set(site.routes)
    assert spider(site, **settings).finish().stats["downloader/request_count"] == 1


def test_a_job_serves_one_spider_at_a_time(spider, server):
    site = server(tree(20))
    asked, answer = hold(site, "/3")
    first = spider(site, **JOB)
    assert asked.wait(60)
    assert "seine.journal is in use by another spider" in spider(site, **JOB).wait().log
    answer.set()
    first.finish()
    assert sorted(site.targets()) == sorted(site.routes)


def test_a_kill_while_scrapys_queue_is_taken_over_loses_none_of_it(spider, server, tmp_path):
    site = server({"/": page("/hub"), "/hub": page(*(f"/{n}" for n in range(3000)))}, default=Reply("leaf"))
    spider(site, **JOB, DUPEFILTER_CLASS=OWN, CLOSESPIDER_PAGECOUNT=3).finish()
    left = 3002 - len(site.targets())
    killed = spider(site, **JOB)
    wait_until(lambda: (tmp_path / "job/seine.queue-backup").exists() or len(site.targets()) > 3002 - left)
    killed.kill()
    resumed = spider(site, **JOB, CLOSESPIDER_PAGECOUNT=1).finish()
    assert resumed.stats["scheduler/enqueued"] >= left


def test_the_first_format_of_the_journal_is_read(spider, server, tmp_path):
    # It holds the request data:,queued and the key of the fingerprint b"data:,seen".
    shutil.copytree(TOP / "tests/fixtures/scrapy_job_v1", tmp_path / "job")
    done = spider(server({"/": "no links"}), **JOB, LOG_LEVEL="DEBUG").finish()
    assert "Queued 1 unfinished request from" in done.log and "Crawled (200) <GET data:,queued>" in done.log
    assert "Resuming with 1 request seen" in spider(server({"/": "no links"}), **JOB).finish().log


@pytest.mark.parametrize("cause", ["is damaged", "is of a newer format"])
def test_a_journal_that_cannot_be_read_keeps_the_spider_from_starting(spider, server, tmp_path, cause):
    shutil.copytree(TOP / "tests/fixtures/scrapy_job_v1", tmp_path / "job")
    journal = tmp_path / "job/seine.journal"
    if cause == "is damaged":
        journal.write_bytes(journal.read_bytes()[100:])
    else:
        with closing(sqlite3.connect(journal)) as database:
            database.execute("PRAGMA user_version = 2")
    site = server(tree(3))
    assert f"The spider cannot start: {journal} {cause}" in spider(site, **JOB).wait().log
    assert site.targets() == []
