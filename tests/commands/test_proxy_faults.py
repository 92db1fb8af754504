"""A fault of the proxy is not put down to a site, nor a site's to the proxy."""

import socket

import pytest

from crawling import CRAWL, Background, totals
from fetching import Crawl, raw
from relays import Socks, TlsFront
from webs import NameServer, Reply, ScriptedServer, free_port, page, wait_until


@pytest.fixture(params=["http", "https"])
def site(request, nginx, tmp_path):
    root = tmp_path / "site"
    root.mkdir()
    (root / "index.html").write_text(page("/a.html").body)
    (root / "a.html").write_text("a")
    return nginx(root, tls=request.param == "https")


def trust(tmp_path, *servers):
    certificates = "".join(server.ca_file.read_text() for server in servers if hasattr(server, "ca_file"))
    (tmp_path / "trusted.pem").write_text(certificates)
    return ["--ca-file", "trusted.pem"] if certificates else []


def stops_and_costs_no_url(tmp_path, site, cause, wrong, right):
    stopped = Crawl(tmp_path, site.url(), *wrong(), status=1)
    assert "cannot use the proxy 127.0.0.1:" in stopped.output and cause in stopped.output
    assert b"hazel" not in stopped.everything_written()
    urls = stopped.totals()["urls"]
    assert (urls["queued"], urls["in_flight"], urls["failed"], stopped.lines) == (1, 0, 0, [])
    mended = Crawl(tmp_path, *right(), folder=stopped.folder)
    assert [line["status"] for line in mended.lines] == [200, 200]


@pytest.mark.parametrize("login, cause", [("ann:hazel@", "rejected"), ("", "authentication")])
def test_a_wrong_socks_password(site, running, tmp_path, login, cause):
    socks = running(Socks(("ann", "walnut")))
    stops_and_costs_no_url(tmp_path, site, cause,
                           lambda: ["--proxy", f"socks5://{login}{socks.host}", *trust(tmp_path, site)],
                           lambda: ["--proxy", f"socks5://ann:walnut@{socks.host}", *trust(tmp_path, site)])


@pytest.mark.parametrize("login", ["ann:hazel@", ""])
def test_a_wrong_http_password(site, proxy, tmp_path, login):
    host = f"127.0.0.1:{proxy(credentials=('ann', 'walnut')).port}"
    stops_and_costs_no_url(tmp_path, site, "40" if site.url().startswith("https") else "password",
                           lambda: ["--proxy", f"http://{login}{host}", *trust(tmp_path, site)],
                           lambda: ["--proxy", f"http://ann:walnut@{host}", *trust(tmp_path, site)])


def test_an_https_proxy_is_trusted_through_ca_file(site, proxy, running, tmp_path):
    front = running(TlsFront(tmp_path, proxy().port))
    stops_and_costs_no_url(tmp_path, site, "certificate",
                           lambda: ["--proxy", f"https://{front.host}", *trust(tmp_path, site)],
                           lambda: ["--proxy", f"https://{front.host}", *trust(tmp_path, site, front)])


@pytest.mark.parametrize("fault", ["not there", "not tls", "not socks", "accepts nothing"])
def test_a_proxy_that_never_worked(site, proxy, nginx, running, tmp_path, fault):
    full = running(socket.create_server(("127.0.0.1", 0), backlog=0))
    running(socket.create_connection(full.getsockname()))
    wrong = {"not there": lambda: f"127.0.0.1:{free_port()}",
             "not tls": lambda: f"https://{nginx(tmp_path).host}",
             "not socks": lambda: f"socks5h://{nginx(tmp_path).host}",
             "accepts nothing": lambda: f"socks5h://127.0.0.1:{full.getsockname()[1]}"}[fault]()
    stops_and_costs_no_url(tmp_path, site, "",
                           lambda: ["--proxy", wrong, "--timeout", 0.5, *trust(tmp_path, site)],
                           lambda: ["--proxy", proxy().url, "--timeout", 20, *trust(tmp_path, site)])


