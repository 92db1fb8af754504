"""Replies that browsers show and a strict client refuses or misreads: each is read, and replays."""

import gzip
import subprocess

import pytest

from fetching import Crawl, raw, typed
from relays import TlsFront
from test_archive import Archive, sha1
from test_hostile import MOST_MIB, endless, gzip_bomb
from test_real_web import LINK, stored_brotli
from webs import Raw, Reply, page

OK = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"
STRAY = OK + b"Content-Security-Policy: default-src 'self';\r\nimg-src *\r\n"
PACKED = gzip.compress(LINK)


def sized(body):
    return b"Content-Length: %d\r\n\r\n%s" % (len(body), body)


def chunks(body):
    return b"\r\n3;x=y\r\n%s\r\n%x\r\n%s\r\n0\r\n\r\n" % (body[:3], len(body) - 3, body[3:])


def kept_open(reply):
    """The server waits for another request, so only the reply's own framing can end it."""
    return Raw(lambda connection, _: (connection.sendall(reply), connection.recv(1)))


REPLIES = {
    "no colon": kept_open(STRAY + sized(LINK)),
    "no colon, chunks": kept_open(STRAY + b"Transfer-Encoding: chunked\r\n" + chunks(LINK)),
    "no colon, no length": raw(STRAY + b"\r\n" + LINK),
    "no colon, gzip": kept_open(STRAY + b"Content-Encoding: gzip\r\n" + sized(PACKED)),
    "no colon, early hints": raw(b"HTTP/1.1 103 Hints\r\nstray\r\n\r\n" + OK + sized(LINK)),
    "no name": raw(OK + b"img-src https://a.invalid\r\n: empty\r\n" + sized(LINK)),
    "folded first line": raw(b"HTTP/1.1 200 OK\r\n folded\r\nContent-Type: text/html\r\n" + sized(LINK)),
    "unknown version": raw(OK.replace(b"1.1", b"1.2") + sized(LINK)),
    "identity": kept_open(OK + b"Transfer-Encoding: identity\r\n" + sized(LINK)),
    "unknown transfer coding": kept_open(OK + b"Transfer-Encoding: binary\r\n" + sized(LINK)),
    "transfer gzip": kept_open(OK + b"Transfer-Encoding: gzip\r\n" + sized(PACKED)),
    "transfer gzip, no length": raw(OK + b"Transfer-Encoding: gzip\r\n\r\n" + PACKED),
    "transfer gzip, chunks": raw(OK + b"Transfer-Encoding: gzip, chunked\r\n" + chunks(PACKED)),
    "transfer gzip that is none": kept_open(OK + b"Transfer-Encoding: gzip\r\n" + sized(LINK)),
    "both gzips": raw(OK + b"Content-Encoding: gzip\r\nTransfer-Encoding: gzip\r\n\r\n"
                      + gzip.compress(PACKED)),
    "twice, said once": typed(gzip.compress(PACKED), "text/html", "gzip"),
    "twice, said twice": typed(gzip.compress(PACKED), "text/html", ["gzip", "gzip"]),
    "once, said twice": typed(PACKED, "text/html", "gzip, gzip"),
    "x-gzip": typed(PACKED, "text/html", "x-gzip"),
    "brotli unasked": typed(stored_brotli(LINK), "text/html", "br"),
    "zstd unasked": lambda _: typed(subprocess.check_output(["zstd", "-c"], input=LINK), "text/html", "zstd"),
}


@pytest.mark.parametrize("kind", REPLIES)
def test_it_is_read_and_replays(server, tmp_path, kind):
    site = server({"/": REPLIES[kind]})
    crawl = Crawl(tmp_path, site.url(), "--timeout", 3)
    assert [(line["status"], line.get("error")) for line in crawl.lines] == [(200, None), (404, None)]
    assert crawl.stored(site.url()) == LINK
    assert Archive(crawl.folder).body_of(site.url()) == sha1(LINK)


@pytest.mark.parametrize("kind", ["no colon", "transfer gzip", "twice, said once"])
def test_it_is_read_without_an_archive(server, tmp_path, kind):
    site = server({"/": REPLIES[kind]})
    assert Crawl(tmp_path, site.url(), "--no-warc", "--timeout", 3).line("/found")["status"] == 404


def test_the_stored_head_keeps_what_was_sent(server, tmp_path):
    site = server({"/": raw(STRAY + b"Content-Encoding: gzip\r\n" + sized(gzip.compress(PACKED)))})
    head = Archive(Crawl(tmp_path, site.url()).folder).by_url[site.url()]["http"]
    assert {name: value for name, value in head.items() if name.startswith("X-Crawler-")} == {
        "X-Crawler-Invalid-Line": "img-src *", "X-Crawler-Content-Encoding": "gzip",
        "X-Crawler-Decoded": "gzip, gzip", "X-Crawler-Content-Length": str(len(gzip.compress(PACKED)))}


