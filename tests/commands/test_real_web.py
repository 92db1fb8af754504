"""Sites as they really answer, crawled whole. The parsers' own tests go through the variants of each kind."""

import gzip
import random
import subprocess
import zlib

import pytest

from fetching import Crawl, raw, sitemap_index, typed, urlset
from webs import Reply, page, redirect, text

LINK = b"<p>Some words, and <a href=/found>a link</a>.</p>"
OK = b"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Type: text/html\r\n"


def headed(body, **headers):
    return Reply(body, headers={name.replace("_", "-"): value for name, value in headers.items()})


def stored_brotli(data):
    """One uncompressed meta-block, and an empty last one (RFC 7932, section 9.2)."""
    return ((len(data) - 1) << 4 | 1 << 20).to_bytes(3, "little") + data + b"\3"


# The reply at /dir/page, and all that a crawl from there asks for besides.
PAGES = {
    "base after a link": ('<a href="x">.</a><base target=_top><base href="../y/"><base href=/no/>', ["/y/x"]),
    "raw text": ("<title><a href=/1></title><textarea><a href=/2></textarea><!--><a href=/yes>--!>"
                 "<script><!--<script></script><a href=/3></script>", ["/yes"]),
    "references": (page("&notin;&reg?a&lt=1&#x26;b"), ["/dir/%E2%88%89%C2%AE?a&lt=1&b"]),
    "attributes": ("<A\nclass=a>b HREF=/no><a/href='one'href=two><area x=\">\"href=/three/>",
                   ["/dir/one", "/three/"]),
    "frames and relations": ("<link rel='Next' href=2><link rel=stylesheet href=no><frameset><frame src=/f>",
                             ["/dir/2", "/f"]),
    "meta refresh": ("<meta http-equiv=REFRESH content='3,url=\"../on\"'>", ["/on"]),
    "refresh header": (headed("<base href=/no/>", Refresh="0;URL=on"), ["/dir/on"]),
    "header charset wins": (typed("<meta charset=utf-8><a href=/мир?мир>".encode("koi8-r"),
                                  'Text/HTML; Charset="KOI8-R"'), ["/%D0%BC%D0%B8%D1%80?%CD%C9%D2"]),
    "mark wins": (typed("<a href=/ü>".encode("utf-16"), "text/html;charset=latin1"), ["/%C3%BC"]),
    "meta charset": ("<meta http-equiv=content-type content='a;charset=euc-kr'><a href=/한>".encode("euc-kr"),
                     ["/%ED%95%9C"]),
    "xhtml": (typed(b'<html><script/><a href="/x"/></html>', "application/xhtml+xml"), ["/x"]),
    "xhtml as xml": (typed(b'<?xml version="1.0"?><!-- a --><html><a href="/x"/></html>', "application/xml"),
                     ["/x"]),
    "svg": (typed(b'<svg><a xlink:href="/x"><text>x</text></a><a href="y"/></svg>', "image/svg+xml"),
            ["/x", "/dir/y"]),
    "svg as xml": (typed('<!DOCTYPE svg><svg><a href="/x"/></svg>'.encode("utf-16"), "text/xml"), ["/x"]),
    "other xml": (typed(b'<data><html><a href="/x"/></html></data>', "application/xml"), []),
    "link header": (headed("<base href=/no/>", Link=['<a,b>; title="x, <y>; \\"z"; REL="Next last", <s.css>;'
                                                     "rel=stylesheet", '</no>; rel=next; anchor="/other"',
                                                     "</hub>; rel=hub; rel=next, </c>; rel=canonical"]),
                    ["/dir/a,b", "/c"]),
    "no type, html": (typed(b"\n<!doctype html>" + LINK, None), ["/found"]),
    "no type, an image": (typed(b"GIF89a" + LINK, None), []),
    "json": (typed(b'{"a": "' + LINK + b'"}', "application/json"), []),
    "other schemes": (page("data:text/html,x", "ftp://a.invalid/", " JavaScript:go()", "sms:1", "ok"),
                      ["/dir/ok"]),
    "nofollow in the page": (b"<meta name=seine content=none>" + LINK, []),
    "nofollow in a header": (headed(LINK, X_Robots_Tag=["noarchive", "NoFollow"]), []),
    "nofollow for another": (headed(LINK, X_Robots_Tag="otherbot: nofollow"), ["/found"]),
    "nofollow on a link": ("<a rel=nofollow href=/found>", ["/found"]),
    "one url": (page("page#a", "./%70age", "/dir/x/%2e%2E/page", "\t/a-b\n", "/a%2Db", "/../a-b"), ["/a-b"]),
    "distinct urls": (page("/a?x&y", "/a?y&x", "/a?x%26y", "/A", "/a/", "/a%3Fx", "/.//a"),
                      ["/a?x&y", "/a?y&x", "/a?x%26y", "/A", "/a/", "/a%3Fx", "//a"]),
    "forbidden characters": (page("/{a}^ b?c[]=`%z"), ["/%7Ba%7D%5E%20b?c%5B%5D=%60%25z"]),
    "an error page": (Reply(LINK, status=404), []),
    **{f"redirect {status}": (Reply(LINK, status, {"Location": "../to a#part"}), ["/to%20a"])
       for status in (301, 302, 303, 307, 308)},
    "redirect in utf-8": (raw("HTTP/1.1 301 Moved\r\nlocation:/é\r\n\r\n".encode()), ["/%C3%A9"]),
    "redirect in latin-1": (raw("HTTP/1.1 301 Moved\r\nlocation:/é\r\n\r\n".encode("latin-1")), ["/%E9"]),
    "redirect to itself": (redirect("page"), []),
    "redirect to nowhere": (Reply(status=302), []),
    "redirect to a file": (redirect("file:///no/such/file"), []),
    "bare line feeds": (raw(b"HTTP/1.0 200\nContent-Type: text/html\n\n" + LINK), ["/found"]),
    "length too small": (raw(OK + b"Content-Length: %d\r\n\r\n" % len(LINK) + LINK + b"<p>more"), ["/found"]),
    "length twice": (raw(OK + b"Content-Length: %d\r\n" % len(LINK) * 2 + b"\r\n" + LINK), ["/found"]),
    "length beside chunks": (raw(OK + b"Content-Length: 2\r\nTransfer-Encoding: chunked\r\n\r\n"
                                 b"%x\r\n%s\r\n0\r\n\r\n" % (len(LINK), LINK)), ["/found"]),
}