def test_a_proxy_that_goes_away_is_waited_for(seine, running, tmp_path):
    def answer(request):
        if request.target != "http://site.test/":
            return Reply(status=404)
        through.stop_listening()
        return Reply(page("/a", "http://other.test/").body, headers={"Connection": "close"})

    through = running(ScriptedServer(default=answer))
    with Background(tmp_path, *CRAWL, "http://site.test/", "--scope", "any", "--retries", 0,
                    "--proxy", through.url()) as crawl:
        wait_until(lambda: "The proxy seems to be down" in crawl.output() or crawl.has_ended())
        through.start()
        assert crawl.wait() == 0
    assert (totals(seine)["urls"]["fetched"], totals(seine)["urls"]["failed"]) == (3, 0)


def test_a_password_that_expires_stops_the_crawl(server, tmp_path):
    through = server({"http://site.test/robots.txt": Reply(status=404), "http://site.test/": page("/a")},
                     default=Reply(status=407))
    crawl = Crawl(tmp_path, "http://site.test/", "--proxy", through.url(), status=1)
    assert [crawl.totals()["urls"][state] for state in ("fetched", "queued", "failed")] == [1, 1, 0]


@pytest.mark.parametrize("status", [401, 407])
def test_a_site_that_asks_for_a_password_does_not_stop_the_crawl(server, proxy, tmp_path, status):
    site = server({"/": page("/bad", "/next"), "/next": "ok"}, default=Reply(status=status))
    crawl = Crawl(tmp_path, site.url(), "--proxy", proxy().url)
    assert (crawl.line("/bad")["status"], crawl.line("/next")["status"]) == (status, 200)


def test_a_sites_own_faults_stay_its_own(nginx, proxy, running, tmp_path):
    front, untrusted = running(TlsFront(tmp_path, proxy().port)), nginx(tmp_path, tls=True)
    crawl = Crawl(tmp_path, untrusted.url(), "--proxy", f"https://{front.host}", *trust(tmp_path, front),
                  status=3)
    # Inside the proxy's TLS, libcurl 7.88 loses the reason for which the site's failed.
    assert "(certificate not trusted)" in crawl.output or "(TLS handshake failed)" in crawl.output
    for through in (f"socks5://{running(Socks()).host}", proxy().url):
        dead = Crawl(tmp_path, f"https://127.0.0.1:{free_port()}/", "--proxy", through, status=3)
        assert "(connection failed)" in dead.output


def test_a_name_for_socks5_is_looked_up_and_checked_here(server, running, tmp_path):
    names, site = running(NameServer(lambda _: "127.0.0.1")), server(default="ok")
    site.routes["/"] = page(f"http://inside.test:{site.port}/secret")
    crawl = Crawl(tmp_path, f"http://site.test:{site.port}/", "--scope", "any", "--dns-servers", names.host,
                  "--proxy", f"socks5://{running(Socks()).host}")
    assert (site.targets(), crawl.totals()["urls"]["dropped"]["private_address"]) == (["/"], 1)


STRAY = raw(b"HTTP/1.1 200 OK\r\nno colon\r\n\r\nread")


def test_a_lenient_request_logs_in_to_the_proxy(server, tmp_path):
    through = server(default=STRAY)
    crawl = Crawl(tmp_path, "http://site.test/", "--proxy", f"http://ann:wal%3Anut@{through.host}")
    assert crawl.stored("http://site.test/") == b"read"
    assert {request.headers["proxy-authorization"] for request in through.log()} == {"Basic YW5uOndhbDpudXQ="}


def test_a_lenient_request_goes_through_a_tunnel(server, proxy, running, tmp_path):
    front, through = running(TlsFront(tmp_path, server(default=STRAY).port)), proxy()
    url = f"https://{front.host}/"
    assert Crawl(tmp_path, url, "--proxy", through.url, "--ca-file", front.ca_file).stored(url) == b"read"
    assert [request.method for request in through.log()] == ["CONNECT"] * 3


def test_a_lenient_request_through_socks_keeps_the_password_from_the_site(server, running, tmp_path):
    site, socks = server(default=STRAY), running(Socks(("ann", "walnut")))
    crawl = Crawl(tmp_path, site.url(), "--proxy", f"socks5://ann:walnut@{socks.host}")
    assert crawl.stored(site.url()) == b"read"
    assert not any("proxy-authorization" in request.headers for request in site.log())
