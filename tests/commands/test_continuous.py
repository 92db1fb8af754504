"""`--continuous`, and `export --changes`."""

import itertools
import json
import signal
import time
from datetime import datetime, timezone

import pytest
from crawling import CRAWL, json_lines, succeeded, totals
from nodes import Nodes
from webs import Reply, page, redirect, text, wait_until

QUICKLY = ["--continuous", "--min-revisit", 1, "--max-revisit", 2]


def changes(seine, *args):
    rows = json_lines(succeeded(seine("export", "crawl", "--changes", "--format", "jsonl", *args)))
    return {row["url"].rpartition("/")[2]: row["change"] for row in rows}


def with_timestamp(_):
    return f"<script>var built = {time.time()}</script><p id='{time.time()}'>The same words"


def tagged(request):
    is_current = request.headers.get("if-none-match") == '"1"'
    return Reply(status=304) if is_current else Reply("a", headers={"ETag": '"1"'})


def feed(*links):
    items = "".join(f"<item><link>{link}</link></item>" for link in links)
    return Reply(f"<rss><channel><lastBuildDate>{time.time()}</lastBuildDate>{items}</channel></rss>",
                 headers={"Content-Type": "application/rss+xml"})


def test_it_finds_what_is_new_changed_or_gone_and_goes_on_after_a_kill(listening, server, seine):
    site = server({"/": Reply('<link rel=alternate type="application/rss+xml" href=/feed>'
                              + page("/same", "/tagged", "/edited", "/gone").body),
                   "/same": with_timestamp, "/tagged": tagged, "/edited": "first", "/gone": "here",
                   "/feed": lambda _: feed("/post1"), "/post1": "one", "/post2": "two"})
    crawl = listening(site.url(), *QUICKLY)
    wait_until(lambda: crawl.stats()["revisits"]["made"] >= 7)
    assert "Each comes due again after 1.0 s to 2.0 s" in crawl.output()
    assert crawl.stats()["revisits"]["changed"] == 0
    crawl.stop(signal.SIGKILL)
    assert changes(seine) == {}

    start = datetime.now(timezone.utc).isoformat()
    site.routes.update({
        "/edited": "other", "/gone": Reply(status=410), "/feed": lambda _: feed("/post2", "/post1")})
    crawl = listening()
    expected = {"edited": "changed", "gone": "gone", "feed": "changed", "post2": "new"}
    wait_until(lambda: changes(seine) == expected)
    assert "due" in crawl.get("/v1/explain?url=" + site.url("/same"))
    assert crawl.metrics()["seine_changes_total"] == 3
    assert crawl.stop() == 130
    assert changes(seine, "--since", start) == expected
    all_new = dict.fromkeys(["", *expected, "same", "tagged", "post1"], "new")
    assert changes(seine, "--since", "1h") == {**all_new, "gone": "gone"}
    assert changes(seine, "--since", "2999-01-01") == {}
    assert {request.status for request in site.log() if request.target == "/tagged"} == {200, 304}
    assert succeeded(seine("cat", "crawl", site.url("/edited"))) == "other"
    assert succeeded(seine("cat", "crawl", site.url("/tagged"))) == "a"
    assert totals(seine)["urls"]["fetched"] == 8


def test_a_single_recrawl_tells_changes_from_the_archive(server, seine):
    site = server({
        "/": page("/same", "/edited", "/file", "/moves"), "/same": with_timestamp, "/edited": "aaaa", "/file":
        text("1"), "/new": "new", "/moves": redirect("/same"), "/target": "target"})
    succeeded(seine(*CRAWL, site.url()))
    site.routes.update({
        "/edited": "<a href=/new>bbbb</a>", "/file": text("2"), "/moves": redirect("/target")})
    succeeded(seine(*CRAWL, "--recrawl-after", 0))
    assert changes(seine) == {"edited": "changed", "file": "changed", "new": "new", "target": "new"}


def test_a_sitemaps_lastmod_brings_a_revisit_forward(listening, server):
    def sitemap(_):
        # It changes each time, and so is read every second.
        entries = {"/announced": datetime.now(timezone.utc).isoformat(), "/quiet": "2020-01-01"}
        return Reply("<urlset>" + "".join(f"<url><loc>{site.url(path)}</loc><lastmod>{date}</lastmod></url>"
                                          for path, date in entries.items()) + "</urlset>",
                     headers={"Content-Type": "application/xml"})
    site = server({"/sitemap.xml": sitemap, "/announced": "a", "/quiet": "q"})
    listening(site.url("/sitemap.xml"), "--continuous", "--min-revisit", 1)
    wait_until(lambda: site.targets().count("/announced") >= site.targets().count("/quiet") + 2, 40)


def test_a_cluster_keeps_revisiting_when_a_node_is_killed(redis_server, running, server, tmp_path):
    versions = itertools.count()
    sites = [
        server({"/": lambda _: f"version {next(versions)}"}, address=f"127.0.0.{n}") for n in range(1, 9)]
    nodes = running(Nodes(tmp_path, redis_server(), *(site.url() for site in sites), "--delay", 0, *QUICKLY,
                          "--partitions", 8))
    first, second = nodes.start_evenly(2)

    def wait_for_visits(count):
        before = [len(site.targets()) for site in sites]
        wait_until(lambda: all(len(site.targets()) >= had + count for site, had in zip(sites, before)), 40)
    wait_for_visits(2)
    second.process.kill()
    wait_for_visits(2)
    assert not first.has_ended()
    rows = json_lines(nodes.seine("export", "--changes", "--format", "jsonl").stdout)
    assert [row["change"] for row in rows] == ["changed"] * 8


def test_a_time_limit_ends_it_and_the_flag_can_be_taken_back(server, seine):
    site = server({"/": "a"})
    result = seine(*CRAWL, site.url(), "--continuous", "--recrawl-after", "2h", "--max-time", 1)
    assert result.returncode == 0 and b"Stopped by --max-time" in result.stderr + result.stdout
    said = json.loads(succeeded(seine("explain", "crawl", site.url(), "--json")))
    due, visited = (datetime.fromisoformat(said[key]) for key in ("due", "time"))
    assert (due - visited).total_seconds() == 7200
    succeeded(seine(*CRAWL, "--continuous=false"))
    assert site.targets() == ["/"]


@pytest.mark.parametrize("args, words", [
    ([*CRAWL, "http://127.0.0.1:1/", "--min-revisit", "1h"], "only be used with --continuous"),
    ([*CRAWL, "http://127.0.0.1:1/", *QUICKLY[:2], "2d", "--max-revisit", "1d"], "longer than"),
    ([*CRAWL, "http://127.0.0.1:1/", "--continuous", "--min-revisit", 0], "--min-revisit"),
    (["export", "crawl", "--since", "2d"], "--changes"),
])
def test_wrong_calls(seine, tmp_path, args, words):
    result = seine(*args)
    assert result.returncode == 2 and words in result.stderr.decode() and not (tmp_path / "crawl").exists()
