"""TLS on seine's own ports, and to a cluster's Redis."""

import contextlib
import re
import socket

import pytest
import redis
from crawling import CRAWL, succeeded, totals
from urlfrontier import OK, Client, code_of, discovered
from webs import free_port, make_certificates, page

IDENTITY = ["--tls-cert", "server.pem", "--tls-key", "server.key"]


@pytest.fixture
def ca_file(tmp_path):
    make_certificates(tmp_path, ["127.0.0.1"])
    return tmp_path / "ca.pem"


def plain_reply(port, request):
    with socket.create_connection(("127.0.0.1", port), timeout=20) as connection:
        connection.sendall(request)
        with contextlib.suppress(ConnectionResetError):
            return connection.recv(1000)
    return b""


def test_every_port_of_a_server_speaks_tls_and_nothing_else(grpc_server, running, ca_file):
    service, client = grpc_server(*IDENTITY, "--redis-listen", 0, "--token", "sesame", token="sesame",
                                  ca_file=ca_file)
    urls = [f"http://a.test/{'x' * 100}{n}" for n in range(5000)]
    assert service.post("/v1/urls", urls=urls)["results"] == ["accepted"] * len(urls)
    assert b"<title>" in service.ask("GET", "/").body
    assert client.put(discovered(urls[0])) == [OK]
    port = int(re.search(r"rediss://127.0.0.1:(\d+)", service.output())[1])
    filters = redis.Redis("127.0.0.1", port, password="sesame", ssl=True, ssl_ca_certs=ca_file)
    assert filters.execute_command("BF.MADD", "seen", *urls, urls[0]) == [1] * len(urls) + [0]

    assert b"HTTP" not in plain_reply(service.port, b"GET /healthz HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n")
    assert b"NOAUTH" not in plain_reply(port, b"PING\r\nPING\r\n")
    assert code_of(running(Client(service, "sesame")).GetStats) == "UNAVAILABLE"
    # One client never begins its handshake.
    with socket.create_connection(("127.0.0.1", service.port)):
        assert service.stats()["urls"]["queued"] == len(urls) and service.stop() == 0


def test_a_crawl_keeps_its_certificate_for_the_next_run(listening, ca_file, tmp_path):
    both = tmp_path / "both.pem"
    both.write_text((tmp_path / "server.key").read_text() + (tmp_path / "server.pem").read_text())
    listening("--stay", "--tls-cert", both, ca_file=ca_file).stop()
    crawl = listening("--stay", ca_file=ca_file)
    assert crawl.url in crawl.output() and crawl.wait_for("idle")


@pytest.mark.parametrize("flags, words", [
    (["--tls-key", "server.key"], "needs --tls-cert"), (["--tls-cert", "none.pem"], "none.pem"),
    (["--tls-cert", "server.pem"], "private key"), (["--tls-cert", "server.key"], "no usable certificate"),
    (["--tls-cert", "server.pem", "--tls-key", "ca.key"], "private key")])
def test_an_unusable_identity_is_refused(seine, ca_file, tmp_path, flags, words):
    result = seine("serve", "--dir", "crawl", "--listen", 0, *flags)
    assert result.returncode == 2 and words in result.stderr.decode() and not (tmp_path / "crawl").exists()


def test_a_cluster_reaches_redis_over_tls_only_if_each_trusts_the_other(seine, server, redis_server, ca_file,
                                                                        tmp_path):
    port = free_port()
    redis_server(tls_port=port, tls_cert_file=tmp_path / "server.pem", tls_key_file=tmp_path / "server.key",
                 tls_ca_cert_file=ca_file, bind="127.0.0.1 127.0.0.2")
    site = server({"/": page(*(f"/{n}" for n in range(300)))}, default="a")

    def crawl(url):
        return seine(*CRAWL, site.url(), "--cluster", url, "--name", "test", "--partitions", 2)
    trust, identity = "?ssl_ca_certs=ca.pem", "&ssl_certfile=server.pem&ssl_keyfile=server.key"
    for url, words in [(f"127.0.0.1:{port}", "not trusted"),
                       (f"127.0.0.1:{port}{trust}", "client certificate"),
                       (f"127.0.0.2:{port}{trust}{identity}", "mismatch"),
                       (f"127.0.0.1:{port}?ssl_ca_certs=none.pem", "none.pem"),
                       (f"127.0.0.1:{port}?ssl_cert_reqs=none", "can only name files")]:
        result = crawl("rediss://" + url)
        assert result.returncode != 0 and words in result.stderr.decode(), url
    assert site.log() == []
    succeeded(crawl(f"rediss://127.0.0.1:{port}{trust}{identity}"))
    assert totals(seine)["urls"]["fetched"] == 301
