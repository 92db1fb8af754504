"""`seine links`: a page on standard input, canonical URLs on standard output."""

import html.entities
from urllib.parse import unquote

import pytest

BASE = "https://site.test/docs/page"


def links(seine, page, *args):
    result = seine("links", "--base", BASE, *args, stdin=page)
    assert (result.returncode, result.stderr) == (0, b"")
    return result.stdout.decode().splitlines()


def test_prints_http_links_in_order(seine):
    page = b'<a href="b#x"><a href="mailto:a@site.test"><a href="http://["><img src=i>'
    page += b'<a href="../a b"><a href=b>'
    assert links(seine, page) == [
        "https://site.test/docs/b", "https://site.test/a%20b", "https://site.test/docs/b"]


def test_empty_input_has_no_links(seine):
    assert links(seine, b"") == []


def test_assets_and_base(seine):
    assert links(seine, b"<img src=i><base href=//cdn.test>", "--assets") == ["https://cdn.test/i"]


def test_content_type_gives_the_encoding_and_the_language(seine):
    page = "<a href='/я?я'>".encode("koi8-r")
    assert links(seine, page, "--content-type", "text/html; charset=koi8-r") == [
        "https://site.test/%D1%8F?%D1"]
    assert links(seine, b"@import '/s';", "--content-type", "Text/CSS") == ["https://site.test/s"]


def test_strips_parameters(seine):
    page = b"<a href='/;sid=1?utm_a=1&k=2&ref=3'>"
    assert links(seine, page, "--strip-param", "utm_*,sid", "--strip-param", "ref") == [
        "https://site.test/?k=2"]


def test_every_named_character_reference(seine):
    # These four stand for characters that a URL drops or that end it.
    names = {name: text for name, text in html.entities.html5.items() if text not in ("\t", "\n", "#", "\\")}
    page = "<meta charset=utf-8>" + "".join(f'<a href="/?&{name}-">' for name in names)
    assert [unquote(url) for url in links(seine, page.encode())] == [
        f"https://site.test/?{text}-" for text in names.values()]


def test_says_when_a_crawl_would_follow_fewer(seine):
    page = b"<meta name=robots content=nofollow>" + b"<a href=a>" * 100_001
    result = seine("links", "--base", BASE, stdin=page)
    assert result.stdout.count(b"\n") == 100_000
    assert b"nofollow" in result.stderr
    assert b"100,000 links" in result.stderr


@pytest.mark.parametrize("base", ["site.test/docs", "ftp://site.test/", "http://"])
def test_a_bad_base_is_a_wrong_call(seine, base):
    result = seine("links", "--base", base)
    assert result.returncode == 2
    assert f'--base: "{base}"'.encode() in result.stderr