@pytest.mark.parametrize("target, kind", [("/file", "application/gzip"), ("/notes.txt.gz", "text/plain")])
@pytest.mark.parametrize("field", [b"Content-Encoding", b"Transfer-Encoding"])
def test_a_gzip_file_stays_one(server, tmp_path, target, kind, field):
    head = b"HTTP/1.1 200 OK\r\nContent-Type: %s\r\n%s: gzip\r\n" % (kind.encode(), field)
    site = server({target: raw(head + sized(gzip.compress(PACKED)))})
    assert Crawl(tmp_path, site.url(target)).stored(site.url(target)) == PACKED


def test_an_empty_body_under_identity(server, tmp_path):
    site = server({"/": kept_open(OK + b"Transfer-Encoding: identity\r\n" + sized(b""))})
    assert Crawl(tmp_path, site.url(), "--timeout", 3).error("/") is None


@pytest.mark.parametrize("kind", ["no colon", "folded first line", "unknown version"])
def test_a_plain_reply_is_not_asked_for_again(server, tmp_path, kind):
    site = server({"/": page("/odd"), "/odd": REPLIES[kind]})
    Crawl(tmp_path, site.url())
    assert site.targets() == ["/", "/odd", "/found"]


@pytest.mark.parametrize("tls", [False, True])
def test_stray_lines_cost_one_request_at_most(server, running, tmp_path, tls):
    site = server({"/robots.txt": raw(STRAY + sized(b"User-agent: *\nDisallow: /no")),
                   "/": raw(STRAY + b"Set-Cookie: c=d\r\n" + sized(page("/no", "/moved").body.encode())),
                   "/moved": raw(b"HTTP/1.1 302 Found\r\nstray\r\nLocation: /here\r\n\r\n"), "/here": "fine"})
    front = running(TlsFront(tmp_path, site.port))
    seed = [f"https://{front.host}/", "--ca-file", front.ca_file] if tls else [site.url()]
    Crawl(tmp_path, *seed, "--header", "Cookie: a=b", "--user", "ann:x")
    assert [request.target for request in site.log()][tls:] == ["/robots.txt", "/", "/moved", "/here"]
    last = site.log()[-1].headers
    assert (last["cookie"], last["authorization"]) == ("a=b; c=d", "Basic YW5uOng=")


@pytest.mark.parametrize("make, error", [
    (lambda: endless(STRAY, b"more\r\n" * 1000), "bad_reply"),
    (lambda: endless(STRAY + b"\r\n", b"x" * 65536), "too_large"),
    (lambda: endless(STRAY + b"\r\n", b"x", pause=0.02), "too_slow"),
    (lambda: endless(STRAY + b"Transfer-Encoding: chunked\r\n\r\n1;", b"x" * 4096), "cut_body"),
    (lambda: kept_open(STRAY), "timeout"),
    (lambda: raw(STRAY + b"Content-Length: 99\r\n\r\nstart"), "cut_body"),
    (lambda: raw(STRAY + b"Content-Length: 1\r\nContent-Length: 2\r\n\r\nab"), "bad_reply"),
    (lambda: raw(OK + b"Transfer-Encoding: identity\r\nContent-Length: 99\r\n\r\nstart"), "cut_body"),
    (lambda: typed(gzip.compress(gzip_bomb()), "text/html", "gzip"), "too_large")],
    ids=["head", "body", "drip", "chunk line", "silence", "cut", "two lengths", "cut identity", "bomb"])
def test_the_limits_hold_for_them_too(server, tmp_path, make, error):
    site = server({"/": page("/bad", "/next"), "/bad": make(), "/next": "fine"})
    crawl = Crawl(tmp_path, site.url(), "--timeout", 1, "--max-body", "4M")
    assert (crawl.error("/bad"), crawl.error("/next"), crawl.peak_mib < MOST_MIB) == (error, None, True)


@pytest.mark.parametrize("args, offered", [([], "gzip, deflate"), (["--no-warc"], "gzip, deflate, br, zstd")])
def test_only_codings_that_replay_are_offered_when_archiving(server, tmp_path, args, offered):
    site = server(default=Reply())
    Crawl(tmp_path, site.url(), *args)
    assert {request.headers["accept-encoding"] for request in site.log()} == {offered}


@pytest.mark.parametrize("where", ["add_header Upgrade h2 always;", "location /p { add_header Upgrade h2; }"],
                         ids=["everywhere", "on some pages"])
def test_broken_http2_falls_back_to_http1(nginx, tmp_path, where):
    root = tmp_path / "site"
    root.mkdir()
    (root / "index.html").write_text(page(*(f"p{n}.html" for n in range(12))).body)
    for n in range(12):
        (root / f"p{n}.html").write_text(f"page {n}")
    site = nginx(root, tls=True, directives=where)
    crawl = Crawl(tmp_path, site.url(), "--ca-file", site.ca_file, "--per-host", 3)
    assert [(line["status"], line.get("error")) for line in crawl.lines] == [(200, None)] * 13
    assert 1 <= sum(request.protocol == "HTTP/2.0" for request in site.log()) <= 5
