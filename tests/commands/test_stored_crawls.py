"""A folder of every released format opens whole.

fixtures/crawl_v3_killed and fixtures/crawl_v4 are crawls of SITE under RULES. The first run of each was
stopped by --max-pages 2. The second was killed while it waited for /waiting, so each has a saved filter, a
log to replay, an open archive file, and a lease that is out.

fixtures/crawl_v3 is a service that was killed after /loop had redirected to itself, and /cart had been
dropped by an --exclude that its first run did not have.

fixtures/crawl_v3_trap is a finished crawl of DEEP_SITE, whose one link was taken for a trap.

fixtures/crawl_v4_rendered is a finished crawl with --render auto, of a shell that has the route #/next.
"""

import shutil
from pathlib import Path

import pytest

from crawling import CRAWL, totals, json_lines, logged, succeeded
from webs import Reply, page, text

SITE = {"http://site.test" + target: reply for target, reply in {
    "/robots.txt": text("User-agent: *\nDisallow: /private"),
    "/": page("/tagged", "/b", "/private", "/gone", "/waiting", "/later", "/secret"),
    "/tagged": Reply("kept", headers={"ETag": '"1"'}),
    "/b": page("/", "/c"), "/c": page("/deep"), "/waiting": page("/", "/b", "/c"), "/later": "last",
}.items()}
DEEP_URL = "http://site.test/x/x/x/x/x/"
DEEP_SITE = {"http://site.test/": page(DEEP_URL), DEEP_URL: "deep"}
RULES = ["--capacity", 100, "--exclude", "secret"]
KILLED = ["crawl_v3_killed", "crawl_v4"]


def restore(fixture, tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "fixtures" / fixture, tmp_path / "crawl")


def work_off(service):
    """The target, the priority and the metadata of each lease."""
    taken = []
    while items := service.post("/v1/lease", max=1)["urls"]:
        [item] = items
        service.post("/v1/complete", results=[{"lease": item["lease"], "status": 200}])
        taken.append((item["url"].removeprefix("http://site.test"), item["priority"], item.get("metadata")))
    return taken


@pytest.mark.parametrize("fixture", KILLED)
def test_a_killed_crawl_resumes(seine, server, tmp_path, fixture):
    restore(fixture, tmp_path)
    found = totals(seine)
    assert found["urls"] == {"queued": 2, "in_flight": 1, "fetched": 4, "failed": 0,
                             "dropped": {"robots": 1, "private_address": 0, "excluded": 0, "removed": 0}}
    assert (found["links"]["offered"], found["filter"]["keys"]) == (11, 8)
    assert succeeded(seine("cat", "crawl", "http://site.test/tagged")) == "kept"
    assert "Disallow: /private" in succeeded(seine("explain", "crawl", "http://site.test/private"))
    assert "--exclude secret" in succeeded(seine("explain", "crawl", "http://site.test/secret"))
    [broken] = json_lines(succeeded(seine("export", "crawl", "--broken", "--format", "jsonl")))
    assert (broken["url"], broken["via"]) == ("http://site.test/gone", "http://site.test/")

    proxy = server(SITE)
    result = seine(*CRAWL, *RULES, "--proxy", proxy.url(), "--audit", 0)
    succeeded(result)
    assert "warn" not in result.stderr.decode()
    asked = [target.removeprefix("http://site.test") for target in proxy.targets() if "robots" not in target]
    assert asked == ["/waiting", "/later", "/c", "/deep"]
    assert len(logged(tmp_path)) == totals(seine)["urls"]["fetched"] == 8

    succeeded(seine(*CRAWL, *RULES, "--proxy", proxy.url(), "--recrawl-after", 0))
    assert [request.headers.get("if-none-match") for request in proxy.log()].count('"1"') == 1


@pytest.mark.parametrize("fixture", KILLED)
def test_a_killed_crawl_takes_priorities_beside_its_queue(listening, tmp_path, fixture):
    restore(fixture, tmp_path)
    service = listening(*RULES, command="serve")
    service.post("/v1/urls", urls=[{"url": "http://site.test/low", "priority": -1},
                                   {"url": "http://site.test/high", "priority": 1}])
    service.stop()
    assert [target for target, _, _ in work_off(listening(*RULES, command="serve"))] == [
        "/waiting", "/high", "/later", "/c", "/low"]


def test_version_3(seine, listening, tmp_path):
    restore("crawl_v3", tmp_path)
    assert totals(seine)["urls"]["dropped"]["excluded"] == 1
    assert "Not fetched: it was excluded" in succeeded(seine("explain", "crawl", "http://site.test/cart"))
    [broken] = json_lines(succeeded(seine("export", "crawl", "--broken", "--format", "jsonl")))
    assert (broken["url"], broken["error"]) == ("http://site.test/loop", "redirect_loop")
    assert work_off(listening("--capacity", 100, command="serve")) == [("/cart", 0, None)]


def test_version_3_follows_what_its_trap_limits_had_cut(seine, server, tmp_path):
    restore("crawl_v3_trap", tmp_path)
    assert totals(seine)["links"]["traps"]["repeats"] == 1
    proxy = server(DEEP_SITE)
    succeeded(seine(*CRAWL, "--proxy", proxy.url(), "--capacity", 100))
    assert [target for target in proxy.targets() if "robots" not in target] == [DEEP_URL]
    assert (totals(seine)["urls"]["fetched"], totals(seine)["links"]["skipped"]["trap"]) == (2, 0)


@pytest.mark.parametrize("is_repaired", [False, True])
def test_a_rendered_crawl_opens(seine, tmp_path, is_repaired):
    restore("crawl_v4_rendered", tmp_path)
    if is_repaired:
        shutil.rmtree(tmp_path / "crawl/state")
        succeeded(seine("repair", "crawl"))
    rendering = totals(seine)["rendering"]
    assert (rendering["reasons"]["shell"], rendering["reasons"]["route"], rendering["links"]) == (1, 1, 1)
    assert "<p>This is #/next</p>" in succeeded(seine("cat", "crawl", "http://site.test/#/next"))
    assert "/gone (status 404)" in succeeded(seine("explain", "crawl", "http://site.test/"))
