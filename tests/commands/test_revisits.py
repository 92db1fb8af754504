"""What a later visit of a page may and may not replace."""

import json
import random

import pytest

from crawling import CRAWL, json_lines, succeeded
from fetching import raw
from webs import Raw, Reply, page, redirect

GOOD = Reply("good", headers={"ETag": '"1"'})
CUT = raw(b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\nstart")


def visit(seine, server, *answers):
    site = server({"/": list(answers)}, default="elsewhere")
    for _ in answers:
        seine(*CRAWL, site.url(), "--retries", 0, "--recrawl-after", 0, "--exclude", "login")
    return site


def rows(seine, *flags):
    return json_lines(succeeded(seine("export", "crawl", "--format", "jsonl", *flags)))


@pytest.mark.parametrize("status", [401, 403, 429, 500, 503])
def test_a_failed_revisit_leaves_the_good_page(seine, server, tmp_path, status):
    site = visit(seine, server, GOOD, Reply("bad", 500), Reply("bad", status))
    printed = seine("cat", "crawl", site.url())
    assert (printed.stdout, printed.returncode) == (b"good", 0)
    assert f"failed with status {status}" in printed.stderr.decode()
    assert f"failed with status {status}" in succeeded(seine("explain", "crawl", site.url()))
    found = json.loads(succeeded(seine("explain", "crawl", site.url(), "--json")))
    assert (found["status"], found["last_good"]["status"]) == (status, 200)

    [row] = rows(seine, "--pages", "site")
    assert (row["status"], row["bytes"], row["error"]) == (200, 4, "revisit_failed")
    assert row["time"] == found["last_good"]["time"]
    assert (tmp_path / "site" / row["file"]).read_text() == "good"
    choices = (["--broken"], ["--status", status])
    assert [row["status"] for flags in choices for row in rows(seine, *flags)] == [
        status, status]


@pytest.mark.parametrize("answer", [CUT, Raw(lambda *_: None), Reply(status=204), Reply("go", 206)],
                         ids=["cut", "silent", "no content", "a range"])
def test_a_part_of_a_page_or_none_does_not_replace_it(seine, server, tmp_path, answer):
    site = visit(seine, server, GOOD, answer)
    assert succeeded(seine("cat", "crawl", site.url())) == "good"
    assert "A later visit" in succeeded(seine("explain", "crawl", site.url()))
    [row] = rows(seine, "--pages", "site")
    assert (tmp_path / "site" / row["file"]).read_text() == "good"


def test_a_damaged_record_costs_only_its_page(seine, server, tmp_path):
    site = server({"/": page("/long", "/last"), "/long": random.Random(1).randbytes(600_000), "/last": "z"})
    succeeded(seine(*CRAWL, site.url()))
    warc = tmp_path / "crawl/warc/seine-00001.warc.gz"
    damaged = bytearray(warc.read_bytes())
    damaged[500_000] ^= 4
    warc.write_bytes(damaged)
    result = seine("export", "crawl", "--pages", "site", "--format", "jsonl")
    assert result.returncode == 1 and site.url("/long") in result.stderr.decode()
    assert sum(bool(row["file"]) for row in json_lines(result.stdout.decode())) == 2
    assert "1 URL" in succeeded(seine("forget", "crawl", "--missing"))
    succeeded(seine(*CRAWL))
    assert len(seine("cat", "crawl", site.url("/long")).stdout) == 600_000


@pytest.mark.parametrize("answer, words", [
    (Reply("no", 404), "is gone"), (Reply("no", 410), "is gone"), (redirect("/login"), "has moved")])
def test_a_page_that_is_gone_can_still_be_read(seine, server, answer, words):
    site = visit(seine, server, GOOD, answer)
    assert [row["status"] for row in rows(seine)] == [answer.status]
    assert words in succeeded(seine("explain", "crawl", site.url()))
    printed = seine("cat", "crawl", site.url())
    assert printed.stdout == b"good" and words in printed.stderr.decode()


def test_a_page_that_comes_back_replaces_its_old_copy(seine, server):
    site = visit(seine, server, GOOD, Reply("bad", 503), "better")
    printed = seine("cat", "crawl", site.url())
    assert (printed.stdout, printed.stderr) == (b"better", b"")
    assert [row["error"] for row in rows(seine)] == [None]


def test_only_a_good_answer_gives_validators(seine, server):
    gone = Reply("no", 404, {"ETag": '"404"', "Last-Modified": "Mon, 01 Jun 2026 12:00:00 GMT"})
    site = visit(seine, server, GOOD, gone, "back")
    asked = [request.headers for request in site.log() if request.target == "/"]
    assert [(headers.get("if-none-match"), headers.get("if-modified-since")) for headers in asked] == [
        (None, None), ('"1"', None), (None, None)]
