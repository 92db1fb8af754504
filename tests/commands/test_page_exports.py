"""The exports that read the archive: text, Markdown, links, and a copy for browsing offline."""

import base64
import csv
import gzip
import hashlib
import io
import random

from crawling import CRAWL, json_lines, succeeded
from fetching import typed, urlset
from webs import Reply, page, redirect, text

NOTE = "This journal is written by volunteers, who would be glad if you told a friend about their work."
PICTURE = '<svg xmlns="http://www.w3.org/2000/svg" width="{}" height="5"/>'


def sentences(seed, count=12):
    chance = random.Random(seed)
    words = "the a host queue of page link and waits for holds each new crawl filter key then finds".split()
    return " ".join(" ".join(chance.choices(words, k=14)).capitalize() + "." for _ in range(count))


def article(title, body):
    return f"<title>{title}</title><nav><a href=/>Home</a></nav><article><h1>{title}</h1><p>{body}<p>{NOTE}"


def rows_of(seine, *flags):
    return json_lines(succeeded(seine("export", "crawl", "--format", "jsonl", *flags)))


def journal(server):
    pages = {f"/{n}.html": article(f"Story {n}", sentences(n)) for n in range(6)}
    pages["/print"] = article("Story 0", sentences(0) + " Printed.")
    return server({"/": page(*pages, "/plain", "/gone"), "/plain": text("plain"), **pages})


def test_text_leaves_out_what_the_site_repeats_and_marks_near_duplicates(seine, server):
    site = journal(server)
    succeeded(seine(*CRAWL, site.url()))
    site.stop()
    rows = {row["url"].removeprefix(site.url()): row for row in rows_of(seine, "--select", "home=nav a@href")}
    assert set(rows) == {"", "print", *(f"{n}.html" for n in range(6))}
    assert {key: rows["1.html"][key] for key in ("title", "text", "seed", "home")} == {
        "title": "Story 1", "text": f"Story 1\n\n{sentences(1)}", "seed": site.url(), "home": site.url()}
    assert {name: row["duplicate_of"] for name, row in rows.items() if row["duplicate_of"]} == {
        "print": site.url("/0.html")}
    assert NOTE in succeeded(seine("cat", "crawl", site.url("/1.html"), "--markdown"))
    assert sum(NOTE in row["text"] for row in rows_of(seine, "--text", "--whole")) == 7
    assert b"not an HTML page" in seine("cat", "crawl", site.url("/plain"), "--markdown").stderr


def test_one_page_under_many_urls_keeps_its_text(seine, server):
    site = server({"/": page(*(f"/?{n}" for n in range(8)))}, default=article("Same", sentences(1)))
    succeeded(seine(*CRAWL, site.url()))
    assert sum(NOTE in row["text"] for row in rows_of(seine, "--text")) == 8


def test_markdown_is_a_file_for_each_page(seine, server, tmp_path):
    site = journal(server)
    succeeded(seine(*CRAWL, site.url()))
    files = {row["url"]: tmp_path / "out" / row["file"] for row in rows_of(seine, "--markdown", "out")}
    assert sorted(files.values()) == sorted(tmp_path.glob("out/*/*")) and len(files) == 8
    assert files[site.url("/2.html")].name == "2.md"
    assert files[site.url("/2.html")].read_text() == f"# Story 2\n\n{sentences(2)}\n"
    assert b"new or empty" in seine("export", "crawl", "--markdown", "out").stderr

    next(tmp_path.glob("crawl/warc/*.warc.gz")).unlink()
    result = seine("export", "crawl", "--text")
    assert result.returncode == 1 and b"8 pages are in" in result.stderr


def test_every_row_has_its_seed_its_title_and_its_digest(seine, server):
    late = gzip.compress(
        ("<svg><title>no</title></svg>" + " " * 9000 + "<title>Café &amp;\n tea</title>").encode()
    )
    sites = [server({"/": redirect("/a"), "/a": page("/b"), "/b": typed(late, "text/html", "gzip"),
                     "/robots.txt": text("Sitemap: /map"), "/map": typed(urlset("/c"), "text/xml"),
                     "/c": "<title>=1+1</title>"}) for _ in range(2)]
    succeeded(seine(*CRAWL, *(site.url() for site in sites)))
    rows = {row["url"]: row for row in rows_of(seine)}
    assert len(rows) == 10
    for site in sites:
        assert {row["seed"] for url, row in rows.items() if url.startswith(site.url())} == {site.url()}
        assert [rows[site.url(path)]["title"] for path in ("/a", "/b", "/c")] == [None, "Café & tea", "=1+1"]
        assert (
            rows[site.url("/b")]["digest"] == "sha1:" + base64.b32encode(hashlib.sha1(late).digest()).decode()
        )


