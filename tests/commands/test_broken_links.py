"""`seine export --broken` names the links that a site has now, and every page on which to mend each."""

import shutil
from pathlib import Path

import pytest

from crawling import CRAWL, json_lines, succeeded
from fetching import raw
from webs import Reply, page, redirect, text


def broken(seine, site):
    """The path of each broken URL, with those of its page and of the link."""
    rows = json_lines(succeeded(seine("export", "crawl", "--broken", "--format", "jsonl")))
    origin = site.url().rstrip("/")
    return sorted(tuple((row[key] or "").removeprefix(origin) for key in ("url", "via", "link"))
                  for row in rows)


def recrawl(seine):
    succeeded(seine(*CRAWL, "--recrawl-after", 0))


def unchanging(*links):
    def answer(request):
        unchanged = "if-none-match" in request.headers
        return Reply("" if unchanged else page(*links).body, 304 if unchanged else 200, {"ETag": '"1"'})
    return answer


@pytest.mark.parametrize("flags", [[], ["--no-warc"]])
def test_a_link_that_was_removed_is_no_longer_listed(seine, server, flags):
    site = server({"/": page("/removed", "/shared", "/kept", "/old", "/mended", "/loop", "/same", "/emptied",
                             "/deleted"),
                   "/same": unchanging("/shared"), "/emptied": page("/a"), "/deleted": page("/b"),
                   "/old": redirect("/lost"), "/mended": redirect("/typo"), "/loop": redirect("/loop")})
    succeeded(seine(*CRAWL, site.url(), *flags))
    assert [row[0] for row in broken(seine, site)] == [
        "/a", "/b", "/kept", "/loop", "/lost", "/removed", "/shared", "/shared", "/typo"]

    site.routes.update({"/": page("/kept", "/mended", "/same", "/emptied"), "/emptied": "no links",
                        "/deleted": Reply(status=410), "/mended": redirect("/same")})
    recrawl(seine)
    assert broken(seine, site) == [("/kept", "/", "/kept"), ("/shared", "/same", "/shared")]


@pytest.mark.parametrize("failure", [
    Reply(status=403), Reply(status=503),
    raw(b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: 99\r\n\r\n<a href=/>")])
def test_a_page_whose_revisit_failed_keeps_its_links(seine, server, failure):
    site = server({"/": page("/a"), "/a": [page("/gone"), failure]})
    succeeded(seine(*CRAWL, site.url(), "--retries", 0))
    recrawl(seine)
    assert ("/gone", "/a", "/gone") in broken(seine, site)


def test_every_page_and_sitemap_that_has_the_link_is_named(seine, server):
    site = server({"/": page("/a"), "/a": page("/b", "/gone"), "/b": page("/gone", "/old"),
                   "/old": redirect("/lost")})
    entries = "".join(f"<url><loc>{site.url(path)}</loc></url>" for path in ["/gone", "/lost", "/orphan"])
    site.routes["/map.xml"] = Reply(f"<urlset>{entries}</urlset>", headers={"Content-Type": "text/xml"})
    site.routes["/robots.txt"] = text(f"Sitemap: {site.url('/map.xml')}\nSitemap: {site.url('/none.xml')}")
    succeeded(seine(*CRAWL, site.url()))
    assert broken(seine, site) == [("/gone", "/a", "/gone"), ("/gone", "/b", "/gone"),
                                   ("/gone", "/map.xml", "/gone"), ("/lost", "/b", "/old"),
                                   ("/lost", "/map.xml", "/lost"),
                                   ("/none.xml", "/robots.txt", "/none.xml"),
                                   ("/orphan", "/map.xml", "/orphan")]


def test_a_link_that_a_wider_crawl_took_up_is_listed(seine, server):
    site = server({"/": page("/a", "/secret"), "/a": page("/deep")})
    succeeded(seine(*CRAWL, site.url(), "--max-depth", 1, "--exclude", "secret"))
    succeeded(seine(*CRAWL, "--max-depth", 2))
    assert broken(seine, site) == [("/deep", "/a", "/deep")]
    succeeded(seine(*CRAWL, "--unset", "exclude"))
    assert broken(seine, site) == [("/deep", "/a", "/deep"), ("/secret", "/", "/secret")]


def test_a_folder_of_the_first_release_names_the_first_page(seine, tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "fixtures" / "crawl_v3_killed", tmp_path / "crawl")
    [row] = json_lines(succeeded(seine("export", "crawl", "--broken", "--format", "jsonl")))
    assert (row["url"], row["via"]) == ("http://site.test/gone", "http://site.test/")