@pytest.mark.parametrize("kind", PAGES)
def test_what_a_page_leads_to(server, tmp_path, kind):
    reply, expected = PAGES[kind]
    site = server({"/dir/page": reply})
    assert Crawl(tmp_path, site.url("/dir/page")).error(site.url("/dir/page")) is None
    assert sorted(site.targets()) == sorted(["/dir/page", *expected])


@pytest.mark.parametrize("archive", [[], ["--no-warc"]])
def test_assets(server, tmp_path, archive):
    site = server({
        "/": page("/inner"),
        "/inner": "<link rel=stylesheet href=css/a.css><img srcset='s.png 1x, l,1.png 2x'>"
                  "<video poster=p.jpg>",
        "/css/a.css": typed(b"@import 'b.css'; /* url(no.png) */", "text/css"),
        "/css/b.css": typed(gzip.compress(b"a { src: URL( ../f\\6f nt.woff ) }"), "text/css", "gzip")})
    Crawl(tmp_path, site.url(), "--assets", *archive)
    assert sorted(site.targets()) == [
        "/", "/css/a.css", "/css/b.css", "/font.woff", "/inner", "/l,1.png", "/p.jpg", "/s.png"]


def test_named_parameters_are_stripped(server, tmp_path):
    site = server({"/": page("/a?utm_x=1&id=2", "/a?id=2&SID=9", "/a;sid=3?id=2")})
    Crawl(tmp_path, site.url(), "--strip-param", "utm_*,sid")
    assert site.targets() == ["/", "/a?id=2"]


@pytest.mark.parametrize("coding, pack", [
    ("gzip", gzip.compress), ("X-GZIP", gzip.compress), ("deflate", zlib.compress),
    ("deflate", lambda data: zlib.compress(data)[2:-4]), ("br", stored_brotli),
    ("zstd", lambda data: subprocess.check_output(["zstd", "-c"], input=data)),
    (["br", "gzip"], lambda data: gzip.compress(stored_brotli(data))),
    ("gzip", bytes), ("identity", bytes), ("none", bytes)])
