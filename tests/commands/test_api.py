"""The routes of --listen, and who may use them."""

import contextlib
import json
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest

from listening import Listening
from webs import Reply, free_port, page, text, wait_until


@pytest.fixture(scope="module")
def empty(tmp_path_factory):
    """A crawl with no seeds, for the tests that leave it so."""
    with Listening(tmp_path_factory.mktemp("empty"), "--stay") as crawl:
        crawl.wait_for("idle")
        yield crawl


def test_stats_are_those_of_the_command(listening, simulator, seine):
    web = simulator(hosts=3, pages_per_host=30, quirks=True, crawl_delay=0, slow_host_latency=0)
    crawl = listening(*web.seeds, "--stay")
    served = crawl.wait_for("idle")
    assert served["urls"]["fetched"] == len(web.targets()) > 90
    assert crawl.stop() == 0
    printed = json.loads(seine("stats", crawl.folder, "--json").stdout)
    # Stopping has frozen the filter.
    assert served["filter"].keys() == printed["filter"].keys()
    assert served.pop("filter")["keys"] == printed.pop("filter")["frozen_keys"]
    assert served == {**printed, "hosts": 3, "state": "idle"}


def test_the_totals_balance_at_every_read(listening, simulator):
    crawl = listening(*simulator(hosts=8, pages_per_host=300, latency=0.002).seeds, "--stay")
    moments = set()
    while (stats := crawl.stats())["state"] != "idle":
        links, urls = stats["links"], stats["urls"]
        assert links["offered"] == links["accepted"] + sum(links["skipped"].values())
        assert links["accepted"] == sum(urls.pop("dropped").values()) + sum(urls.values())
        moments.add(urls["fetched"])
    assert len(moments) > 10


def test_each_url_gets_its_result_in_order(listening, server):
    site = server({"/": page("/a"), "/a": "a"})
    crawl = listening("--stay")
    urls = [site.url(), site.url("/#top"), "mailto:a@example.org", 7, "", site.url("/b")]
    assert crawl.post("/v1/urls", urls=urls) == {
        "results": ["accepted", "seen", "invalid", "invalid", "invalid", "accepted"],
        "problems": [{"index": 3, "error": 'a URL must be a string, or an object with a "url" string'}]}
    crawl.wait_for("idle")
    assert sorted(site.targets()) == ["/", "/a", "/b"]


def test_of_many_clients_one_is_told_accepted(listening, server):
    site = server()
    crawl = listening("--stay")
    crawl.post("/v1/pause")
    urls = [site.url(f"/{i}") for i in range(2000)]
    with ThreadPoolExecutor(4) as pool:
        replies = pool.map(lambda _: crawl.post("/v1/urls", urls=urls)["results"], range(4))
    assert all(results.count("accepted") == 1 for results in zip(*replies))


def test_an_accepted_url_survives_a_kill(listening, server):
    site = server({"/": "home"})
    crawl = listening("--stay")
    crawl.post("/v1/pause")
    crawl.post("/v1/urls", urls=[site.url()])
    crawl.stop(signal.SIGKILL)
    assert site.log() == []
    listening("--stay", "--resume").wait_for("idle", fetched=1)


def test_a_url_accepted_as_the_crawl_ends_is_fetched(listening, server):
    accepted = 0
    site = server({"/": lambda _: wait_until(lambda: accepted > 0) and "home"}, default="page")
    crawl = listening(site.url())
    with contextlib.suppress(ConnectionError):
        while crawl.ask("POST", "/v1/urls", json.dumps({"urls": [site.url(f"/{accepted}")]})).status == 200:
            accepted += 1
            time.sleep(0.002 * accepted)
    assert crawl.process.wait(20) == 0
    assert {f"/{i}" for i in range(accepted)} <= set(site.targets())


def test_pause_and_resume(listening, simulator):
    web = simulator(hosts=2, pages_per_host=100, latency=0.025)
    crawl = listening(*web.seeds)
    crawl.wait_for("running", fetched=5)
    assert crawl.post("/v1/pause") == {"state": "paused"}
    wait_until(lambda: crawl.stats()["urls"]["in_flight"] == 0)
    asked = len(web.log())
    time.sleep(0.4)
    assert len(web.log()) == asked < 200
    assert crawl.post("/v1/resume") == {"state": "running"}
    assert crawl.process.wait(20) == 0
    assert len(web.targets()) == 200


