"""What a crawl reaches through assets, sitemaps and redirects, and what it tells a server of the way."""

import gzip
import re

import pytest

from crawling import CRAWL, totals, succeeded
from fetching import sitemap_index, typed, urlset
from webs import Reply, page, redirect, text

PRIVATE = "--allow-private"


def xml(body):
    return typed(body, "application/xml")


@pytest.fixture
def hosts(server):
    return [server(address=f"127.0.0.{last}") for last in (1, 2, 3)]


def test_sitemaps_on_another_host(seine, hosts):
    site, store, third = hosts
    site.routes |= {"/": "home", "/robots.txt": text(f"Sitemap: {store.url('/old')}")}
    store.routes |= {"/robots.txt": text(f"Sitemap: {store.url('/its-own')}"), "/old": redirect("/index"),
                     "/index": xml(sitemap_index(store.url("/map"), third.url("/map"))),
                     "/map": xml(urlset(site.url("/mapped"), store.url("/page")))}
    succeeded(seine(*CRAWL, site.url(), PRIVATE))
    assert (site.targets(), store.targets()) == (["/", "/mapped"], ["/old", "/index", "/map"])
    assert third.log() == []


def test_a_sitemap_names_pages_in_other_languages(seine, server):
    site = server({"/": "home", "/robots.txt": text("Sitemap: /map")})
    languages = "".join(f'<xhtml:link rel="alternate" hreflang="{name}" href="{site.url("/" + name)}"/>'
                        for name in ("en", "de", "fr"))
    entries = urlset(site.url("/en"), site.url("/de"))
    site.routes["/map"] = xml(entries.replace(b"</loc>", f"</loc>{languages}".encode()))
    succeeded(seine(*CRAWL, site.url()))
    assert site.targets() == ["/", "/map", "/en", "/de", "/fr"]
    assert totals(seine)["links"]["skipped"]["seen"] == 0


def test_assets_on_another_host_lead_no_further_than_they_need(seine, hosts):
    site, store, third = hosts
    site.routes["/"] = (f'<link rel=stylesheet href="{store.url("/s.css")}">'
                        f'<img src="{store.url("/moved.png")}">'
                        f'<img src="{store.url("/page.png")}"><img src="{store.url("/private.png")}">'
                        f'<a href="{store.url("/page")}">')
    store.routes |= {"/robots.txt": text("User-agent: *\nDisallow: /private"),
                     "/s.css": typed(f"a {{ src: url({third.url('/font')}) }}", "text/css"),
                     "/moved.png": redirect(third.url("/here.png")),
                     "/page.png": '<img src=/no.png><a href=/no><meta http-equiv=refresh content="0;/on">'}
    succeeded(seine(*CRAWL, site.url(), "--assets", PRIVATE, "--header", "X-Tenant: ours"))
    assert sorted(store.targets()) == ["/moved.png", "/page.png", "/s.css"]
    assert sorted(third.targets()) == ["/font", "/here.png"]
    assert not any("x-tenant" in request.headers for request in store.log() + third.log())


def test_an_asset_does_not_open_a_private_address(seine, hosts):
    site, store, _ = hosts
    site.routes["/"] = f'<img src="{store.url("/i.png")}">'
    succeeded(seine(*CRAWL, site.url(), "--assets"))
    assert (store.log(), totals(seine)["urls"]["dropped"]["private_address"]) == ([], 1)


def test_an_asset_may_redirect_out_of_the_prefix(seine, server):
    site = server({"/d/": '<img src="/a.png"><a href="moved">', "/a.png": redirect("/b.png"),
                   "/b.png": redirect("/c.png"), "/d/moved": redirect("/page")})
    summary = succeeded(seine(*CRAWL, site.url("/d/"), "--scope", "prefix", "--assets", "--include", "/d/"))
    assert sorted(site.targets()) == ["/a.png", "/b.png", "/c.png", "/d/", "/d/moved"]
    assert "c.png" not in summary  # its 404 is no seed's


@pytest.mark.parametrize("seeds, reached", [
    (["/docs/3.12"], ["/docs/3.12/a"]),
    (["/docs/v3"], ["/docs/v3/a"]),
    (["/docs/v2"], ["/docs/v2/a"]),
    (["/docs/page.html"], ["/docs/3.11/", "/docs/a"]),
    (["/docs/3.12", "/docs/page.html"], ["/docs/3.11/", "/docs/3.12/a", "/docs/a"])])
def test_a_seed_that_redirects_into_its_folder_stands_for_that(seine, server, seeds, reached):
    links = page("a", "/docs/3.11/")
    site = server({"/docs/3.12": redirect("/docs/3.12/", 301), "/docs/3.12/": links, "/docs/page.html": links,
                   "/docs/v2": redirect("/docs/v2/index.html"), "/docs/v2/index.html": links,
                   "/docs/v3": '<meta http-equiv=refresh content="0;url=v3/">', "/docs/v3/": links})
    command = [*CRAWL, *map(site.url, seeds), "--scope", "prefix"]
    succeeded(seine(*command, "--max-pages", 1))
    succeeded(seine(*command))
    assert sorted(set(site.targets()) - set(site.routes)) == reached