def test_content_codings(server, tmp_path, coding, pack):
    site = server({"/": typed(pack(LINK), "text/html", coding)})
    crawl = Crawl(tmp_path, site.url())
    assert (site.targets(), crawl.error("/")) == (["/", "/found"], None)
    assert crawl.stored(site.url()) == LINK


@pytest.mark.parametrize("reply, error", [
    (raw(OK + b"Content-Length: 5000\r\n\r\n" + LINK), "cut_body"),
    (raw(OK + b"Transfer-Encoding: chunked\r\n\r\nFFF\r\n" + LINK), "cut_body"),
    (raw(OK + b"Content-Encoding: gzip\r\nContent-Length: 5000\r\n\r\n" + gzip.compress(LINK)[:-8]),
     "cut_body"),
    (typed(gzip.compress(LINK)[:-8], "text/html", "gzip"), "bad_coding")])
def test_a_cut_body_is_named_and_gives_its_links(server, tmp_path, reply, error):
    site = server({"/": reply})
    crawl = Crawl(tmp_path, site.url())
    assert (crawl.line("/")["status"], crawl.error("/"), site.targets()) == (200, error, ["/", "/found"])


def test_a_cut_body_is_fetched_again(server, tmp_path):
    site = server({"/": [raw(OK + b"Content-Length: 5000\r\n\r\n<p>Some"), LINK]})
    crawl = Crawl(tmp_path, site.url(), "--retries", 1)
    assert (site.targets(), crawl.error("/"), crawl.stored(site.url())) == (["/", "/", "/found"], None, LINK)


@pytest.mark.parametrize("length", ["-1", "", "unknown"])
def test_a_length_that_is_no_number_is_passed_over(server, tmp_path, length):
    site = server({"/": headed(LINK, Content_Length=length)})
    crawl = Crawl(tmp_path, site.url())
    assert (crawl.error("/"), crawl.stored(site.url()), site.targets()[-1]) == (None, LINK, "/found")
    assert "connection" not in site.log()[-1].headers


@pytest.mark.parametrize("size", [(1 << 20) + n for n in (-1, 0, 1, 3_000_000)])
def test_a_body_around_and_over_what_is_held_in_memory(server, tmp_path, size):
    body = random.Random(size).randbytes(size).hex().encode()[:size - len(LINK)] + LINK
    site = server({"/": body})
    crawl = Crawl(tmp_path, site.url())
    assert site.targets() == ["/", "/found"]
    assert crawl.stored(site.url()) == body
    assert list(crawl.folder.rglob("body-*")) == []


def test_types_limits_the_bodies(server, tmp_path):
    body = b"x" * 500_000
    types = {"/pdf": "application/PDF; v=1", "/png": "image/png", "/zip": "application/zip",
             "/mp4": "video/mp4"}
    site = server({"/": page(*types), **{target: typed(body, kind) for target, kind in types.items()}})
    crawl = Crawl(tmp_path, site.url(), "--types", "application/pdf,image/*")
    assert [(crawl.line(target)["status"], crawl.line(target)["bytes"], crawl.error(target))
            for target in types] == [(200, len(body), None)] * 2 + [(200, 0, "unwanted_type")] * 2
    assert "not downloaded because of their type (--types): 2" in crawl.output


def test_types_leaves_the_sitemaps(server, tmp_path):
    site = server({"/": "no links"})
    site.routes |= {"/robots.txt": text(f"Sitemap: {site.url('/named')}"),
                    "/named": typed(urlset(site.url("/1.png")), "application/xml"),
                    "/seed": typed(urlset(site.url("/2.png")), "application/xml")}
    Crawl(tmp_path, site.url(), site.url("/seed"), "--types", "image/png")
    assert {"/1.png", "/2.png"} < set(site.targets())


