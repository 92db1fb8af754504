"""Getting at a site: TLS, proxies, headers, passwords, cookies and --resolve."""

import base64
import socket

import pytest

from fetching import Crawl
from webs import Reply, page, redirect


@pytest.fixture
def files(tmp_path):
    """A site of 13 pages, for nginx."""
    root = tmp_path / "site"
    root.mkdir()
    (root / "index.html").write_text(page(*(f"p{n}.html" for n in range(12))).body)
    for n in range(12):
        (root / f"p{n}.html").write_text(f"page {n}")
    return root


@pytest.fixture
def refusing(running):
    """refusing(address, port) holds a port on which nothing listens, and gives its number."""
    def hold(address="127.0.0.1", port=0):
        held = running(socket.socket())
        held.bind((address, port))
        return held.getsockname()[1]
    return hold


def sent(site, header):
    return {request.target: request.headers.get(header) for request in site.log()}


@pytest.mark.parametrize("tls, per_host, protocol",
                         [(False, 1, "HTTP/1.1"), (True, 1, "HTTP/2.0"), (True, 6, "HTTP/2.0")])
def test_one_connection_serves_a_whole_site(nginx, files, tmp_path, tls, per_host, protocol):
    site = nginx(files, tls=tls)
    crawl = Crawl(tmp_path, site.url(), "--per-host", per_host, *(["--ca-file", site.ca_file] if tls else []))
    assert [line["status"] for line in crawl.lines] == [200] * 13
    assert len({request.connection for request in site.log()}) == 1
    assert {request.protocol for request in site.log()} == {protocol}
    assert crawl.stored(site.url("/p7.html")) == b"page 7"


@pytest.mark.parametrize("tls", [False, True])
def test_a_server_that_closes_its_connections_costs_no_page(nginx, files, tmp_path, tls):
    site = nginx(files, tls=tls, directives="keepalive_requests 3;")
    crawl = Crawl(tmp_path, site.url(), "--per-host", 2, *(["--ca-file", site.ca_file] if tls else []))
    assert [line["status"] for line in crawl.lines] == [200] * 13
    assert len({request.connection for request in site.log()}) >= 5


@pytest.mark.parametrize("fault", ["unknown issuer", "other issuer", "other name"])
def test_a_bad_certificate_is_refused(nginx, files, tmp_path, fault):
    site = nginx(files, tls=True, names=["other.invalid"] if fault == "other name" else None)
    issuer = nginx(files, tls=True) if fault == "other issuer" else site
    trust = [] if fault == "unknown issuer" else ["--ca-file", issuer.ca_file]
    crawl = Crawl(tmp_path, site.url(), *trust, status=3)
    assert "(certificate not trusted)" in crawl.output and "--ca-file" in crawl.output
    assert site.log() == []


def test_https_to_a_plain_port_is_named(nginx, files, tmp_path):
    assert "(TLS handshake failed)" in Crawl(tmp_path, f"https://{nginx(files).host}/", status=3).output


def test_resolve_keeps_the_name_for_tls(nginx, files, tmp_path):
    site = nginx(files, tls=True, names=["shop.invalid"],
                 directives='location = /name { return 200 "$ssl_server_name $http_host"; }')
    name = f"shop.invalid:{site.port}"
    crawl = Crawl(tmp_path, f"https://{name}/name", "--resolve", f"{name}:127.0.0.1",
                  "--ca-file", site.ca_file)
    assert crawl.stored(f"https://{name}/name") == f"shop.invalid {name}".encode()


@pytest.mark.parametrize("name", ["Shop.invalid", "+shop.invalid", "*"])
def test_resolve_tries_each_address(server, refusing, tmp_path, name):
    site = server({"/": "here"})
    refusing("127.0.0.9", site.port)
    Crawl(tmp_path, f"http://shop.invalid:{site.port}/",
          "--resolve", f"{name}:{site.port}:127.0.0.9,127.0.0.1")
    assert sent(site, "host")["/"] == f"shop.invalid:{site.port}"


