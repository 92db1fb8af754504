"""`seine export`."""

import csv
import io

import pytest

from crawling import CRAWL, json_lines, succeeded
from webs import Raw, Reply, page, redirect, text


def exported(seine, *flags):
    return list(csv.DictReader(io.StringIO(succeeded(seine("export", "crawl", *flags)))))


@pytest.fixture
def site(seine, server):
    site = server({"/": page("/a", "/gone", "/mute", "/private"), "/a": page("/moved"),
                   "/moved": redirect("/lost"), "/mute": Raw(lambda *_: None),
                   "/robots.txt": text("User-agent: *\nDisallow: /private")})
    succeeded(seine(*CRAWL, site.url(), "--retries", 0))
    succeeded(seine(*CRAWL, "http://127.0.0.2:1/later", "--max-pages", 1))
    return site


@pytest.mark.parametrize("flags, names", [
    ([], ",a,gone,later,lost,moved,mute,private"),
    (["--state", "Failed,dropped"], "mute,private"),
    (["--state", "queued"], "later"),
    (["--status", "302,4XX"], "gone,lost,moved"),
    (["--host", "127.0.0.2:1"], "later"),
])
def test_choosing_rows(seine, site, flags, names):
    rows = exported(seine, *flags)
    assert sorted(row["url"].rpartition("/")[2] for row in rows) == names.split(",")
    lines = json_lines(succeeded(seine("export", "crawl", "--format", "jsonl", *flags)))
    assert rows == [{key: "" if cell is None else str(cell) for key, cell in line.items()} for line in lines]


def test_a_broken_link_comes_with_the_page_that_has_it(seine, site):
    found = {(row["url"], row["status"] or row["error"], row["via"], row["link"])
             for row in exported(seine, "--broken")}
    assert found == {(site.url("/gone"), "404", site.url(), site.url("/gone")),
                     (site.url("/mute"), "connection_lost", site.url(), site.url("/mute")),
                     (site.url("/lost"), "404", site.url("/a"), site.url("/moved"))}


def test_redirects_that_never_end_are_broken_links(seine, server):
    site = server({"/": page("/self", "/ping", "/tick", "/tock", "/fine", "/away", "/hop0"),
                   "/self": redirect("/self"), "/ping": redirect("/pong"), "/pong": redirect("/ping"),
                   "/tick": redirect("/tock"), "/tock": redirect("/tick"),
                   "/fine": redirect("/"), "/away": redirect("http://elsewhere.invalid/"),
                   **{f"/hop{i}": redirect(f"/hop{i + 1}") for i in range(9)}})
    succeeded(seine(*CRAWL, site.url(), "--max-redirects", 3))
    rows = exported(seine, "--broken")
    assert sorted(row["link"] for row in rows) == [
        site.url(path) for path in ["/hop0", "/ping", "/self", "/tick", "/tock"]]
    assert {(row["status"], row["error"], row["via"]) for row in rows} == {
        ("302", "redirect_loop", site.url())}


@pytest.mark.parametrize("flags", [["--format", "xls"], ["--state", "done"], ["--status", "40"]])
def test_a_wrong_choice_is_named(seine, site, flags):
    result = seine("export", "crawl", *flags)
    assert (result.returncode, result.stdout) == (2, b"")
    assert f'{flags[0]}: "{flags[1]}"' in result.stderr.decode()


def test_an_unknown_host_is_named(seine, site):
    for command in ["export", "forget"]:
        result = seine(command, "crawl", "--host", "127.0.0.1")
        assert result.returncode == 2 and "no host 127.0.0.1." in result.stderr.decode()


def test_text_from_the_web_is_no_formula(seine, server):
    types = ["=1+1/x", "+a/b", "-a/b", "@a/b", 'a/b",=1,"']
    site = server({f"/{i},=1": Reply(headers={"Content-Type": kind}) for i, kind in enumerate(types)})
    succeeded(seine(*CRAWL, *map(site.url, site.routes)))
    rows = exported(seine)
    assert {row["url"] for row in rows} == set(map(site.url, site.routes))
    assert not any(cell.startswith(tuple("=+-@\t\r")) for row in rows for cell in row.values())
    assert "'+a/b" in {row["type"] for row in rows}


def test_no_url_leads_outside_the_folder_of_pages(seine, server, tmp_path):
    targets = ["/", "/index.html", "/docs", "/docs/", "/docs/a.html", "/docs.html/b", "//etc/passwd",
               "/..%2F..%2Fout", "/a%2F..%2F..%2F../out", "/x?../../../out", "/...", "/%00", "/%5C..%5Cout",
               "/caf%C3%A9", "/" + "long" * 100]
    site = server(default=lambda request: Reply(f"<p>{request.target}"))
    succeeded(seine(*CRAWL, *map(site.url, targets)))
    before = set(tmp_path.rglob("*"))
    rows = exported(seine, "--pages", "deep/er/pages")

    folder = tmp_path / "deep" / "er" / "pages"
    files = {path for path in set(tmp_path.rglob("*")) - before if path.is_file()}
    assert len(files) == len(targets) and all(folder in path.parents for path in files)
    assert {(folder / row["file"]).read_text() for row in rows} == {f"<p>{target}" for target in targets}
    assert (folder / f"127.0.0.1_{site.port}" / "café.html").exists()

    again = seine("export", "crawl", "--pages", "deep")
    assert again.returncode == 2 and "new or empty directory" in again.stderr.decode()