def test_a_seed_that_redirects_out_of_scope(seine, server, tmp_path):
    moved = server({"/new": page("/more")}, address="127.0.0.2")
    site = server({"/": redirect("/hop"), "/hop": redirect(moved.url("/new"), 301)})
    crawl = Crawl(tmp_path, site.url(), "--allow-private")
    assert f"redirects out of scope, to {moved.url('/new')}" in crawl.output and "--scope any" in crawl.output
    assert moved.log() == []

    seine("crawl", site.url(), "--dir", crawl.folder, "--delay", 0, "--allow-private", "--scope", "any")
    assert moved.targets() == ["/new", "/more"]


def test_a_redirect_meets_robots_txt_and_the_filter(server, tmp_path):
    site = server({"/robots.txt": text("User-agent: *\nDisallow: /closed"), "/": page("/a", "/b", "/c"),
                   "/a": redirect("/closed"), "/b": redirect("/c"), "/c": redirect("/b")})
    Crawl(tmp_path, site.url())
    assert site.targets() == ["/", "/a", "/b", "/c"]


def test_a_cookie_gate(server, tmp_path):
    site = server({"/": lambda request: page("/in") if "cookie" in request.headers else redirect("/gate"),
                   "/gate": Reply(status=307, headers={"Location": "/", "Set-Cookie": "seen=yes"})})
    Crawl(tmp_path, site.url())
    assert site.targets() == ["/", "/gate", "/", "/in"]


@pytest.mark.parametrize("saved, encoding, bad_line", [
    ("# mine\r\n{0}/a\r\n\r\nhttp://[\r\n\t{1}/b?c,d\r\n{0}/a", "utf-16", 4),
    ('Spring;;\nWho;Link;Hits\n"Zoë; A";{0}/a;1,5\nBo;none;2\nCy;{0}/b?c,d;3\n;;\n', "cp1252", 4),
    ("1,intranet\n2,{1}/a\n3,\"{1}/b?c,d\"\n", "utf-8-sig", 1)], ids=["notepad", "spreadsheet", "ranking"])
def test_a_seed_list_as_it_was_saved(server, tmp_path, saved, encoding, bad_line):
    site = server()
    (tmp_path / "list").write_bytes(saved.format(site.url(""), site.host).encode(encoding))
    assert f"list, line {bad_line}: " in Crawl(tmp_path, "--seeds", "list").output
    assert site.targets() == ["/a", "/b?c,d"]


RULES = "User-agent: *\nDisallow: /no\n"


@pytest.mark.parametrize("reply, obeyed", [
    (Reply(RULES), True), (typed(gzip.compress(RULES.encode()), None, "gzip"), True),
    (text("#" * 500 * 1024 + "\n" + RULES), True), (text("#" * 513 * 1024 + "\n" + RULES), False),
    *((text(RULES, status), False) for status in (400, 401, 403, 404, 410)),
    (Reply(status=204), False), (Reply(status=302), False), (redirect("/robots.txt"), False)])
def test_robots_txt_answers(server, tmp_path, reply, obeyed):
    site = server({"/robots.txt": reply, "/": page("/no")})
    Crawl(tmp_path, site.url())
    assert site.targets() == (["/"] if obeyed else ["/", "/no"])


@pytest.mark.parametrize("reply", [
    text("", 429), text("", 500), text("", 501), text("", 503), raw(b""),
    raw(OK + b"Content-Length: 99\r\n\r\nUser-agent: *\n")])
def test_without_robots_txt_nothing_is_fetched_until_it_is_back(server, tmp_path, reply):
    site = server({"/robots.txt": reply, "/": page("/no", "/yes")})
    assert "nothing was fetched" in Crawl(tmp_path, site.url(), status=3).output
    assert site.targets() == []

    site.routes["/robots.txt"] = [reply, reply, text(RULES)]
    Crawl(tmp_path, site.url(), "--retries", 2)
    assert site.targets() == ["/", "/yes"]


@pytest.mark.parametrize("hops, obeyed", [(1, True), (5, True), (6, False)])
def test_robots_txt_is_followed_through_five_redirects(server, tmp_path, hops, obeyed):
    other = server({f"/{n}": redirect(f"/{n + 1}", 301) for n in range(1, hops)}, address="127.0.0.2")
    other.routes[f"/{hops}"] = text(RULES)
    site = server({"/robots.txt": redirect(other.url("/1")), "/": page("/no")})
    Crawl(tmp_path, site.url(), "--allow-private")
    assert site.targets() == (["/"] if obeyed else ["/", "/no"])