def test_forget_fetches_again_and_no_counter_falls(listening, server):
    site = server({"/": page("/a"), "/a": "a"})
    crawl = listening(site.url(), "--stay")
    crawl.wait_for("idle")
    crawl.post("/v1/pause")
    assert crawl.metrics()["seine_urls_fetched_total"] == 2
    assert crawl.post("/v1/forget", urls=["?", site.url("/a#x"), site.url("/new")]) == {
        "results": ["invalid", "queued", "unknown"]}
    assert (crawl.stats()["urls"]["fetched"], crawl.metrics()["seine_urls_fetched_total"]) == (1, 2)
    crawl.post("/v1/resume")
    crawl.wait_for("idle", fetched=2)
    assert site.targets() == ["/", "/a", "/a"]


def test_explain(listening, server):
    site = server({"/": page("/a?x=1&y=b+c", "/private"), "/a?x=1&y=b+c": "a"})
    crawl = listening(site.url(), "--stay", "--exclude", "private")
    crawl.wait_for("idle")

    def explain(target):
        return crawl.get("/v1/explain?url=" + quote(site.url(target), safe=""))
    found = explain("/a?x=1&y=b+c#part")
    assert (found["url"], found["status"], found["path"]) == (site.url("/a?x=1&y=b+c"), 200, [site.url()])
    assert explain("/private")["reason"] == "excluded"
    assert explain("/other")["state"] == "never_linked"
    assert crawl.get("/v1/explain?url=%FF%00%")["reason"] == "invalid"


def test_hosts_say_why_they_wait(listening, server):
    done = server({"/": "home"}, address="127.0.0.2")
    polite = server({"/robots.txt": text("User-agent: *\nCrawl-delay: 50")}, address="127.0.0.3")
    busy = server({"/": Reply(status=429, headers={"Retry-After": 40})}, address="127.0.0.4")
    crawl = listening(done.url(), polite.url(), polite.url("/a"), polite.url("/b"), busy.url(),
                      "--retries", 3)

    def hosts(query):
        return [host["host"] for host in crawl.get("/v1/hosts?" + query)["hosts"]]
    wait_until(lambda: [host["wait"] for host in crawl.get("/v1/hosts?sort=host")["hosts"]]
               == ["done", "crawl_delay", "retry_after"])
    wait_until(lambda: hosts("") == [polite.host, busy.host, done.host])
    assert hosts("sort=-host&offset=1&limit=1") == [polite.host]
    found = crawl.get("/v1/hosts?search=0.0.3%3A")
    assert (found["total"], found["matching"]) == (3, 1)
    assert found["hosts"][0]["delay"] == 50 and 20 < found["hosts"][0]["wait_left"] <= 50


@pytest.mark.parametrize("method, target, body, status, words", [
    ("GET", "/v2/stats", None, 404, "no such route"),
    ("GET", "/v1/pause", None, 405, "takes POST"),
    ("GET", "/v1/stats", "body", 400, "no body"),
    ("GET", "/v1/explain", None, 400, "url parameter is required"),
    ("GET", "/v1/hosts?sort=colour", None, 400, "sort must be"),
    ("GET", "/v1/hosts?limit=1001", None, 400, "limit must be"),
    ("GET", "/v1/hosts?offset=-1", None, 400, "offset must be"),
    ("GET", "/v1/explain?url=" + "a" * 40_000, None, 431, "32.0 KiB"),
    ("POST", "/v1/urls", "", 400, "not JSON"),
    ("POST", "/v1/urls", b'{"urls": ["\xff"]}', 400, "not JSON"),
    ("POST", "/v1/urls", "[" * 100_000, 400, "16 deep"),
    ("POST", "/v1/forget", '{"urls": "a"}', 400, "must be"),
    ("POST", "/v1/urls", json.dumps({"urls": [""] * 10_001}), 413, "10,000 URLs"),
    ("POST", "/v1/urls", " " * (5 << 20), 413, "4.0 MiB"),
    ("POST", "/v1/urls", [b" " * (1 << 20)] * 5, 413, "4.0 MiB"),
], ids=lambda value: str(value)[:24])
def test_a_bad_request_is_told_why(empty, method, target, body, status, words):
    answer = empty.ask(method, target, body)
    assert answer.status == status and words in answer.json()["error"]
    assert empty.stats()["links"]["offered"] == 0


@pytest.mark.parametrize("headers", [
    {"Origin": "http://other.example"},
    {"Origin": "null"},
    {"Origin": "http://127.0.0.1:1"},
    {"Sec_Fetch_Site": "cross-site"},
    {"Host": "other.example"},
    {"Host": "127.0.0.1.other.example"},
    {"Host": "other.example:80", "Origin": "http://other.example:80"},
], ids=str)
def test_another_site_can_neither_read_nor_steer(empty, headers):
    for target in ["/v1/stats", "/v1/hosts", "/metrics", "/dashboard.json"]:
        assert empty.ask("GET", target, **headers).status == 403
    assert empty.ask("POST", "/v1/pause", **headers).status == 403
    assert empty.stats()["state"] == "idle"