def test_resolve_holds_for_its_port_only(server, tmp_path):
    site, other = server(), server()
    crawl = Crawl(tmp_path, f"http://shop.invalid:{site.port}/",
                  "--resolve", f"shop.invalid:{other.port}:127.0.0.1", status=3)
    assert "(host not found)" in crawl.output
    assert site.log() == other.log() == []


@pytest.mark.parametrize("variable", [None, "http_proxy", "all_proxy", "ALL_PROXY"])
def test_http_goes_through_a_proxy(server, proxy, tmp_path, monkeypatch, variable):
    site, through = server({"/": page("/a"), "/a": "a"}), proxy()
    if variable:
        monkeypatch.setenv(variable, through.url)
    Crawl(tmp_path, site.url(), *([] if variable else ["--proxy", through.url]))
    assert through.targets() == site.targets() == ["/", "/a"]
    assert all("tinyproxy" in via for via in sent(site, "via").values())


@pytest.mark.parametrize("variable", [None, "https_proxy", "HTTPS_PROXY"])
def test_https_goes_through_one_tunnel(nginx, files, proxy, tmp_path, monkeypatch, variable):
    site, through = nginx(files, tls=True), proxy()
    if variable:
        monkeypatch.setenv(variable, through.url)
    crawl = Crawl(tmp_path, site.url(), "--ca-file", site.ca_file,
                  *([] if variable else ["--proxy", through.url]))
    assert [(request.method, request.host) for request in through.log()] == [("CONNECT", site.host)]
    assert [line["status"] for line in crawl.lines] == [200] * 13
    assert b"Connection established" not in crawl.everything_written()


@pytest.mark.parametrize("variable, more, args", [
    ("http_proxy", {"no_proxy": "a.invalid, 127.0.0.1"}, []), ("http_proxy", {"NO_PROXY": "127.0.0.0/8"}, []),
    ("http_proxy", {"no_proxy": "*"}, []), ("http_proxy", {}, ["--proxy", ""]),
    ("https_proxy", {}, []), ("HTTP_PROXY", {}, [])])
def test_a_proxy_that_does_not_apply(server, tmp_path, monkeypatch, variable, more, args):
    site, through = server({"/": "direct"}), server()
    for name, value in {variable: through.url(), **more}.items():
        monkeypatch.setenv(name, value)
    Crawl(tmp_path, site.url(), *args)
    assert (site.targets(), through.log()) == (["/"], [])


@pytest.mark.parametrize("tls", [False, True])
def test_a_proxy_with_a_password(nginx, files, proxy, tmp_path, tls):
    site = nginx(files, tls=tls, directives='location = /echo { return 200 "[$http_proxy_authorization]"; }')
    through = proxy(credentials=("ann", "walnut"))
    args = [site.url("/echo"), *(["--ca-file", site.ca_file] if tls else []), "--proxy"]

    crawl = Crawl(tmp_path, *args, f"http://ann:walnut@127.0.0.1:{through.port}")
    assert crawl.stored(site.url("/echo")) == b"[]"
    written = crawl.everything_written()
    assert b"walnut" not in written and base64.b64encode(b"ann:walnut") not in written


def test_a_dead_proxy_is_not_gone_round(server, refusing, tmp_path):
    site = server({"/": "direct"})
    assert "the proxy" in Crawl(tmp_path, site.url(), "--proxy", f"127.0.0.1:{refusing()}", status=1).output
    assert site.log() == []


def test_headers_are_added_replaced_and_removed(server, tmp_path):
    site = server({"/": "ok"})
    crawl = Crawl(tmp_path, site.url(), "--user-agent", "survey/2 (a, b)", "--header", "From:me@site.invalid",
                  "--header", "accept: text/html, */*", "--header", "Accept-Encoding:")
    assert [request.headers for request in site.log()] == [{
        "host": site.host, "user-agent": "survey/2 (a, b)", "from": "me@site.invalid",
        "accept": "text/html, */*"}] * 2
    assert b"\r\nFrom: me@site.invalid\r\n" in crawl.everything_written()


BASIC = "Basic " + base64.b64encode(b"ann:wal:nut@7").decode()


