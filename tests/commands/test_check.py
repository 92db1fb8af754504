"""`seine check`, on a site, a directory and a stored crawl."""

import csv
import io
import json
from xml.etree import ElementTree

import pytest

from crawling import CRAWL, succeeded
from fetching import typed, urlset
from webs import Reply, free_port, page, redirect, text

QUICK = ["--retry-wait", 0.01, "--delay", 0]


@pytest.fixture
def check(seine):
    def run(*args, status=1):
        result = seine("check", *args, "--format", "json")
        assert result.returncode == status, result.stderr
        return json.loads(result.stdout)
    return run


def reasons(findings):
    return {found["url"]: found["status"] if found["error"] == "http_status" else found["error"]
            for found in findings}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)


def test_each_broken_link_has_every_page_its_text_and_its_line(check, server):
    site = server({
        "/": '<meta name=robots content=nofollow>\r\n<a href="/a">a</a>\n'
             '<a\n href=/gone>First <b>one</b></a>\n<link rel=stylesheet href=/s.css><a href=/old>Old</a>'
             '<a href=/loop></a><a href="http://[">Typo</a>',
        "/a": '<!-- <a href=/comment> -->\n<a href=/gone#x><img src=/no.png alt="A picture"></a>\n'
              '<script src=/no.js>"<a href=/script>"</script><a href=mailto:a>a</a>',
        "/s.css": typed("a {}\nb { background: url(no.png) }", "text/css"),
        "/old": redirect("/older", 301), "/older": redirect("/lost"), "/loop": redirect("/loop")})
    report = check(site.url(), *QUICK)
    assert {
        found["url"].removeprefix(site.url()): [
            (source["page"].removeprefix(site.url()), source["line"], source["text"])
            for source in found["sources"]
        ]
        for found in report["broken"]
    } == {
        "gone": [("", 4, "First one"), ("a", 2, "A picture")],
        "no.png": [("a", 2, "A picture"), ("s.css", 2, "")],
        "no.js": [("a", 3, "")],
        "old": [("", 5, "Old")],
        "loop": [("", 5, "")],
        "http://[": [("", 5, "Typo")],
    }
    assert [found["chain"] for found in report["broken"] if found["url"] == site.url("/old")] == [
        [site.url("/older"), site.url("/lost")]]
    assert (report["pages"], report["uncertain"], report["redirects"]) == (2, [], [])


def test_outside_links_are_fetched_once_and_politely_and_lead_no_further(check, server):
    other = server(
        {
            "/ok": '<a href=/further>a</a><img src=/picture><meta http-equiv=refresh content="9;/next">',
            "/moved": redirect("/ok"),
        }
    )
    links = [other.url(path) for path in ("/ok", "/moved", "/gone")]
    site = server({"/docs/": page("a", "/blog", *links), "/docs/a": page(*links), "/blog": page("/gone")})
    report = check(site.url("/docs/"), "--allow-private", "--header", "X-Key: secret")
    assert reasons(report["broken"]) == {other.url("/gone"): 404}
    assert [(found["url"], found["chain"]) for found in report["redirects"]] == [(links[1], [links[0]])]
    assert sorted(other.targets()) == ["/gone", "/moved", "/ok"]
    assert sorted(site.targets()) == ["/blog", "/docs/", "/docs/a"]
    times = [request.arrived for request in other.log()]
    assert min(later - earlier for earlier, later in zip(times, times[1:])) > 0.9
    assert not any("x-key" in request.headers for request in other.log())

    count = len(other.log())
    assert check(site.url("/docs/"), "--offline", "--allow-private", status=0)["unchecked_links"] == 6
    assert set(reasons(check(site.url("/docs/"), *QUICK, status=0)["uncertain"]).values()) == {
        "private_address"
    }
    assert len(other.log()) == count


def test_what_could_not_be_told_is_not_broken(check, server):
    others = [
        server({"/": reply})
        for reply in (
            Reply(status=403),
            Reply(status=999),
            Reply(delay=3),
            Reply(status=429, headers={"Retry-After": "3600"}),
        )
    ]
    others.append(server({"/robots.txt": text("User-agent: *\nDisallow: /")}))
    dead = f"http://127.0.0.1:{free_port()}/"
    site = server(
        {"/": page(*(other.url() for other in others), dead, "/error"), "/error": Reply(status=500)}
    )
    report = check(site.url(), *QUICK, "--allow-private", "--timeout", 1)
    assert [reasons(report["uncertain"])[other.url()] for other in others] == [
        403, 999, "timeout", 429, "robots"]
    assert reasons(report["broken"]) == {dead: "connect", site.url("/error"): 500}


def test_fragments(check, server):
    other = server({"/plain": "<p id=a>", "/scripted": "<p id=user-content-a><script></script>"})
    good = ["#own", "#", "#top", "/a#x", "/a#named", "/a#caf%C3%A9", "/a#a&amp;b", "/moved#x", "/a#/route",
            "/a#:~:text=word", "/file#page=2", "/file#z", other.url("/plain#a"), other.url("/scripted#a")]
    bad = ["/#none", "/a#X", "/a#script", "/a#field", "/moved#none"]
    site = server(
        {
            "/": page(*good, *bad, other.url("/plain#b"), other.url("/scripted#b")).body + "<p id=own>",
            "/a": "<p id=x><a name=named></a><p id=café><p id='a&amp;b'><input name=field>"
            "<script>'<p id=script>'</script>",
            "/moved": redirect("/a"),
            "/file": text("a"),
        }
    )
    report = check(site.url(), *QUICK, "--allow-private")
    assert reasons(report["broken"]) == dict.fromkeys(
        [*map(site.url, bad), other.url("/plain#b")], "no_such_anchor"
    )
    assert list(reasons(report["uncertain"])) == [other.url("/scripted#b")]
    check(site.url(), *QUICK, "--allow-private", "--no-fragments", status=0)