def test_the_link_graph_has_each_link_with_its_text(seine, server):
    site = server(
        {
            "/": '<a href="/a?utm=1#x" rel="next nofollow">An <b>"odd"</b>,<!-- no -->\nlink</a>'
            "<a href=#x></a><a href=//other.test><img src=/i alt=Logo></a><a href=mailto:a>mail</a>",
            "/a": redirect("/"),
        }
    )
    succeeded(seine(*CRAWL, site.url(), "--strip-param", "utm"))
    rows = csv.DictReader(io.StringIO(succeeded(seine("export", "crawl", "--links"))))
    assert [[row[name] for name in ("from", "to", "text", "rel", "kind")] for row in rows] == [
        [site.url(), site.url("/a"), 'An "odd", link', "next nofollow", "page"],
        [site.url(), "http://other.test/", "Logo", "", "page"],
        [site.url(), site.url("/i"), "Logo", "", "asset"],
        [site.url("/a"), site.url(), "", "", "redirect"],
    ]


def test_a_copy_can_be_browsed_with_the_network_off(seine, server, chromium, tmp_path):
    cdn = server({"/style?v=1": typed('@import url(/more.css); p { background: url( "/1" ) }', "text/css"),
                  "/more.css": typed("p { color: rgb(1, 2, 3) }", "text/css"),
                  "/1": typed(PICTURE.format(1), "image/svg+xml")})
    site = server({f"/img/{n},é": typed(PICTURE.format(n), "image/svg+xml") for n in (2, 3)})
    site.routes = {target.replace("é", "%C3%A9"): reply for target, reply in site.routes.items()}
    long = "/" + "x" * 300
    site.routes.update(
        {
            "/": f"""<base href=/img/><link rel=stylesheet href="{cdn.url('/style?v=1')}" crossorigin
            integrity=sha256-{'A' * 43}=><p>Café<img src=2,é><img srcset="3,é 1x, 4 9x">
            <script src=/s.js></script>
            <a id=moved href="/old#part">a</a><a id=far href=//other.test/a>b</a>""".encode(
                "cp1252"
            ),
            "/s.js": typed("document.title = 'ran'", "text/javascript"),
            "/old": redirect("/a b/?q=1&r=%23"),
            "/a%20b/?q=1&r=%23": f"<a id=long href={long}>c</a>",
            long: "<meta http-equiv=refresh content='0;url=/end'>",
            "/end": "<h1>The end</h1>",
        }
    )
    site.routes["/"] = typed(site.routes["/"], "text/html; charset=latin1")
    succeeded(seine(*CRAWL, site.url(), "--assets", "--allow-private"))
    files = {row["url"]: row["file"] for row in rows_of(seine, "--pages", "copy")}
    site.stop(), cdn.stop()

    def value_of(script):
        return chromium.execute_script("return " + script)
    chromium.get((tmp_path / "copy" / files[site.url()]).as_uri())
    assert value_of("[document.title, document.querySelector('p').firstChild.data, far.href]") == [
        "ran", "Café", "http://other.test/a"]
    assert value_of("[...document.images].map((image) => image.naturalWidth)") == [2, 3]
    assert value_of("getComputedStyle(document.querySelector('p')).color") == "rgb(1, 2, 3)"
    assert (tmp_path / "copy" / files[cdn.url("/1")]).as_uri() in value_of(
        "getComputedStyle(document.querySelector('p')).backgroundImage")
    chromium.get(value_of("moved.href"))
    assert value_of("location.hash") == "#part"
    chromium.get(value_of("long.href"))
    assert chromium.find_element("tag name", "h1").text == "The end"


def test_a_files_name_is_printable(seine, server):
    site = server({"/": page("/caf%E9", "/a%C2%9B", "/caf%C3%A9")}, default="a")
    succeeded(seine(*CRAWL, site.url()))
    assert {row["file"].partition("/")[2] for row in rows_of(seine, "--markdown", "out")} == {
        "index.md", "caf%E9.md", "a%C2%9B.md", "café.md"}


def test_links_can_be_kept_as_they_are(seine, server, tmp_path):
    site = server({"/": page("/style"), "/style": Reply("a {}", headers={"Content-Type": "text/css"})})
    succeeded(seine(*CRAWL, site.url()))
    rows_of(seine, "--pages", "copy", "--keep-links")
    assert {file.name: file.read_text() for file in tmp_path.glob("copy/*/*")} == {
        "index.html": page("/style").body, "style": "a {}"}
