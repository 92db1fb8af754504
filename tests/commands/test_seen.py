"""Control over what counts as seen."""

from collections import Counter

import pytest

from crawling import CRAWL, totals, json_lines, logged, pages_asked, pages_of, succeeded
from webs import Raw, Reply, page

POOR_FILTER = ["--error-rate", 0.05, "--capacity", 1000]


def test_the_totals_tell_what_a_poor_filter_lost(seine, simulator):
    web = simulator(hosts=50, pages_per_host=400, page_bytes=0)
    succeeded(seine(*CRAWL, "--seeds", web.seed_file, "--no-warc", *POOR_FILTER, "--audit", 0.25,
                    timeout=300))
    asked = pages_asked(web)
    assert max(asked.values()) == 1
    lost = pages_of(web) - set(asked)
    told = totals(seine)["wrongly_skipped"]
    print(len(lost), told)
    # These count mistakes. A freeze ends some, and a later link to such a URL is then accepted.
    assert told["expected"] / 10 < len(lost) < told["expected"]
    assert told["estimate"] == pytest.approx(told["expected"], rel=0.3)
    assert told["low"] < told["estimate"] < told["high"]

    # Some are missing only because no other page than a lost one links to them.
    url = next(url for url in sorted(lost)
               if "a page links to it" in succeeded(seine("explain", "crawl", url)))
    succeeded(seine(*CRAWL, url, "--no-warc", *POOR_FILTER, "--audit", 1))
    assert pages_asked(web)[url] == 1


def test_a_full_audit_loses_none_and_repeats_none(seine, simulator):
    web = simulator(hosts=20, pages_per_host=500, page_bytes=0)
    succeeded(seine(*CRAWL, "--seeds", web.seed_file, "--per-host", 4, "--error-rate", 0.5, "--capacity", 100,
                    "--audit", 1))
    assert pages_asked(web) == Counter(pages_of(web))
    told = totals(seine)["wrongly_skipped"]
    assert told["caught"] > 1000
    assert told["expected"] == told["estimate"] == told["high"] == 0


def test_at_its_memory_limit_the_filter_loses_no_more(seine, simulator):
    web = simulator(hosts=10, pages_per_host=500, page_bytes=0)
    result = seine(*CRAWL, "--seeds", web.seed_file, "--capacity", 100, "--filter-memory", "2K", "--audit", 0,
                   "--error-rate", 1e-8)
    assert "memory limit" in succeeded(result) and "memory limit" in result.stderr.decode()
    assert pages_asked(web) == Counter(pages_of(web))
    found = totals(seine)
    assert found["filter"]["bytes"] <= 2048 and found["wrongly_skipped"]["caught"] > 1000
    assert found["filter"]["keys"] == found["links"]["accepted"]


