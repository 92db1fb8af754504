"""seine.scrapy.DupeFilter in real Scrapy processes, beside Scrapy's own filter."""

import gzip
import json
import os
import re
import shlex
import subprocess
import sys

import pytest

from python_package import blocks
from spiders import OURS, OWN, fingerprints, tree
from webs import Reply, page, redirect

# The whole site takes Scrapy about a minute. SEINE_SCRAPY_PAGES=. crawls it all.
REAL_PAGES = os.environ.get("SEINE_SCRAPY_PAGES", "/(tutorial|faq|using|extending|installing)/")


def test_a_real_site_gets_the_same_requests_as_with_scrapys_filter(spider, nginx):
    sites = [nginx("/usr/share/doc/python3.11/html") for _ in range(2)]
    started = [spider(site, REAL_PAGES, DUPEFILTER_CLASS=name) for site, name in zip(sites, (OURS, OWN))]
    ours, own = (each.finish().stats for each in started)
    assert sorted(sites[0].targets()) == sorted(sites[1].targets())
    assert ours["seine/accepted"] == len(sites[0].targets()) - 1 > 40
    assert ours["seine/skipped"] == ours["dupefilter/filtered"] == own["dupefilter/filtered"] > 1000
    assert 0 < ours["seine/expected_wrong_skips"] < 1e-6 * ours["seine/accepted"]
    assert not re.search(r"WARNING.*seine", started[0].log)
    print(f"{len(sites[0].targets())} requests, {ours['seine/skipped']} skipped")


def test_the_manuals_spider_and_command(package, server, seine, tmp_path):
    site = server(tree(20))
    source = blocks("python", "scrapy.md")[0]
    (tmp_path / "site_spider.py").write_text(source.replace("127.0.0.1:8000", site.host))
    command = shlex.split(blocks("sh", "scrapy.md")[0])
    log = subprocess.run([sys.executable, "-m", *command, "-s", "TELNETCONSOLE_ENABLED=0"], cwd=tmp_path,
                         env=package.env(), capture_output=True, text=True, timeout=60).stderr
    assert sorted(site.targets()) == sorted(site.routes)
    assert len((tmp_path / "pages.jsonl").read_text().splitlines()) == 21
    assert "'seine/accepted': 20," in log and log.count("Filtered duplicate request") == 1
    assert json.loads(seine("filter", "info", "--json", "job/seine.filter").stdout)["keys"] == 20


def test_the_fingerprinter_and_the_debug_setting_are_obeyed(spider, server):
    site = server({"/": page("/a?1", "/a?2", "/moved"), "/moved": redirect("/a?3")}, default=Reply("a"))
    done = spider(site, REQUEST_FINGERPRINTER_CLASS="spider.ByPath", DUPEFILTER_DEBUG=1,
                  LOG_LEVEL="DEBUG").finish()
    assert sorted(site.targets()) == ["/", "/a?1", "/moved"]
    assert re.findall(r"Filtered duplicate request: <GET \S+/(\S+)> \(referer", done.log) == ["a?2", "a?3"]


@pytest.mark.parametrize("first", [OURS, OWN])
def test_a_paused_job_resumes_without_a_repeat(spider, server, tmp_path, first):
    site = server(tree(100))
    spider(site, JOBDIR="job", DUPEFILTER_CLASS=first, CLOSESPIDER_PAGECOUNT=20,
           CONCURRENT_REQUESTS=2).finish()
    assert 20 <= len(site.targets()) < 50
    spider(site, JOBDIR="job").finish()
    # Scrapy does not filter start requests.
    assert sorted(site.targets()) == sorted([*site.routes, "/"])
    (tmp_path / "job/requests.seen").unlink(missing_ok=True)
    assert spider(site, JOBDIR="job").finish().stats["seine/accepted"] == 0


def test_a_damaged_filter_stops_the_job_and_leaves_its_files(spider, server, tmp_path):
    site = server(tree(100))
    spider(site, JOBDIR="job", CLOSESPIDER_PAGECOUNT=5, CONCURRENT_REQUESTS=1).finish()
    os.truncate(tmp_path / "job/seine.filter", 5000)

    def state():
        return site.targets(), {at: at.read_bytes() for at in tmp_path.glob("job/**/*") if at.is_file()}

    before = state()
    refused = spider(site, JOBDIR="job").wait()
    assert re.search(r"ERROR: The spider cannot start: \S+/job/seine.filter is cut short", refused.log)
    assert state() == before


def test_expected_wrong_skips_are_near_the_true_ones(dupe_filter):
    seen = dupe_filter(SEINE_CAPACITY="1e3", SEINE_ERROR_RATE="0.1")
    lost = sum(map(seen.request_seen, fingerprints(50_000)))
    assert (seen.stats["seine/skipped"], seen.stats["seine/accepted"]) == (lost, 50_000 - lost)
    assert lost > 1000 and abs(seen.stats["seine/expected_wrong_skips"] - lost) < 6 * lost ** 0.5


@pytest.mark.parametrize("name, value", [
    ("SEINE_CAPACITY", "10M"), ("SEINE_CAPACITY", 0), ("SEINE_CAPACITY", "inf"), ("SEINE_CAPACITY", "1e14"),
    ("SEINE_ERROR_RATE", "1%"), ("SEINE_ERROR_RATE", 1)])
def test_a_wrong_setting_is_named(dupe_filter, name, value):
    with pytest.raises(ValueError, match=name):
        dupe_filter(**{name: value})


def as_lines(keys, end=b"\n"):
    return b"".join(key.hex().encode() + end for key in keys)


def as_records(keys):
    return b"".join(len(key).to_bytes(2, "big") + key for key in keys)


KNOWN = [*fingerprints(12_000), b"\n", b"\0\r\n", b"long" * 500]
FORMS = {
    "lines": as_lines(KNOWN),
    "no last line end": as_lines(KNOWN)[:-1],
    "windows": b"\xef\xbb\xbf" + as_lines(KNOWN, b"\r\n"),
    "old scrapy on windows": as_lines(KNOWN, b"\r\r\n"),
    "blanks": b"\n" + as_lines(KNOWN, b" \n\n\t"),
    "a line cut short": as_lines(KNOWN) + b"a1b",
    "records": as_records(KNOWN),
    "a record cut short": as_records([*KNOWN, b"unknown"])[:-1],
    "lines, then records": as_lines(KNOWN[:100]) + as_records(KNOWN[100:]),
}


@pytest.mark.parametrize("form", FORMS)
def test_requests_seen_is_read_in_each_of_its_forms(dupe_filter, tmp_path, form):
    (tmp_path / "requests.seen").write_bytes(FORMS[form])
    seen = dupe_filter()
    assert all(map(seen.request_seen, KNOWN))
    assert not any(map(seen.request_seen, [b"unknown", b"unknow"]))
    seen.close("finished")
    assert (tmp_path / "requests.seen").read_bytes() == FORMS[form]


REFUSED = {
    "UTF-16": as_lines(KNOWN).decode().encode("utf-16"),
    "compressed": gzip.compress(as_lines(KNOWN)),
    "neither LF nor CRLF": as_lines(KNOWN[:5], b"\r"),
    "at byte 41": as_lines(KNOWN[:1]) + b"a" * 100_000,
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_requests_seen_that_cannot_be_read_names_the_cause(dupe_filter, tmp_path, cause):
    (tmp_path / "requests.seen").write_bytes(REFUSED[cause])
    with pytest.raises(ValueError, match=f"requests.seen .*{cause}"):
        dupe_filter()