def test_sitemaps_of_every_form(server, tmp_path):
    site = server({"/": "no links"})
    url = site.url
    maps = {
        "/xml": typed(b"\n" + urlset(url("/1?a=1&b=2"), "http://other.invalid/"), "text/html"),
        "/file.gz": typed(gzip.compress(urlset(url("/2"))), "application/octet-stream"),
        "/twice.gz": typed(gzip.compress(gzip.compress(urlset(url("/3")))), "text/xml", "gzip"),
        "/list": text(f"\ufeff{url('/4')}\r\n\r\n{url('/5')}"),
        "/rss": typed(f"<rss><channel><item><link>{url('/6')}</link></item></channel></rss>", "text/xml"),
        "/atom": typed(f"<feed><entry><link href='{url('/7')}'/></entry></feed>", "application/atom+xml"),
        "/moved": redirect("/here"), "/gone": Reply(status=404), "/junk": text("Not found")}
    site.routes |= {**maps, "/here": typed(urlset(url("/8")), "text/xml"),
                    "/index": typed(sitemap_index(*map(url, maps), url("/index")), "text/xml"),
                    "/robots.txt": text("sitemap: /index\n")}
    crawl = Crawl(tmp_path, url(), "--no-warc")
    assert sorted(site.targets()) == sorted(
        ["/", "/index", "/here", *maps, "/1?a=1&b=2", *(f"/{n}" for n in range(2, 9))])
    assert crawl.error("/junk") == "bad_sitemap"


@pytest.mark.parametrize("named", ["/contents", "/missing.xml"])
def test_a_page_that_is_first_met_as_a_sitemap_keeps_its_links(server, tmp_path, named):
    site = server({"/robots.txt": text(f"Sitemap: {named}"), "/missing.xml": redirect("/contents"),
                   "/": page("/a"), "/a": page("/b"), "/b": page("/contents"), "/contents": page("/found")})
    assert Crawl(tmp_path, site.url()).error("/contents") is None
    assert (site.targets().count("/contents"), site.targets().count("/found")) == (1, 1)


@pytest.mark.parametrize("target, kind, pack", [
    ("/posts", "text/xml", bytes), ("/posts.xml.gz", "application/gzip", gzip.compress)])
@pytest.mark.parametrize("args", [[], ["--no-warc"]])
def test_a_sitemap_that_is_first_met_as_a_link_keeps_its_entries(server, tmp_path, target, kind, pack, args):
    site = server({"/robots.txt": text("Sitemap: /index"), "/": page(target, "/feed"),
                   "/index": Reply(sitemap_index(target), delay=0.1),
                   "/feed": typed("<rss><item><link>/item</link></item></rss>", "application/xml"),
                   target: typed(pack(urlset("/found")), kind)})
    Crawl(tmp_path, site.url(), *args)
    assert sorted(site.targets()) == ["/", "/feed", "/found", "/index", "/item", target]


@pytest.mark.parametrize("make", [
    lambda url: typed(urlset(url), "application/xml"), lambda url: text(f"\ufeff\n{url}\n"),
    lambda url: typed(gzip.compress(url.encode()), "application/gzip")], ids=["xml", "text", "gzip"])
def test_a_sitemap_may_be_the_seed(server, tmp_path, make):
    site = server()
    site.routes["/map"] = make(site.url("/entry"))
    Crawl(tmp_path, site.url("/map"))
    assert site.targets() == ["/map", "/entry"]


@pytest.mark.parametrize("kind", ["text/plain", "text/javascript", "application/octet-stream"])
def test_other_text_is_not_taken_for_a_sitemap(server, tmp_path, kind):
    site = server({"/": "<script src=/notes></script>"})
    site.routes["/notes"] = typed(f"/* See\n{site.url('/no')}\n*/", kind)
    Crawl(tmp_path, site.url(), "--assets")
    assert site.targets() == ["/", "/notes"]