def flip_a_bit(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


@pytest.mark.parametrize("damage", [lambda path: path.unlink(), lambda path: path.write_text(""), flip_a_bit],
                         ids=["missing", "empty", "changed"])
def test_a_damaged_filter_is_rebuilt(seine, simulator, tmp_path, damage):
    web = simulator(hosts=2, pages_per_host=200)
    succeeded(seine(*CRAWL, *web.seeds, "--max-pages", 100))
    [file] = tmp_path.glob("crawl/state/filter-*.bloom")
    damage(file)
    assert "rebuil" in seine(*CRAWL).stderr.decode().lower()
    assert pages_asked(web) == Counter(pages_of(web))


def test_a_rebuild_makes_one_layer(seine, simulator, tmp_path):
    web = simulator(hosts=2, pages_per_host=500)
    command = [*CRAWL, *web.seeds, "--capacity", 10, "--error-rate", 1e-10]
    succeeded(seine(*command, "--max-pages", 500))
    before = totals(seine)
    (tmp_path / "crawl/state/fingerprints").write_text("damaged" * 100)
    succeeded(seine("filter", "rebuild", "crawl"))
    after = totals(seine)
    assert after["filter"]["layers"] == 1
    assert after["filter"]["frozen_keys"] == before["links"]["accepted"]
    succeeded(seine(*command))
    assert pages_asked(web) == Counter(pages_of(web))


@pytest.mark.parametrize("what, again", [
    (lambda site: [site.url("/a#part")], ["/a"]),
    (lambda site: ["--failed"], ["/mute"]),
    (lambda site: ["--host", site.host], ["/", "/a", "/mute"]),
], ids=["URL", "failed", "host"])
def test_forget(seine, server, what, again):
    site = server({"/": page("/a", "/mute"), "/mute": Raw(lambda *_: None)})
    other = server({"/": "hello"})
    succeeded(seine(*CRAWL, site.url(), other.url(), "--retries", 0))
    site.routes["/mute"] = "back"
    asked = len(site.targets())
    succeeded(seine("forget", "crawl", *what(site)))
    assert totals(seine)["urls"]["queued"] == len(again)
    succeeded(seine(*CRAWL))
    assert sorted(site.targets()[asked:]) == again
    assert other.targets() == ["/"]
    assert totals(seine)["links"]["accepted"] == 4


def test_cat_and_forget_take_a_url_with_a_parameter_that_the_crawl_strips(seine, server):
    site = server({"/": "hello"})
    succeeded(seine(*CRAWL, site.url("/?sid=1"), "--strip-param", "sid"))
    assert succeeded(seine("cat", "crawl", site.url("/?sid=1"))) == "hello"
    assert "Queued 1 URL again" in succeeded(seine("forget", "crawl", site.url("/?sid=1")))


def test_they_still_find_a_url_from_before_its_parameter_was_stripped(seine, server):
    site = server({"/?sid=1": "with", "/": "without"})
    for flags in ([], ["--strip-param", "sid"]):
        succeeded(seine(*CRAWL, site.url("/?sid=1"), *flags))
    assert succeeded(seine("cat", "crawl", site.url("/?sid=1"))) == "with"
    succeeded(seine("forget", "crawl", site.url("/?sid=1")))
    succeeded(seine(*CRAWL))
    assert site.targets() == ["/?sid=1", "/", "/?sid=1"]


def test_forgetting_an_unknown_url_says_so(seine, server):
    site = server({"/": "hello"})
    succeeded(seine(*CRAWL, site.url()))
    result = seine("forget", "crawl", site.url("/unknown"))
    assert result.returncode == 1 and "/unknown is not in this crawl" in result.stderr.decode()


def test_a_recrawl_asks_what_has_changed(seine, server, tmp_path):
    def unchanged(asked, header, value):
        return lambda request: (Reply(status=304) if request.headers.get(asked) == value
                                else Reply("the same", headers={header: value}))

    date = "Mon, 01 Jan 2024 00:00:00 GMT"
    site = server({"/": page("/tagged", "/dated"), "/tagged": unchanged("if-none-match", "ETag", '"1"'),
                   "/dated": unchanged("if-modified-since", "Last-Modified", date)})
    succeeded(seine(*CRAWL, site.url()))
    succeeded(seine(*CRAWL, "--recrawl-after", "1d"))
    assert len(site.targets()) == 3

    site.routes["/"] = page("/tagged", "/new")
    for _ in range(2):
        succeeded(seine(*CRAWL, "--recrawl-after", 0))
    assert Counter((line["url"].rpartition("/")[2], line["status"]) for line in logged(tmp_path)[3:]) == {
        ("", 200): 2, ("tagged", 304): 2, ("dated", 304): 2, ("new", 404): 2}
    assert succeeded(seine("cat", "crawl", site.url("/tagged"))) == "the same"
    assert totals(seine)["urls"]["fetched"] == 4


def test_a_revisit_without_an_answer_keeps_the_page(seine, server):
    site = server({"/": [Reply("kept", headers={"ETag": '"1"'}), Raw(lambda *_: None), Reply(status=304)]})
    other = server({"/": "hello"})
    command = [*CRAWL, site.url(), other.url(), "--retries", 0, "--recrawl-after", 0]
    for run, state in enumerate(["fetched", "failed", "fetched"]):
        succeeded(seine(*command))
        [row] = json_lines(succeeded(seine("export", "crawl", "--format", "jsonl", "--host", site.host,
                                           "--pages", f"pages{run}")))
        assert (row["state"], row["status"]) == (state, 200 if state == "fetched" else None)
    assert totals(seine)["statuses"]["2xx"] == 2


def test_a_recrawl_leaves_out_what_is_now_barred(seine, server, tmp_path):
    site = server({"/": page("/a", "/b", "/c")})
    succeeded(seine(*CRAWL, site.url()))
    (tmp_path / "list.txt").write_text(site.url("/b"))
    succeeded(seine(*CRAWL, "--recrawl-after", 0, "--exclude", "/a$", "--blocklist", "list.txt"))
    assert site.targets()[4:] == ["/", "/c"]


def test_a_blocklist_is_indexed_once(seine, server, tmp_path):
    blocked = server(address="127.0.0.2")
    site = server({"/": page("/fine", "/bad", blocked.url("/any"))})
    (tmp_path / "list.txt").write_text(f"# not wanted\n{site.url('/bad')}\n127.0.0.2\n")
    command = [*CRAWL, site.url(), "--scope", "any", "--allow-private", "--blocklist", "list.txt"]
    assert "saved index" not in seine(*command).stderr.decode()
    assert "saved index" in seine(*command).stderr.decode()
    assert site.targets() == ["/", "/fine"] and blocked.log() == []
    assert totals(seine)["links"]["skipped"]["blocklisted"] == 2
    assert "blocklist entry 127.0.0.2" in succeeded(seine("explain", "crawl", blocked.url("/any")))


def test_a_recrawl_archives_an_unchanged_page_that_the_archive_lacks(seine, server):
    site = server({"/": lambda request: (Reply(status=304) if "if-none-match" in request.headers
                                         else Reply("the same", headers={"ETag": '"1"'}))})
    succeeded(seine(*CRAWL, site.url(), "--no-warc"))
    succeeded(seine(*CRAWL, "--recrawl-after", 0, "--unset", "no-warc"))
    assert succeeded(seine("cat", "crawl", site.url())) == "the same"


@pytest.mark.parametrize("status, requests", [(401, 2), (500, 2), (404, 1)])
def test_a_crawl_that_was_only_refused_asks_again(seine, server, status, requests):
    site = server({"/": [Reply(status=status), "let in"]})
    for _ in range(3):
        succeeded(seine(*CRAWL, site.url(), "--retries", 0))
    assert len(site.targets()) == requests
