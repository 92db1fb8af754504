"""A hostile reply gets a named outcome, costs bounded memory and time, and leaves the crawl going."""

import functools
import gzip
import itertools
import subprocess
import threading
import time
import zlib

import pytest

from fetching import Crawl, raw, sitemap_index, typed, urlset
from webs import BUILD, Raw, Reply, page, text

OK = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"
MIB = 1 << 20
MOST_MIB = 250  # each bomb holds 1 GiB or more


def endless(start, piece, pause=0):
    def write(connection, _):
        for part in itertools.chain([start], itertools.repeat(piece)):
            connection.sendall(part)
            time.sleep(pause)
    return Raw(write)


@functools.cache
def gzip_bomb(start=b""):
    return gzip.compress(start) + gzip.compress(b" " * MIB) * 1024


def deflate_bomb():
    packer = zlib.compressobj(wbits=-15)
    return (packer.compress(b" " * MIB) + packer.flush(zlib.Z_FULL_FLUSH)) * 1024 + packer.flush()


def zstd_bomb():
    return subprocess.check_output(["zstd", "-c"], input=b" " * MIB) * 1024


def crawl_past(server, tmp_path, reply, *args):
    site = server({"/": page("/bad", "/next"), "/bad": reply, "/next": page("/last")}, default="fine")
    crawl = Crawl(tmp_path, site.url(), *args)
    assert (crawl.line("/last")["status"], crawl.error("/last")) == (200, None)
    assert crawl.peak_mib < MOST_MIB
    return crawl


@pytest.mark.parametrize("coding, bomb", [
    ("gzip", gzip_bomb), ("deflate", deflate_bomb), ("zstd", zstd_bomb),
    ("gzip, gzip", lambda: gzip.compress(gzip_bomb()))], ids=["gzip", "deflate", "zstd", "stacked"])
def test_a_compression_bomb(server, tmp_path, coding, bomb):
    crawl = crawl_past(server, tmp_path, typed(bomb(), "text/html", coding))
    assert crawl.error("/bad") == "too_large"
    assert "--max-body" in crawl.output


@pytest.mark.parametrize("reply", [
    endless(OK + b"\r\n<a href=/early>", b"x" * 65536),
    endless(OK + b"Content-Length: 999999999999999\r\n\r\n<a href=/early>", b"x" * 65536),
    endless(OK + b"Transfer-Encoding: chunked\r\n\r\nF\r\n<a href=/early>\r\n", b"FFFF\r\n%65535d\r\n" % 0)],
    ids=["no length", "huge length", "chunks"])
def test_an_endless_body_is_cut_and_its_start_is_read(server, tmp_path, reply):
    crawl = crawl_past(server, tmp_path, reply)
    assert (crawl.error("/bad"), crawl.line("/bad")["bytes"]) == ("too_large", 32 * MIB)
    assert crawl.line("/early")["status"] == 200


def test_large_bodies_that_stall_cost_no_memory_and_hold_up_no_other_host(server, tmp_path):
    body, stalled, done = b"x" * (30 * MIB), threading.Barrier(11), threading.Event()

    def stall(connection, _):
        connection.sendall(OK + b"\r\n" + body)
        stalled.wait(20)
        done.wait(20)

    def once_all_stall(_):
        stalled.wait(20)
        return page("/last")

    hosts = [server({"/": Raw(stall)}, address=f"127.0.0.{n}") for n in range(2, 12)]
    site = server({"/": once_all_stall, "/last": lambda _: done.set() or "fine"})
    crawl = Crawl(tmp_path, site.url(), *(host.url() for host in hosts), "--no-warc", "--timeout", 10)
    assert [line.get("error") for line in crawl.lines] == [None] * 12
    assert crawl.peak_mib < MOST_MIB