def test_pages_of_a_file_that_was_moved_away_spoil_no_other(seine, server, tmp_path):
    site = server({"/": page("/a"), "/a": "a"})
    for flags in (["--max-pages", 1], []):
        succeeded(seine(*CRAWL, site.url(), *flags))
    (tmp_path / "crawl/warc/seine-00001.warc.gz").unlink()
    result = seine("export", "crawl", "--pages", "pages")
    assert result.returncode == 1 and b"1 page is in crawl/warc/seine-00001.warc.gz" in result.stderr
    assert [file.name for file in (tmp_path / "pages").rglob("*.html")] == ["a.html"]


def test_a_body_that_was_not_wanted_is_no_empty_page(seine, server):
    site = server({"/": page("/notes", "/old"), "/notes": text("notes"), "/old": redirect("/")})
    succeeded(seine(*CRAWL, site.url(), "--types", "text/html"))
    assert [row["url"] for row in exported(seine, "--pages", "pages") if row["file"]] == [site.url()]
    assert b"does not match --types" in seine("cat", "crawl", site.url("/notes")).stderr
    assert b"had status 30" in seine("cat", "crawl", site.url("/old")).stderr


def test_writing_pages_leaves_out_no_row(seine, site):
    rows = exported(seine, "--pages", "pages")
    assert sorted(row["url"] for row in rows if row.pop("file")) == [site.url(), site.url("/a")]
    assert rows == exported(seine)


def test_a_page_that_is_queued_again_has_one_row_and_its_file(seine, site):
    succeeded(seine("forget", "crawl", site.url("/a")))
    [row] = [row for row in exported(seine, "--pages", "pages") if row["url"] == site.url("/a")]
    assert row["state"] == "queued" and row["file"].endswith("a.html")


def test_a_file_keeps_the_charset_that_only_the_header_gave(seine, server, tmp_path):
    words = "<p>Привет"
    declared = "<meta charset=koi8-r>" + words
    marked = {"/cyrillic": ("text/html; charset=windows-1251", words, "cp1251"),
              "/utf8": ("text/html; charset=UTF-8", words, "utf-8"),
              "/overruled": ("text/html; charset=windows-1251", declared, "cp1251"),
              "/wide": ("text/html; charset=utf-16le", "<p>plain", "utf-16le"),
              "/escapes": ("text/html; charset=iso-2022-jp", "<p>日本", "iso-2022-jp"),
              "/notes": ('text/plain; charset="latin1"', "café", "latin-1"),
              "/sheet": ("text/css; charset=shift_jis", "/* 日本 */", "shift_jis")}
    unchanged = {"/declared": ("text/html; charset=koi8-r", declared, "koi8-r"),
                 "/ascii": ("text/html; charset=utf-8", "<p>plain", "ascii"),
                 "/unsaid": ("text/html", words, "cp1251"),
                 "/data": ("application/json; charset=utf-8", '"é"', "utf-8"),
                 "/binary": ("text/plain; charset=latin1", "\0\xff", "latin-1"),
                 "/image": ("image/png; charset=utf-8", "\x89PNG", "latin-1")}
    site = server({path: Reply(body.encode(charset), headers={"Content-Type": kind})
                   for path, (kind, body, charset) in (marked | unchanged).items()})
    succeeded(seine(*CRAWL, *map(site.url, site.routes)))
    files = {row["url"]: (tmp_path / "pages" / row["file"]).read_bytes()
             for row in exported(seine, "--pages", "pages")}
    assert files == {**{site.url(path): body.encode("utf-8-sig") for path, (_, body, _) in marked.items()},
                     **{site.url(path): site.routes[path].body for path in unchanged}}


def test_a_redirect_shows_where_it_leads(seine, server):
    away = "http://elsewhere.invalid/"
    site = server({"/": page("/near", "/far", "/stub", "/reload"), "/near": redirect("/"),
                   "/far": redirect(away), "/stub": '<meta http-equiv=refresh content="0; url=/near">',
                   "/reload": '<meta http-equiv=refresh content="60; url=/reload">'})
    succeeded(seine(*CRAWL, site.url()))
    targets = {site.url("/near"): site.url(), site.url("/far"): away, site.url("/stub"): site.url("/near")}
    assert {row["url"]: row["location"] for row in exported(seine) if row["location"]} == targets
    for url, target in targets.items():
        [found] = json_lines(succeeded(seine("explain", "crawl", url, "--json")))
        assert found["location"] == target and f" to {target}\n" in found["text"]