@pytest.mark.parametrize("budget", ["--max-host-pages", "--max-domain-pages"])
def test_a_redirect_and_its_target_are_one_page(seine, server, budget):
    site = server({"/": page(*(f"/p/{n}" for n in range(100)))},
                  default=lambda asked: "page" if asked.target[-1] == "/" else redirect(asked.target + "/"))
    site.routes["/robots.txt"] = Reply(status=404)

    def pages():
        return [target for target in site.targets() if target.endswith("/")]

    succeeded(seine(*CRAWL, site.url(), budget, 20))
    assert (len(pages()), len(site.targets())) == (20, 39)
    succeeded(seine(*CRAWL, budget, 101))
    assert (len(pages()), totals(seine)["urls"]["queued"]) == (101, 0)
    succeeded(seine(*CRAWL, "--recrawl-after", 0, budget, 102))
    assert (len(pages()), totals(seine)["urls"]["queued"]) == (202, 0)


def test_redirects_to_known_urls_count_against_a_budget(seine, server):
    site = server({"/": page(*(f"/p/{n}" for n in range(100))), "/robots.txt": ""}, default=redirect("/"))
    succeeded(seine(*CRAWL, site.url(), "--max-host-pages", 20))
    assert len(site.targets()) == 20


def test_depth_counts_clicks(seine, server):
    site = server({"/robots.txt": text("Sitemap: /map"), "/": page("/a", "/b"), "/a": page("/", "/b", "/c")})
    site.routes["/map"] = xml(urlset(site.url("/a"), site.url("/far")))
    succeeded(seine(*CRAWL, site.url(), "--max-depth", 1))
    assert site.targets() == ["/", "/a", "/b"]
    skipped = totals(seine)["links"]["skipped"]
    assert (skipped["too_deep"], skipped["seen"]) == (2, 2)  # the sitemap and /c; the two fetched pages
    assert "add it as a seed" in succeeded(seine("explain", "crawl", site.url("/map")))
    succeeded(seine(*CRAWL, "--unset", "max-depth"))
    assert sorted(site.targets()[3:]) == ["/c", "/far", "/map"]


def test_links_in_headers_are_read_again_for_a_wider_crawl(seine, server):
    site = server({"/": page("/a.pdf"), "/a.pdf": Reply("%PDF", headers={
        "Content-Type": "application/pdf", "Link": "</later>; rel=next"})})
    succeeded(seine(*CRAWL, site.url(), "--exclude", "later"))
    succeeded(seine(*CRAWL, "--unset", "exclude"))
    assert site.targets() == ["/", "/a.pdf", "/later"]


def referers(*servers):
    return {request.target: request.headers.get("referer") for web in servers for request in web.log()}


def test_the_referer_is_a_browsers(seine, hosts, tmp_path):
    site, store, _ = hosts
    site.routes |= {
        "/robots.txt": text("Sitemap: /map"), "/map": xml(urlset(site.url("/mapped"))),
        "/": redirect("/home?a=1"),
        "/home?a=1": (f'<img src="{store.url("/far.png")}"><link rel=stylesheet href=/s.css>'
                      '<a href=/old><a href=/shy rel="noopener noreferrer"><a href=/closed><a href=/meta>'
                      f'<img src="{store.url("/all.png")}" referrerpolicy=unsafe-url>'),
        "/s.css": typed("a { background: url(tile.png) }", "text/css"),
        "/old": redirect("/older"), "/older": redirect("/new"),
        "/closed": Reply(page("/untold").body, headers={"Referrer-Policy": "origin, no-referrer, unknown"}),
        "/meta": Reply('<meta name=referrer content=origin><a href="/brief">',
                       headers={"Referrer-Policy": "no-referrer"})}
    succeeded(seine(*CRAWL, site.url(), "--assets", PRIVATE))
    home = site.url("/home?a=1")
    assert referers(site, store) == {
        **dict.fromkeys(["/robots.txt", "/map", "/mapped", "/", "/home?a=1", "/shy", "/untold"]),
        **dict.fromkeys(["/s.css", "/old", "/older", "/new", "/closed", "/meta", "/all.png"], home),
        "/far.png": site.url(), "/brief": site.url(), "/tile.png": site.url("/s.css")}
    archive = gzip.decompress((tmp_path / "crawl/warc/seine-00001.warc.gz").read_bytes()).decode()
    assert f"Referer: {home}\r\n" in re.search(r"GET /new .*?\r\n\r\n", archive, re.DOTALL)[0]


def test_no_referer_goes_from_https_to_http(seine, server, nginx, tmp_path):
    plain = server(address="127.0.0.2")
    (tmp_path / "site").mkdir()
    (tmp_path / "site/index.html").write_text(f'<img src="{plain.url("/i.png")}">')
    secure = nginx(tmp_path / "site", tls=True)
    succeeded(seine(*CRAWL, secure.url(), "--assets", PRIVATE, "--ca-file", secure.ca_file))
    assert referers(plain)["/i.png"] is None


@pytest.mark.parametrize("header, sent", [("Referer:", None), ("Referer: http://a.test/", "http://a.test/")])
def test_the_users_referer_wins(seine, server, header, sent):
    site = server({"/": page("/a")})
    succeeded(seine(*CRAWL, site.url(), "--header", header))
    assert referers(site)["/a"] == sent