@pytest.mark.parametrize("args, header, value", [
    (["http://{host}/", "--user", "ann:wal:nut@7"], "authorization", BASIC),
    (["http://ann:wal%3Anut%407@{host}/"], "authorization", BASIC),
    (["--seeds", "seeds.txt"], "authorization", BASIC),
    (["http://{host}/", "--header", "Authorization: Bearer wal:nut"], "authorization", "Bearer wal:nut"),
    (["http://{host}/", "--header", "X-Api-Key: wal:nut"], "x-api-key", "wal:nut"),
    (["http://{host}/", "--header", "Cookie: id=wal:nut"], "cookie", "id=wal:nut")])
def test_credentials_reach_their_host_alone(server, tmp_path, args, header, value):
    other_host, other_port = server(address="127.0.0.2", default="ok"), server(default="ok")
    site = server({"/": page("/away", other_port.url("/link")), "/away": redirect(other_host.url("/landed")),
                   "/robots.txt": redirect(other_host.url("/rules"))})
    (tmp_path / "seeds.txt").write_text(f"http://ann:wal%3Anut%407@{site.host}/\n")
    args = [arg.format(host=site.host) for arg in args]
    crawl = Crawl(tmp_path, *args, "--scope", "any", "--allow-private")

    assert sent(site, header) == {"/robots.txt": value, "/": value, "/away": value}
    assert sent(other_host, header) == {"/robots.txt": None, "/rules": None, "/landed": None}
    assert sent(other_port, header) == {"/robots.txt": None, "/link": None}
    written = crawl.everything_written()
    assert b"GET /away" in written
    for secret in ("wal:nut", "wal%3Anut", BASIC[6:]):
        assert secret.encode() not in written


@pytest.mark.parametrize("args", [[], ["--user", "ann:x"], ["--cookies", "cookies.txt"]])
def test_the_session_of_a_login_is_used_and_not_archived(server, tmp_path, args):
    cookies = {"set-cookie": ["id=walnut", "more=1;\r\n note=walnut"], "X-After": "kept"}
    site = server({"/": Reply(page("/next").body, headers=cookies)})
    (tmp_path / "cookies.txt").write_text("127.0.0.1\tFALSE\t/\tFALSE\t0\tid\thazel\n")
    written = Crawl(tmp_path, site.url(), *args).everything_written(cookies=False)
    assert "id=walnut" in sent(site, "cookie")["/next"]
    assert (b"walnut" in written, b"\r\nX-After: kept\r\n" in written) == (not args, True)


def test_auth_host_chooses_among_the_seeds(server, tmp_path):
    first, second = server({"/": "1"}), server({"/": "2"})
    Crawl(tmp_path, first.url(), second.url(), "--user", "ann:wal:nut@7", "--auth-host", second.host)
    assert (sent(first, "authorization")["/"], sent(second, "authorization")["/"]) == (None, BASIC)


def test_credentials_for_https_are_not_sent_in_the_clear(server, tmp_path):
    site = server({"/": "ok"})
    Crawl(tmp_path, site.url(), "--user", "ann:walnut", "--auth-host", f"https://{site.host}")
    assert sent(site, "authorization") == {"/robots.txt": None, "/": None}


def test_a_password_in_a_link_is_dropped(server, tmp_path):
    site = server(default="ok")
    site.routes["/"] = page(f"http://bob:hazel@{site.host}/in")
    crawl = Crawl(tmp_path, site.url())
    assert sent(site, "authorization")["/in"] is None
    assert "hazel" not in str(crawl.lines)


COOKIES = """# Netscape HTTP Cookie File

.shop.invalid\tTRUE\t/\tFALSE\t0\twide\twalnut1
#HttpOnly_shop.invalid\tFALSE\t/in\tFALSE\t4102444800\tdeep\twalnut2
shop.invalid\tFALSE\t/\tTRUE\t0\tsecure\twalnut3
shop.invalid\tFALSE\t/\tFALSE\t1000\texpired\twalnut4
"""