def test_a_disk_that_cannot_hold_a_body_ends_the_run_and_loses_nothing(seine, server, tmp_path):
    site = server({"/": b" " * (8 * MIB) + b"<a href=/last>"})
    command = ["crawl", site.url(), "--dir", "c", "--delay", "0", "--retries", "0"]
    full = subprocess.run(["prlimit", f"--fsize={4 * MIB}", BUILD / "seine", *command], cwd=tmp_path,
                          capture_output=True, timeout=60)
    assert full.returncode == 1 and b"cannot hold a large body" in full.stderr
    assert seine(*command).returncode == 0
    assert site.targets() == ["/", "/", "/last"]


@pytest.mark.parametrize("reply, error", [
    (endless(OK + b"\r\n", b"x", pause=0.02), "too_slow"),
    (endless(OK + b"Transfer-Encoding: chunked\r\n\r\n1;", b"x" * 4096, pause=0.001), "too_slow"),
    (endless(OK + b"X-Slow: ", b"x", pause=0.02), "timeout"),
    (Raw(lambda connection, _: connection.recv(1)), "timeout")],
    ids=["body", "chunk extension", "head", "silence"])
def test_a_dripping_reply(server, tmp_path, reply, error):
    crawl = crawl_past(server, tmp_path, reply, "--timeout", 1)
    assert crawl.error("/bad") == error


@pytest.mark.parametrize("reply, error", [
    (endless(OK, b"X-More: %1000d\r\n" % 0), "bad_reply"),
    (endless(OK + b"X-Long: ", b"x" * 65536), "bad_reply"),
    (endless(b"", b"HTTP/1.1 103 Early Hints\r\n\r\n" * 100), "bad_reply"),
    (endless(OK + b"Transfer-Encoding: chunked\r\n\r\n0\r\n", b"X-More: %1000d\r\n" % 0), "bad_reply"),
    (endless(b"HTTP/1.1 101 Switching Protocols\r\nUpgrade: other\r\n\r\n", b"x" * 65536), "bad_reply"),
    (raw(b"SSH-2.0-other\r\n"), "bad_reply"), (raw(b"HTTP/1.1 000 None\r\n\r\n"), "bad_reply"),
    (raw(OK + b"X-Null: a\0b\r\n\r\n"), "bad_reply"), (raw(b""), "connection_lost"),
    (raw(OK + b"X-Cut: a"), "connection_lost")],
    ids=["headers", "one header", "interim replies", "trailers", "upgrade", "not http", "no status", "null",
         "nothing", "half a head"])
def test_a_head_that_is_none(server, tmp_path, reply, error):
    assert crawl_past(server, tmp_path, reply).error("/bad") == error


def test_too_many_links_and_too_long_a_link(server, tmp_path):
    crawl = crawl_past(server, tmp_path, f"<a href=/{'x' * 9000}>" + "<a href=/next>" * 150_000)
    assert crawl.error("/bad") == "too_many_links"
    assert "longer than 8,192 bytes" in crawl.output
    assert crawl.totals()["links"]["offered"] == 100_000 + 4


@pytest.mark.parametrize("target, base", [("/", f"<base href=/{'x' * 8000}/>"), (f"/{'x' * 8000}/", "")],
                         ids=["base", "url"])
def test_short_links_on_a_long_base(server, tmp_path, target, base):
    site = server({target: base + "".join(f"<a href={n}>" for n in range(99_000))})
    crawl = Crawl(tmp_path, site.url(target), "--max-pages", 1)
    assert crawl.error(target) == "too_many_links"
    assert 4000 < crawl.totals()["urls"]["queued"] < 9000
    assert crawl.peak_mib < 2 * MOST_MIB


def test_a_flood_of_cookies_pushes_out_only_those_not_in_use(server, tmp_path):
    def flood(request):
        n = int(request.target[1:] or 0)
        cookies = [f"c{n}-{i}=1; Path=/never" for i in range(40)] + ["first=1", "idle=1; Path=/30"] * (n == 0)
        return Reply(page(f"/{min(n + 1, 30)}").body, headers={"Set-Cookie": cookies})

    site = server({"/robots.txt": text("")}, default=flood)
    Crawl(tmp_path, site.url())
    cookies = {request.target: request.headers.get("cookie") for request in site.log()}
    assert (cookies["/1"], cookies["/30"]) == ("first=1", "first=1")


