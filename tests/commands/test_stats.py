"""Statistics on the command line: stats, explain and the log of skips."""

import json
import subprocess

import pytest

from crawling import CRAWL, Background, totals, json_lines, succeeded
from webs import BUILD, Raw, Reply, page, redirect, text, wait_until

RULES = ["--max-depth", 2, "--exclude", "secret", "--retries", 0]


@pytest.fixture
def site(server):
    """Has a link for every fate."""
    return server({
        "/robots.txt": text("User-agent: *\nDisallow: /private"),
        "/": page("/a", "/a#again", "/moved", "/missing", "/mute", "/private/x", "/secret", "/closed",
                  "/" + "x" * 9000, "http://elsewhere.invalid/", "mailto:\x1b[2J"),
        "/a": page("/b"), "/b": page("/c"), "/moved": redirect("/new"), "/new": "hello",
        "/mute": Raw(lambda *_: None),
        "/closed": Reply('<meta name=robots content=nofollow><a href="/unfollowed">')})


def test_stats(seine, site):
    succeeded(seine(*CRAWL, site.url(), *RULES))
    found = totals(seine)
    assert found["links"]["skipped"] == {"seen": 1, "out_of_scope": 1, "too_deep": 1, "excluded": 1,
                                         "blocklisted": 0, "trap": 1, "nofollow": 1, "invalid": 1}
    assert found["urls"] == {"queued": 0, "in_flight": 0, "fetched": 7, "failed": 1,
                             "dropped": {"robots": 1, "private_address": 0, "excluded": 0, "removed": 0}}
    assert found["statuses"] == {"2xx": 5, "3xx": 1, "4xx": 1, "5xx": 0, "other": 0}
    assert (found["filter"]["keys"], found["filter"]["error_rate_limit"]) == (9, 1e-6)
    assert found["wrongly_skipped"]["audit_share"] == 1 / 64

    words = succeeded(seine("stats", "crawl"))
    for phrase in ["7 fetched", "1 failed", "1 disallowed by robots.txt", "16 found: 9 accepted, 7 skipped",
                   "longer than 8,192 bytes", "--max-depth"]:
        assert phrase in words


def test_explain(seine, site):
    succeeded(seine(*CRAWL, site.url(), *RULES))

    def explain(url, state, *phrases):
        url = site.url(url) if url.startswith("/") else url
        words = succeeded(seine("explain", "crawl", url))
        assert all(phrase in words for phrase in phrases), words
        found = json.loads(succeeded(seine("explain", "crawl", url, "--json")))
        assert found["state"] == state
        return found

    found = explain("/a/../%62#part", "fetched", site.url("/b\n"), "status 200", "Path from the seed")
    assert (found["url"], found["depth"]) == (site.url("/b"), 2)
    assert found["path"] == [site.url(), site.url("/a")]
    explain("/", "fetched", "It is a seed")
    explain("/mute", "failed", "connection lost")
    explain("/private/x", "dropped", "Disallow: /private")
    explain("/secret", "skipped", "--exclude", "secret")
    assert explain("/c", "skipped", "--max-depth 2")["path"][-1] == site.url("/b")
    explain("/" + "x" * 9000, "skipped", "longer than 8,192 bytes")
    explain("/unfollowed", "skipped", "nofollow", site.url("/closed"))
    explain("http://elsewhere.invalid/", "skipped", "--scope host")
    explain("mailto:someone", "skipped", "neither http nor https")
    assert "have changed" not in explain("/unheard-of", "never_linked", "Never linked")["text"]
    succeeded(seine(*CRAWL, "--unset", "exclude"))
    explain("/secret", "fetched")
    succeeded(seine(*CRAWL, "--exclude", "other"))
    explain("/unheard-of", "never_linked", "have changed")


def test_output_that_cannot_be_written_is_a_failure(seine, site, tmp_path):
    succeeded(seine(*CRAWL, site.url(), *RULES))
    with open("/dev/full", "w") as full:
        assert subprocess.run([BUILD / "seine", "stats", tmp_path / "crawl"], stdout=full).returncode == 1


@pytest.mark.parametrize("flag, repeats", [("--log-skips", []), ("--log-repeats", ["seen"])])
def test_the_log_of_skips(seine, site, tmp_path, flag, repeats):
    succeeded(seine(*CRAWL, site.url(), *RULES, flag))
    skips = json_lines((tmp_path / "crawl" / "skips.jsonl").read_text())
    assert sorted(skip["reason"] for skip in skips) == sorted(
        ["out_of_scope", "too_deep", "excluded", "trap", "nofollow", "invalid", *repeats])
    assert {"url": site.url("/c"), "reason": "too_deep", "via": site.url("/b")} in skips
    assert not any("\x1b" in skip["url"] for skip in skips)


def test_the_counts_balance_at_every_read_of_a_running_crawl(seine, simulator, tmp_path):
    web = simulator(hosts=10, pages_per_host=100_000, quirks=True, latency=0.01)
    with Background(tmp_path, *CRAWL, "--seeds", web.seed_file):
        wait_until(lambda: web.request_count() > 100)
        readings = set()
        wait_until(lambda: readings.add(totals(seine)["urls"]["fetched"]) or len(readings) == 6, 60)
        assert "Fetched at" in succeeded(seine("explain", "crawl", web.seeds[0]))
        assert "<a href" in succeeded(seine("cat", "crawl", web.seeds[0]))
        assert succeeded(seine("export", "crawl", "--state", "fetched")).count("\n") > max(readings)
    assert totals(seine)["urls"]["fetched"] >= max(readings)


@pytest.mark.parametrize("command", [["stats"], ["export"], ["explain", "127.0.0.1"], ["cat", "127.0.0.1"]])
def test_a_folder_that_is_no_crawl_is_left_alone(seine, tmp_path, command):
    result = seine(command[0], ".", *command[1:])
    assert result.returncode == 2 and "not a crawl directory" in result.stderr.decode()
    assert list(tmp_path.iterdir()) == []