@pytest.mark.parametrize("saved", [
    COOKIES.encode(), COOKIES.replace("\n", "\r\n").encode("utf-8-sig"), COOKIES.encode("utf-16"),
    COOKIES.replace("\n", " \n  ").encode(), COOKIES.replace("\n", "\t\t\n").encode(),
    COOKIES.replace("4102444800", "4102444800.25").replace("TRUE", "true").encode(),
    COOKIES.replace("\t0\t", "\t\t").replace("4102444800", "-1").encode()],
    ids=["plain", "windows", "utf-16", "padded", "empty columns", "fractions", "sessions"])
def test_a_cookie_file(server, tmp_path, saved):
    site = server(default="ok")
    site.routes["/"] = page("/in/a", f"//www.shop.invalid:{site.port}/sub",
                            f"//other.invalid:{site.port}/other")
    (tmp_path / "cookies.txt").write_bytes(saved)
    crawl = Crawl(tmp_path, f"http://shop.invalid:{site.port}/", "--cookies", "cookies.txt", "--scope", "any",
                  "--resolve", f"*:{site.port}:127.0.0.1")
    cookies = sent(site, "cookie")
    assert [cookies[target] for target in ("/", "/in/a", "/sub", "/other")] == [
        "wide=walnut1", "deep=walnut2; wide=walnut1", "wide=walnut1", None]
    assert b"walnut" not in crawl.everything_written()


@pytest.mark.parametrize("line", [
    "id=walnut", "shop.invalid TRUE / FALSE 0 id walnut", '[{"name": "id", "value": "walnut"}]',
    "\tTRUE\t/\tFALSE\t0\tid\twalnut", "shop.invalid\tWAHR\t/\tFALSCH\t0\tid\twalnut",
    "shop.invalid\tTRUE\t/\tFALSE\t4,1E+09\tid\twalnut", "id\twalnut\tshop.invalid\t/\tSession\t8\tMedium",
    "shop.invalid\tTRUE\t/\tFALSE\t0\tid\twalnut\tnote", "shop.invalid\tTRUE\t/\tFALSE\t0\tid\0\twalnut"])
def test_a_line_that_is_no_cookie_is_named(tmp_path, line):
    (tmp_path / "cookies.txt").write_text(f"# saved\n{line}\n")
    crawl = Crawl(tmp_path, "http://shop.invalid/", "--cookies", "cookies.txt", status=2)
    assert "cookies.txt, line 2" in crawl.output and "walnut" not in crawl.output


@pytest.mark.parametrize("args, expected", [([], "visit=1"), (["--no-cookies"], None)])
def test_cookies_that_a_site_sets(server, tmp_path, args, expected):
    other = server(address="127.0.0.2", default="ok")
    site = server({"/": Reply(page("/next", other.url("/next")).body, headers={"Set-Cookie": "visit=1"})})
    Crawl(tmp_path, site.url(), "--scope", "any", "--allow-private", *args)
    assert (sent(site, "cookie")["/next"], sent(other, "cookie")["/next"]) == (expected, None)


@pytest.mark.parametrize("flag, value", [
    ("--header", "walnut"), ("--header", "A: walnut\r\nB: c"), ("--user", "walnut"), ("--user-agent", "a\nb"),
    ("--proxy", "ftp://ann:walnut@proxy.invalid"), ("--proxy", "http://ann:walnut@proxy.invalid:port"),
    ("--resolve", "shop.invalid:127.0.0.1"), ("--resolve", "shop.invalid:80:other.invalid"),
    ("--ca-file", "missing.pem"), ("--ca-file", "empty"), ("--ca-file", "."), ("--cookies", "missing.txt"),
    ("--cookies", "empty"), ("--dns-servers", "not an address"), ("--types", "pdf")])
def test_a_wrong_value_names_its_flag_before_anything_is_made(tmp_path, flag, value):
    (tmp_path / "empty").touch()
    crawl = Crawl(tmp_path, "http://shop.invalid/", flag, value, status=2)
    assert flag in crawl.output and "walnut" not in crawl.output
    assert list(crawl.folder.iterdir()) == []
