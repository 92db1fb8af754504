"""A crawl that is resumed with wider rules ends with the pages that a fresh one with those rules has."""

import json
import random
import shutil
from collections import Counter

import pytest

from crawling import CRAWL, totals, json_lines, succeeded
from fetching import typed, urlset
from webs import Reply, page, redirect, text


def fetched(seine, folder):
    rows = json_lines(succeeded(seine("export", folder, "--format", "jsonl", "--state", "fetched")))
    return {row["url"]: row["error"] for row in rows}


def assert_widens(seine, sites, seeds, narrow, wide, fresh=None, archive=True):
    common = [*seeds, "--allow-private", *([] if archive else ["--no-warc"])]
    succeeded(seine(*CRAWL, *common, *narrow))
    before = fetched(seine, "crawl")
    succeeded(seine(*CRAWL, *wide))
    asked = Counter(request.url for site in sites for request in site.log())
    succeeded(seine(*CRAWL, *common, *(wide if fresh is None else fresh), "--dir", "fresh"))
    assert fetched(seine, "crawl") == fetched(seine, "fresh")
    return before, asked


@pytest.fixture
def sites(server):
    other = server({"/": page("/far"), "/far": "far"}, address="127.0.0.2")
    site = server({
        "/robots.txt": text("Sitemap: /hidden/map.xml"),
        "/docs/": Reply('<link rel=stylesheet href="/style.css"><img src="logo.png">' + page(
            "closed", "open", "/blog/", "/hidden/short", "moved", "long1", "list?sort=a", other.url()).body),
        "/docs/closed": Reply('<meta name="robots" content="nofollow"><a href="both">'),
        "/docs/open": page("both"), "/docs/both": "both", "/docs/moved": redirect("/blog/new"),
        "/docs/long1": page("long2"), "/docs/long2": page("long3"), "/docs/long3": page("long4"),
        "/hidden/short": page("/docs/long3"), "/blog/": page("post"),
        "/style.css": typed("a { background: url(tile.png) }", "text/css"),
    }, default=typed("leaf", "image/png"))
    site.routes["/hidden/map.xml"] = typed(urlset(site.url("/docs/mapped")), "text/xml")
    return site, other


CASES = {
    "assets": ([], ["--assets"], None, "/tile.png"),
    "depth": (["--max-depth", 1], ["--max-depth", 2], None, "/docs/both"),
    "depth from zero": (["--max-depth", 0], ["--max-depth", 1], None, "/docs/open"),
    "no depth": (["--max-depth", 1], ["--unset", "max-depth"], [], "/docs/mapped"),
    "prefix to host": (["--scope", "prefix"], ["--scope", "host"], None, "/blog/new"),
    "host to any": ([], ["--scope", "any"], None, "/far"),
    "exclude": (["--exclude", "hidden"], ["--unset", "exclude"], [], "/docs/mapped"),
    "include": (["--include", "docs"], ["--include", "docs", "--include", "blog"], None, "/blog/post"),
    "strip-param": (["--strip-param", "sort"], ["--unset", "strip-param"], [], "/docs/list?sort=a"),
    "a shorter way": (["--exclude", "hidden", "--max-depth", 3], ["--unset", "exclude"], ["--max-depth", 3],
                      "/docs/long4"),
}


@pytest.mark.parametrize("archive", [True, False], ids=["archive", "no archive"])
@pytest.mark.parametrize("case", CASES)
def test_wider_rules(seine, sites, case, archive):
    narrow, wide, fresh, gained = CASES[case]
    if case == "strip-param":
        sites[0].routes["/docs/open"] = page("both", "list")
    before, asked = assert_widens(seine, sites, [sites[0].url("/docs/")], narrow, wide, fresh, archive)
    assert any(url.endswith(gained) for url in fetched(seine, "crawl").keys() - before.keys())
    if archive:
        assert max(asked.values()) == 1
    if archive and case != "a shorter way":
        assert totals(seine)["links"] == json.loads(succeeded(seine("stats", "fresh", "--json")))["links"]


@pytest.mark.parametrize("narrow, wide", [
    (["--types", "text/css"], ["--types", "text/css,image/*"]), (["--max-body", 100], ["--max-body", "1M"])])
def test_bodies_that_were_refused_are_fetched(seine, sites, narrow, wide):
    before, _ = assert_widens(seine, sites, [sites[0].url("/docs/"), "--assets"], narrow, wide)
    assert any(before.values()) and not any(fetched(seine, "crawl").values())


def test_a_new_seed_brings_its_host_into_scope_for_earlier_links(seine, sites):
    site, other = sites
    succeeded(seine(*CRAWL, site.url("/docs/")))
    succeeded(seine(*CRAWL, other.url("/unlinked")))
    assert sorted(other.targets()) == ["/", "/far", "/unlinked"]


def test_pages_whose_archive_was_moved_away_are_fetched_again(seine, sites, tmp_path):
    succeeded(seine(*CRAWL, sites[0].url("/docs/")))
    shutil.move(tmp_path / "crawl/warc", tmp_path / "tape")
    assert "fetched again to find links" in seine(*CRAWL, "--assets").stderr.decode()
    assert "/tile.png" in sites[0].targets()


def test_a_trap_is_not_entered_afresh(seine, server):
    site = server(default=lambda request: page(request.target + "x", "/skip"))
    succeeded(seine(*CRAWL, site.url("/a"), "--exclude", "skip"))
    chain = set(site.targets())
    for flags in (["--unset", "exclude"], ["--recrawl-after", 0]):
        succeeded(seine(*CRAWL, *flags))
        assert {target for target in site.targets() if "skip" not in target} == chain
    assert "/skip" in site.targets()


def test_a_known_url_as_a_seed_has_depth_zero(seine, server):
    site = server({f"/{n}": page(f"/{n + 1}") for n in range(10)})
    assert_widens(seine, [site], [site.url("/0"), "--max-depth", 3], [], [site.url("/3")])
    assert len(fetched(seine, "crawl")) == 7


@pytest.mark.parametrize("seed", range(4))
def test_random_webs(seine, server, seed):
    choose = random.Random(seed)
    names = [f"/{choose.choice(['in', 'in', 'out'])}-{chr(97 + i % 26) * (1 + i // 26)}" for i in range(120)]
    site = server({name: page(*choose.sample(names, 2)) for name in names})
    site.routes["/"] = page(*names[:4])
    assert_widens(seine, [site], [site.url()], ["--exclude", "out", "--max-depth", 4],
                  ["--unset", "exclude", "--max-depth", 5], ["--max-depth", 5])
    assert max(Counter(site.targets()).values()) == 2  # once by each of the two crawls