def test_its_own_page_may_ask_under_any_loopback_name(empty):
    for name in ["localhost", "127.0.0.1", "[::1]"]:
        host = f"{name}:{empty.port}"
        assert empty.ask("GET", "/v1/stats", Host=host, Origin=f"http://{host}").status == 200
    linked = empty.ask("GET", "/", Sec_Fetch_Site="cross-site")
    assert linked.status == 200 and "frame-ancestors 'none'" in linked.headers["Content-Security-Policy"]


@pytest.mark.parametrize("given_by", ["flag", "environment", "file"])
def test_a_token_guards_all_that_tells_of_the_crawl(listening, monkeypatch, tmp_path, given_by):
    (tmp_path / "crawl.toml").write_text('token = "open-sesame"\n')
    if given_by == "environment":
        monkeypatch.setenv("SEINE_TOKEN", "open-sesame\r\n")
    flags = {"flag": ["--token", "open-sesame"], "file": ["--config", "crawl.toml"]}.get(given_by, [])
    crawl = listening("--stay", *flags, token="open-sesame")
    for wrong in [None, "Bearer ", "Bearer open-sesam", "Bearer open-sesamE", "Basic open-sesame"]:
        for target in ["/v1/stats", "/v1/hosts", "/v1/explain?url=a", "/metrics", "/dashboard.json"]:
            assert crawl.ask("GET", target, Authorization=wrong).status == 401
        assert crawl.ask("POST", "/v1/pause", Authorization=wrong).status == 401
    assert crawl.ask("GET", "/healthz", Authorization=None).body == b"ok\n"
    assert crawl.ask("GET", "/v1/stats", Host="crawler.example").status == 200
    assert crawl.ask("GET", "/v1/stats", Origin="http://other.example").status == 403
    crawl.stop()
    assert not any(b"sesame" in file.read_bytes() for file in crawl.folder.rglob("*") if file.is_file())
    assert "sesame" not in crawl.output()


@pytest.mark.parametrize("flags, words", [
    (["--listen", "0.0.0.0:0"], "needs a token"),
    (["--listen", "[::]:0", "--token", " "], "needs a token"),
    (["--listen", "0", "--token", "two words"], "no space"),
    (["--listen", "65536"], "a port from"),
    (["--listen", "::1:80"], "an address"),
    (["--stay"], "needs --listen"),
    (["--log-format", "xml"], "text or json"),
], ids=str)
def test_wrong_flags(seine, flags, words):
    result = seine("crawl", *flags, env={"SEINE_TOKEN": ""})
    assert result.returncode == 2 and words in result.stderr.decode()


def test_a_port_that_is_taken_leaves_no_folder(seine, server, tmp_path):
    site = server()
    result = seine("crawl", site.url(), "--listen", site.port)
    assert result.returncode == 1 and f"cannot listen on {site.host}" in result.stderr.decode()
    assert list(tmp_path.iterdir()) == []


def test_a_bare_port_is_on_one_loopback_address(listening):
    # Had it taken every address, this one would not be free on that port.
    port = free_port()
    with socket.create_server(("127.0.0.2", port)):
        assert listening("--stay", "--listen", port).ask("GET", "/healthz").status == 200


def test_stuck_clients_hold_up_neither_the_crawl_nor_others(listening, simulator, running):
    web = simulator(hosts=4, pages_per_host=100)
    crawl = listening("--stay")
    halves = [b"", b"GET /v1/sta", b"POST /v1/urls HTTP/1.1\r\nContent-Length: 99\r\n\r\n{",
              b"GET / HTTP/1.1\r\n\r\n" * 100]
    for half in halves * 25:
        running(socket.create_connection(("127.0.0.1", crawl.port))).sendall(half)
    crawl.post("/v1/urls", urls=web.seeds)
    crawl.wait_for("idle", fetched=400)
    assert crawl.stop() == 0


def test_the_demo_has_its_dashboard_on(listening, seine):
    crawl = listening("--delay", 0.1, command="demo")
    crawl.wait_for("running", fetched=1)
    assert b"Pages fetched and links skipped" in crawl.ask("GET", "/").body
    assert crawl.stop() == 130
    again = seine("demo", "--dir", crawl.folder)
    assert again.returncode == 2 and b"holds a crawl" in again.stderr


def test_a_full_disk_holds_the_crawl_and_refuses_urls(listening, server):
    site = server()
    crawl = listening(site.url(), "--disk-reserve", "1000T")
    crawl.wait_for("disk_low")
    assert crawl.post("/v1/resume") == {"state": "disk_low"}
    assert crawl.ask("POST", "/v1/urls", json.dumps({"urls": [site.url("/a")]})).status == 507
    assert crawl.stop() == 130 and site.log() == []
