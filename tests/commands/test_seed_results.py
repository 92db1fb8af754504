"""How each seed fared: `seine export --seeds`, and the closing summary."""

import re
import shutil
from pathlib import Path

from crawling import CRAWL, json_lines, succeeded
from webs import Reply, free_port, page, redirect, text


def seeds(seine, *columns):
    rows = json_lines(succeeded(seine("export", "crawl", "--seeds", "--format", "jsonl")))
    return [tuple(row[name] for name in columns) for row in rows]


def test_every_row_of_the_list_has_a_row_in_its_order(seine, server, tmp_path):
    good = server({"/": redirect("/home"), "/home": page("/a", "/gone"), "/a": page("/b"), "/b": "b",
                   "/mapped": "only in the sitemap"})
    good.routes["/robots.txt"] = text(f"Sitemap: {good.url('/map.txt')}")
    good.routes["/map.txt"] = text(good.url("/mapped"))
    odd = server({"/robots.txt": text("User-agent: *\nDisallow: /private"), "/loop": redirect("/loop"),
                  "/away": redirect("http://elsewhere.invalid/"), "/new": "new",
                  "/stub": '<meta http-equiv=refresh content="0; url=/new">'})
    closed = f"http://127.0.0.1:{free_port()}/"
    bare = f"127.0.0.1:{good.port}"
    paths = ["/gone", "/private", "/loop", "/away", "/stub", "/cart"]
    cells = [bare, "=banana", closed, *map(odd.url, paths), good.url()]
    (tmp_path / "sites.csv").write_text("Name,URL\n" + "".join(f"site,{cell}\n" for cell in cells))
    succeeded(seine(*CRAWL, "--seeds", "sites.csv", "--retries", 0, "--exclude", "cart"))

    assert seeds(seine, "line", "result", "error", "status", "final_url", "pages") == [
        (2, "worked", None, 200, good.url("/home"), 4),
        (3, "refused", "not_a_seed", None, None, 0),
        (4, "failed", "connect", None, closed, 0),
        (5, "failed", "http_status", 404, odd.url("/gone"), 0),
        (6, "failed", "robots", None, odd.url("/private"), 0),
        (7, "failed", "redirect_loop", 302, odd.url("/loop"), 0),
        (8, "failed", "out_of_scope", None, "http://elsewhere.invalid/", 0),
        (9, "worked", None, 200, odd.url("/new"), 2),
        (10, "refused", "excluded", None, None, 0),
        (11, "worked", None, 200, good.url("/home"), 4)]
    first, second, third, *_ = seeds(seine, "list", "seed", "url", "detail")
    assert first == ("sites.csv", bare, good.url(), None)
    assert second == ("sites.csv", "site,=banana", None, "not a URL or a host name")
    assert "connect" in third[3]


def test_a_corrected_list_replaces_its_rows_and_no_seed_is_left_out(seine, server, tmp_path):
    site = server(default="page")
    first = f"{site.url('/a')}\nhtp://typo\n{site.url('/b')}\n"
    for content in [first, f"{site.url('/b')}\n"]:
        (tmp_path / "list").write_text(content)
        succeeded(seine(*CRAWL, "--seeds", "./list"))
    succeeded(seine(*CRAWL, site.url("/c"), "--seeds", "-", "--max-pages", 2, stdin=site.url("/d").encode()))
    assert seeds(seine, "list", "line", "url", "result") == [
        ("./list", 1, site.url("/b"), "worked"), ("command line", 1, site.url("/c"), "queued"),
        ("standard input", 1, site.url("/d"), "queued"), (None, None, site.url("/a"), "worked")]

    (tmp_path / "list").write_text(first)
    succeeded(seine(*CRAWL, "--seeds", "list"))
    assert [line for name, line in seeds(seine, "list", "line") if name == "list"] == [1, 2, 3]


def test_a_long_list_keeps_its_order(seine, server, tmp_path):
    site = server()
    urls = [None if n % 1000 == 999 else site.url(f"/{n}") for n in range(40_000)]
    (tmp_path / "list").write_text("".join(f"{url or 'typo'}\n" for url in urls))
    result = seine(*CRAWL, "--seeds", "list", "--max-time", 0)
    assert b"Read 39,960 seeds from list; skipped 40 invalid lines." in result.stderr
    assert seeds(seine, "line", "url") == list(enumerate(urls, 1))


def test_no_password_is_kept_with_the_rows(seine, server, tmp_path):
    site = server(default="page")
    lines = site.url().replace("//", "//ann:sesame@") + "\nhttp://ann:sesame/x@b.test/\n"
    succeeded(seine(*CRAWL, "--seeds", "-", stdin=lines.encode()))
    assert seeds(seine, "seed") == [(site.url(),), ("http://***@b.test/",)]
    [kept] = (tmp_path / "crawl/state/seeds").iterdir()
    assert "sesame" not in kept.read_text()


def test_the_summary_counts_what_it_does_not_name(seine, server, tmp_path):
    site = server({"/": "page", **{f"/away{n}": redirect("http://elsewhere.invalid/") for n in range(6)}},
                  default=Reply(status=404))
    closed = f"http://127.0.0.1:{free_port()}/"
    missing = [f"/missing{n}" for n in range(10)]
    lines = [*map(site.url, [*site.routes, *missing]), *(f"{closed}{n}" for n in range(20)),
             *(f"typo {n}" for n in range(13))]
    (tmp_path / "list").write_text("\n".join(lines))

    def told(*command):
        output = succeeded(seine(*command))
        named = re.findall(r"was not fetched|^  http|returned status|redirects out of scope", output, re.M)
        assert "13 seeds were rejected:\n  list, line 38: not a URL or a host name: typo 0\n" in output
        return len(named), re.findall(r"and (\d+) more", output)

    crawl = [*CRAWL, "--seeds", "list", "--retries", 0]
    assert told(*crawl) == told(*crawl) == told("stats", "crawl") == (10, ["26", "3"])
    site.routes.update(dict.fromkeys(missing, "mended"))
    assert told(*crawl, "--recrawl-after", 0) == (10, ["16", "3"])


def test_rows_of_version_1_are_read_and_damage_is_named(seine, tmp_path):
    fixtures = Path(__file__).parents[1] / "fixtures"
    shutil.copytree(fixtures / "crawl_v3", tmp_path / "crawl")
    assert ("http://site.test/loop", "redirect_loop") in seeds(seine, "url", "error")
    shutil.copytree(fixtures / "seeds_v1", tmp_path / "crawl/state/seeds")
    assert seeds(seine, "list", "line", "seed", "error")[:2] == [
        ("sites.txt", 1, "HTTP://site.test/loop", "redirect_loop"), ("sites.txt", 2, "banana", "not_a_seed")]

    [kept] = (tmp_path / "crawl/state/seeds").iterdir()
    kept.write_bytes(kept.read_bytes()[:-30])
    result = seine("export", "crawl", "--seeds")
    assert result.returncode == 1 and f"{kept.name} is damaged" in result.stderr.decode()
    assert f"{kept.name} is damaged" in succeeded(seine("stats", "crawl"))