def test_pages_that_only_the_sitemap_names_and_duplicates(check, server):
    site = server(
        {
            "/robots.txt": text("Sitemap: /map"),
            "/map": typed(urlset("/", "/a", "/alone"), "text/xml"),
            "/": page("/a", "/b", "/c", "/c?d"),
            "/a": "same",
            "/b": "same",
            "/alone": page("/alone"),
        },
        default="<link rel=canonical href=/c>",
    )
    report = check(site.url(), status=0)
    assert report["sitemap_only"] == [site.url("/alone")]
    assert report["duplicates"] == [[site.url("/a"), site.url("/b")]]


def test_a_directory_is_checked_file_by_file_with_no_request(check, tmp_path):
    write(
        tmp_path,
        {
            "secret.html": "",
            "site/robots.txt": "User-agent: *\nDisallow: /",
            "site/a b%.png": "",
            "site/index.html": page(
                "/base/",
                "index.html",
                "guide",
                "about",
                "a%20b%25.png",
                "empty/",
                "https://site.test/base/gone",
                "/other",
                "..%2Fsecret.html",
            ).body,
            "site/about.html": page("guide/#part", "guide/index.html#none", "About.html").body,
            "site/guide/index.html": "<p id=part>",
            "site/empty/file": "",
            "site/alone #1.html": page("x").body,
        },
    )
    report = check("site", "--base", "https://site.test/base")
    assert {found["url"]: [(source["page"], source["line"]) for source in found["sources"]]
            for found in report["broken"]} == {
        "site/gone": [("site/index.html", 8)], "site/empty/index.html": [("site/index.html", 7)],
        "site/guide/index.html#none": [("site/about.html", 3)], "site/About.html": [("site/about.html", 4)],
        "site/x": [("site/alone #1.html", 2)]}
    assert (report["pages"], report["unchecked_links"], report["duplicates"]) == (4, 2, [])


def test_a_stored_crawl_is_checked_without_a_request(seine, check, server):
    site = server({"/": page("/gone", "/#none", "http://other.test/")})
    succeeded(seine(*CRAWL, site.url()))
    site.stop()
    report = check("crawl")
    assert list(reasons(report["broken"])) == [site.url("/#none"), site.url("/gone")]
    assert report["unchecked_links"] == 1


def test_every_format_keeps_the_pages_text_as_text(seine, tmp_path):
    write(tmp_path, {"site/index.html": "<a href=gone>=&lt;/failure>\x1b[2J\"&amp;\uffff</a>"})
    said = {name: seine("check", "site", "--format", name) for name in ("text", "CSV", "junit")}
    assert {result.returncode for result in said.values()} == {1}
    assert (
        'site/gone  (there is no such file)\n      site/index.html:1  "=</failure>[2J'
        in said["text"].stdout.decode()
    )
    [row] = csv.DictReader(io.StringIO(said["CSV"].stdout.decode()))
    assert (row["result"], row["url"], row["line"], row["text"][:5]) == ("broken", "site/gone", "1", "'=</f")
    [suite] = ElementTree.fromstring(said["junit"].stdout)
    assert (suite.get("tests"), suite.get("failures")) == ("2", "1")
    assert '=</failure>[2J"&' in suite.find("testcase[@name='site/gone']/failure").text


def test_a_site_that_was_not_read_does_not_pass(seine, check, server, tmp_path):
    other = server({"/": page()})
    site = server({"/out": redirect(other.url()), "/": page("/a", "/b")}, default=page())
    (tmp_path / "empty").mkdir()
    for args, status, words in [
        ([site.url("/out"), "--allow-private"], 3, f"Check {other.url()} instead"),
        ([other.url("/a")], 3, "404"),
        ([f"127.0.0.1:{free_port()}", *QUICK], 3, "connect"),
        (["build/html"], 2, "no directory"),
        (["empty"], 2, "no HTML files"),
        ([], 2, "nothing to check"),
    ]:
        result = seine("check", *args, env={"TMPDIR": tmp_path / "empty"})
        assert result.returncode == status and words in result.stderr.decode(), args
    assert check(site.url(), "--delay", 0.5, "--max-time", 0.9, status=3)["unread_pages"] > 0
    assert list((tmp_path / "empty").iterdir()) == []


def test_a_start_page_or_a_style_sheet_that_fails_is_not_passed_over(check, server):
    site = server({"/a/": "<link rel=stylesheet href=s>", "/a/s": typed("a {}" * 100, "text/css"),
                   "/locked/": Reply(status=403)})
    assert reasons(check(site.url("/a/"), site.url("/gone/"))["broken"]) == {site.url("/gone/"): 404}
    assert check(site.url("/a/"), site.url("/locked/"), status=3)["unread_pages"] == 1
    assert check(site.url("/a/"), "--max-body", 100, status=3)["unread_pages"] == 1


def test_a_pattern_excludes_what_the_report_shows(check, server, tmp_path):
    other = server()
    write(
        tmp_path,
        {"out/index.html": page("gone", "#a", "#b", "htps://a.test", "ssh://a.test", other.url()).body},
    )
    patterns = ["^out/gone$", "index.html#a", "invalid", other.host]
    report = check("out", "--allow-private", *(f"--exclude={pattern}" for pattern in patterns))
    assert reasons(report["broken"]) == {"out/index.html#b": "no_such_anchor", "htps://a.test": "invalid"}
    assert (report["unchecked_links"], other.log()) == (3, [])
