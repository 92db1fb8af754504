"""Other tests judge a crawl by these servers' logs, so they are checked with a client that is not ours."""

import subprocess
import time

import pytest

from webs import Raw, Reply, page, redirect

CANNOT_CONNECT = 7
CUT_SHORT = 18
BAD_CERTIFICATE = 60


def curl(*args):
    return subprocess.run(["curl", "-q", "--silent", *args], capture_output=True, text=True, timeout=30)


def test_the_simulator_logs_what_it_lists(simulator):
    web = simulator(hosts=2, pages_per_host=6, quirks=True, latency="2ms")
    began = time.monotonic()
    curl(*web.expected_urls())
    log = web.log()
    assert set(web.seeds) < web.expected_urls()
    assert sorted(request.url for request in log) == sorted(web.expected_urls())
    assert {request.status for request in log} == {200, 301, 404}
    assert all(began < request.arrived < request.replied - 0.0019 < time.monotonic() for request in log)


def test_a_scripted_server_follows_its_routes(server):
    site = server({
        "/": redirect("/busy"),
        "/busy": [Reply("wait;", 503, delay=0.05), "ready;"],
        "//echo?x": lambda request: request.headers["x-word"],
        "/cut": Raw(lambda socket, _: socket.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nabc")),
    }, address="127.0.3.4")
    assert curl("--location", site.url(), site.url("/busy"), site.url("/busy")).stdout == "wait;ready;ready;"
    assert curl("--header", "X-Word: tide", site.url("//echo?x"), site.url("/absent")).stdout == "tide"
    assert curl(site.url("/cut")).returncode == CUT_SHORT
    log = site.log()
    assert [request.status for request in log] == [302, 503, 200, 200, 200, 404, None]
    assert log[1].replied - log[1].arrived >= 0.05
    assert len({request.connection for request in log}) == 3


def test_a_scripted_server_comes_back_on_its_port(server):
    site = server({"/": page("/a")})
    url = site.url()
    curl(url)
    site.stop()
    assert curl(url).returncode == CANNOT_CONNECT
    site.start()
    assert 'href="/a"' in curl(url).stdout
    assert site.targets() == ["/", "/"]


@pytest.mark.parametrize("tls", [False, True])
def test_nginx_serves_a_folder_directly_and_through_the_proxy(nginx, proxy, tmp_path, tls):
    (tmp_path / "index.html").write_text("home")
    site = nginx(tmp_path, address="127.0.0.2", tls=tls)
    trust = ["--cacert", site.ca_file] if tls else []
    assert curl(*trust, site.url("/?a")).stdout == "home"
    [request] = site.log()
    assert (request.url, request.status) == (site.url("/?a"), 200)
    assert request.protocol == ("HTTP/2.0" if tls else "HTTP/1.1")

    middle = proxy(credentials=("user", "word"))
    assert curl(*trust, "--proxy", middle.url, "--proxy-user", "user:word", site.url()).stdout == "home"
    [request] = middle.log()
    assert (request.method, request.host) == ("CONNECT" if tls else "GET", site.host)
    assert curl(*trust, "--proxy", middle.url, site.url()).stdout != "home"


def test_nginx_can_show_a_certificate_for_another_name(nginx, tmp_path):
    site = nginx(tmp_path, tls=True, names=["other.invalid"])
    assert curl("--cacert", site.ca_file, site.url()).returncode == BAD_CERTIFICATE