def test_a_server_cannot_write_to_the_terminal_or_break_the_log(server, tmp_path):
    escape = b'\x1b[2J"\xff'
    site = server({"/": raw(b"HTTP/1.1 302 " + escape + b"\r\nContent-Type: a/" + escape +
                            b"\r\nLocation: http://other.invalid/" + escape + b"\r\n\r\n")})
    crawl = Crawl(tmp_path, site.url())
    assert "other.invalid/%1B%5B2J%22" in crawl.output and "\x1b" not in crawl.output
    assert crawl.line("/")["type"] is None


def entity_bomb():
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    return f'<!DOCTYPE urlset [<!ENTITY e0 "boom">{entities}]>'.encode() + urlset("http://a.invalid/&e10;")


@pytest.mark.parametrize("make, error", [
    (lambda: typed(entity_bomb(), "application/xml"), "bad_sitemap"),
    (lambda: typed(gzip_bomb(b"<urlset>"), "application/gzip"), "too_large"),
    (lambda: typed(gzip.compress(gzip_bomb(b"<urlset>")), "application/gzip", "gzip"), "too_large"),
    (lambda: typed(b"<urlset>" + b"<a>" * MIB, "application/xml"), "too_large"),
    (lambda: typed(b"http://a.invalid/\n" * 300_000, "text/plain"), "too_many_links")],
    ids=["entities", "gzip", "gzip twice", "nesting", "links"])
def test_a_hostile_sitemap(server, tmp_path, make, error):
    site = server({"/bad": make()}, default="fine")
    site.routes["/good"] = typed(urlset(site.url("/last")), "application/xml")
    site.routes["/robots.txt"] = text(f"Sitemap: {site.url('/bad')}\nSitemap: {site.url('/good')}\n")
    crawl = Crawl(tmp_path, site.url())
    assert (crawl.error("/bad"), crawl.error("/last")) == (error, None)
    assert crawl.peak_mib < MOST_MIB


def test_an_external_entity_is_not_fetched(server, tmp_path):
    site = server(default="fine")
    doctype = f'<!DOCTYPE urlset SYSTEM "{site.url("/dtd")}" [<!ENTITY e SYSTEM "{site.url("/entity")}">]>'
    site.routes["/map"] = typed(doctype.encode() + urlset(site.url("/&e;"), site.url("/kept")), "text/xml")
    Crawl(tmp_path, site.url("/map"))
    assert site.targets() == ["/map", "/kept"]


def test_sitemap_indexes_without_end(server, tmp_path):
    site = server()
    site.default = lambda request: typed(sitemap_index(site.url(f"/{chr(ord(request.target[1]) + 1)}")), None)
    site.routes = {"/robots.txt": text(f"Sitemap: {site.url('/a')}"), "/": "front"}
    assert "nest sitemaps" in Crawl(tmp_path, site.url()).output
    assert sorted(site.targets()) == ["/", "/a", "/b", "/c", "/d", "/e", "/f"]


RULES = b"User-agent: *\nDisallow: /no\n"


@pytest.mark.parametrize("make", [
    lambda: endless(OK + b"\r\n" + RULES, b"# more\n" * 9000),
    lambda: typed(gzip_bomb(RULES), "text/plain", "gzip")], ids=["endless", "bomb"])
def test_the_start_of_a_huge_robots_txt_is_obeyed(server, tmp_path, make):
    site = server({"/robots.txt": make(), "/": page("/no", "/yes")})
    assert Crawl(tmp_path, site.url()).peak_mib < MOST_MIB
    assert site.targets() == ["/", "/yes"]
