"""`seine serve --grpc-listen`, with Python's gRPC as its client."""

import itertools
import json
import signal
import socket
import subprocess
import time
from collections import Counter
from pathlib import Path

from crawling import Background, succeeded
from urlfrontier import FAIL, OK, SKIPPED, Client, Spout, code_of, discovered, known, tree
from webs import wait_until

A, B = "http://a.test/", "http://b.test/"


def test_a_url_comes_back_as_it_was_sent_with_all_its_metadata(grpc_server):
    _, client = grpc_server()
    odd = "HTTP://User@Bücher.TEST:80/a/../b c?utm_source=x#part"
    metadata = {
        "depth": {"values": ["1"]}, "path": {"values": ["b", "", "a", "b", "é\n"]}, "": {"values": []}}
    acks = list(client.PutURLs([{**discovered(odd, metadata=metadata), "ID": "mine"}, discovered(odd),
                                discovered("ftp://a.test/x"), discovered("urn:isbn:1", key="books"),
                                discovered("no host"), discovered(""), {}, discovered(A + "x" * 70_000),
                                discovered(A, key="k" * 256), discovered(A, crawlID="c" * 81)]))
    assert [ack.status for ack in acks] == [OK, SKIPPED, OK, OK, *[SKIPPED] * 6]
    assert [ack.ID for ack in acks[:2]] == ["mine", odd]
    given = {info.url: info for info in client.GetURLs()}
    assert {url: info.key for url, info in given.items()} == {
        odd: "bücher.test", "ftp://a.test/x": "a.test", "urn:isbn:1": "books"}
    assert {name: {"values": list(item.values)} for name, item in given[odd].metadata.items()} == metadata
    assert given[odd].crawlID == "DEFAULT"


def test_a_known_url_is_completed_or_comes_due_again(grpc_server):
    _, client = grpc_server()
    now = int(time.time())
    items = [discovered(A), discovered(B), known(A + "done"), known(A + "later", now + 1000)]
    assert client.put(*items) == [OK] * 4
    assert client.get() == [A, B] and client.get() == []
    stats = client.GetStats()
    assert (stats.size, stats.inProcess, stats.numberOfQueues) == (3, 2, 2)
    assert dict(stats.counts) == {"completed": 1, "active_queues": 2}

    assert client.put(known(A), known(B, now + 2, metadata={"status": {"values": ["200"]}}),
                      discovered(A + "done")) == [OK, OK, SKIPPED]
    assert client.get() == [] or time.time() >= now + 2
    status = client.GetURLStatus(url=B)
    assert status.known.refetchable_from_date == now + 2 and now <= status.creation_date <= time.time()
    assert status.known.info.metadata["status"].values == ["200"]
    assert client.GetURLStatus(url=A).known.refetchable_from_date == 0
    assert code_of(lambda: client.GetURLStatus(url=A + "other")) == "NOT_FOUND"
    assert wait_until(lambda: client.get(delay_requestable=1)) == [B] and time.time() >= now + 2
    assert wait_until(client.get) == [B]


def test_delays_blocks_limits_and_the_pause_last_across_a_kill(grpc_server):
    service, client = grpc_server()
    client.put(*(discovered(f"http://{key}/{n}") for key in ("delayed", "blocked", "limited", "free")
                 for n in range(3)))
    client.SetDelay(key="delayed", delay_requestable=1000)
    client.BlockQueueUntil(key="blocked", time=int(time.time()) + 1000)
    client.SetCrawlLimit(key="limited", limit=1)
    first = client.get(max_urls_per_queue=1)
    assert first == ["http://delayed/0", "http://free/0", "http://limited/0"]
    client.put(*map(known, first))
    client.SetActive(state=False)
    service.stop(signal.SIGKILL)

    service, client = grpc_server()
    assert not client.GetActive().state and service.stats()["state"] == "paused"
    assert client.put(discovered("http://free/3")) == [OK] and client.get() == []
    client.SetActive(state=True)
    assert client.get(key="blocked") == []
    assert client.get(key="free", max_urls_per_queue=1) == ["http://free/1"]
    assert client.get() == ["http://free/2", "http://free/3"]
    assert sorted(client.ListQueues().values) == ["delayed", "free", "limited"]
    client.SetDelay(key="delayed")
    client.BlockQueueUntil(key="blocked")
    client.SetCrawlLimit(key="limited")
    assert len(client.get()) == 7
    assert code_of(client.BlockQueueUntil) == "INVALID_ARGUMENT"


def test_urls_and_queues_are_listed_counted_and_deleted(grpc_server):
    _, client = grpc_server()
    urls = [f"http://h{n % 120}.test/Page{n}" for n in range(360)]
    assert client.put_batches(urls + urls[:1]) == [OK] * 360 + [SKIPPED]
    client.put(*map(known, urls[::120]))
    pages = [client.ListQueues(start=start, include_inactive=True) for start in (0, 100, 200)]
    assert [(page.start, page.size, page.total) for page in pages] == [(0, 100, 120), (100, 20, 120),
                                                                       (200, 0, 120)]
    assert len({key for page in pages for key in page.values}) == 120
    assert len(client.ListQueues(size=1000).values) == 119
    assert sorted(url for start in range(0, 400, 100) for url in client.listed(start=start)) == sorted(urls)
    assert sorted(client.listed(key="h0.test")) == sorted(urls[::120])
    assert client.listed(filter="page359") == []
    assert client.listed(filter="page359", ignoreCase=True) == urls[-1:]
    assert [client.CountURLs(**asked).value for asked in ({}, {"key": "h1.test"}, {"filter": "Page35"},
                                                          {"crawlID": "other"})] == [360, 3, 11, 0]

    assert client.get(key="h1.test", max_urls_per_queue=1) == urls[1:2]
    assert [client.DeleteQueue(key=key).value
            for key in ("h0.test", "h1.test", "h1.test", "")] == [3, 3, 0, 0]
    assert client.put_batches(urls[:3]) == [OK, OK, SKIPPED]
    assert [client.PurgeURLs(**asked).value for asked in ({"days": 1}, {"key": "h2.test"}, {})] == [0, 3, 353]
    assert client.GetStats().numberOfQueues == 0 and client.put_batches(urls) == [OK] * 360


def test_crawls_are_apart_and_a_deleted_one_can_begin_again(grpc_server):
    service, client = grpc_server("--grpc-crawls", 3)
    ids = ["../up", "DEFAULT", "news é"]
    assert client.put(*(discovered(A, crawlID=name) for name in [*ids, ""])) == [OK, OK, OK, SKIPPED]
    assert client.put(discovered(A, crawlID="fourth")) == [FAIL] and "--grpc-crawls" in service.output()
    assert sorted(path.name for path in (service.folder / "crawls").iterdir()) == [
        "%2E.%2Fup", "DEFAULT", "news%20%C3%A9"]
    assert [info.crawlID for info in client.GetURLs(crawlID="news é")] == ["news é"]
    assert sorted(info.crawlID for info in client.GetURLs(anyCrawlID={})) == ids[:2]
    assert [client.DeleteCrawl(value=name).value for name in ("../up", "../up")] == [1, 0]
    service.stop(signal.SIGKILL)

    service, client = grpc_server()
    assert client.ListCrawls().values == ids[1:] and client.ListNodes().values == [client.address]
    assert client.put(*(discovered(A, crawlID=name) for name in ids)) == [OK, SKIPPED, SKIPPED]
    client.SetLogLevel(package="any", level="ERROR")
    before = service.output()
    assert service.stop() == 0 and service.output() == before


def test_a_filter_that_errs_loses_no_url(grpc_server):
    service, client = grpc_server("--capacity", 100, "--error-rate", 0.3)
    urls = [f"{A}{n}" for n in range(20_000)]
    assert client.put_batches(urls) == [OK] * len(urls)
    service.stop(signal.SIGKILL)
    _, client = grpc_server("--capacity", 100, "--error-rate", 0.3)
    assert client.put_batches(urls) == [SKIPPED] * len(urls) and client.get() == sorted(urls)


def test_stormcrawlers_pattern_loses_nothing_across_kills(grpc_server):
    urls, links_of = tree(3000, 40)
    service, client = grpc_server()
    client.put(discovered(urls[0]))
    client.BlockQueueUntil(key="h7.test", time=int(time.time()) + 1000)
    spout = Spout(links_of)
    spout.connect(client)
    kills = [400, 1200]
    while len(spout.acknowledged) < len(urls):
        if spout.fetch_some():
            spout.read_acks(leave=100)
        else:
            spout.read_acks()
            if client.GetStats().size == client.GetStats(key="h7.test").size:
                assert client.GetStats(key="h7.test").counts["completed"] == 0 or not client.GetStats().size
                client.BlockQueueUntil(key="h7.test")
                client.SetDelay(key="h7.test", delay_requestable=0)
        if kills and len(spout.fetched) > kills[0]:
            del kills[0]
            service.stop(signal.SIGKILL)
            spout.close()
            service, client = grpc_server()
            spout.connect(client)
    spout.read_acks()
    assert not kills and set(spout.fetched) == set(urls)
    assert sum(count - 1 for count in Counter(spout.fetched).values()) <= 400
    stats = client.GetStats()
    assert (stats.size, stats.counts["completed"]) == (0, len(urls))
    # The stream is still open.
    assert service.stop(signal.SIGTERM) == 0
    spout.close()


def test_a_client_that_reads_no_acks_is_held_back_in_flat_memory(grpc_server):
    service, client = grpc_server()
    sent = itertools.count()
    items = ({**discovered(f"{A}{next(sent)}"), "ID": "x" * 100_000} for _ in range(10_000))
    stream = client.PutURLs(items)

    def has_stalled():
        before = client.CountURLs().value
        time.sleep(1)
        return 0 < before == client.CountURLs().value
    wait_until(has_stalled, 60)
    assert next(sent) < 1500
    status = Path(f"/proc/{service.process.pid}/status").read_text()
    assert int(status.split("VmHWM:")[1].split()[0]) < 250_000
    assert {ack.status for ack in itertools.islice(stream, 2000)} == {OK}
    stream.cancel()
    assert code_of(lambda: client.put(discovered(A, key="k" * 5_000_000))) == "RESOURCE_EXHAUSTED"
    assert client.put(discovered(B)) == [OK]


def test_a_message_that_cannot_be_taken_ends_its_stream_with_an_error(grpc_server):
    _, client = grpc_server()
    items = [b"\n\x13\n\x11\n\x0fhttp://a.test/" + last for last in (b"1", b"\xe9", b"3")]
    acks = client.channel.stream_stream("/urlfrontier.URLFrontier/PutURLs")(iter(items), 20)
    assert next(acks) and code_of(lambda: next(acks)) == "INVALID_ARGUMENT"
    acks = client.channel.stream_stream("/urlfrontier.URLFrontier/PutDiscovered")(iter([b"\x12\0" * 10**6]),
                                                                                  20)
    assert code_of(lambda: next(acks)) == "INVALID_ARGUMENT" and "100,000" in acks.details()
    assert client.listed() == [A + "1"]


def test_connections_and_crawls_leave_the_stores_their_files(running, tmp_path):
    def start():
        service = running(Background(tmp_path, "serve", "--dir", "crawl", "--grpc-listen", 0,
                                     launcher=["prlimit", "--nofile=400"]))
        wait_until(lambda: "gRPC interface" in service.output() or service.has_ended())
        return service, running(Client(service))
    service, client = start()
    assert client.put(discovered(A, crawlID="first")) == [OK]
    idle = [socket.create_connection(("127.0.0.1", int(client.address.split(":")[1]))) for _ in range(450)]
    assert client.put(*(discovered(A, crawlID=str(n)) for n in range(40))).count(OK) == 4
    for connection in idle:
        connection.close()
    wait_until(lambda: code_of(running(Client(service)).GetStats) == "OK")
    service.process.kill()
    service.wait()
    assert len(start()[1].ListCrawls().values) == 5


def test_the_token_covers_grpc_but_for_the_networks_that_are_allowed(grpc_server, running, seine):
    service, client = grpc_server("--token", "sesame", token="sesame")
    assert client.put(discovered(A)) == [OK]
    for token in (None, "wrong"):
        stranger = running(Client(service, token))
        calls = [stranger.get, stranger.listed, stranger.DeleteCrawl, lambda: stranger.put(discovered(B))]
        assert {code_of(call) for call in calls} == {"UNAUTHENTICATED"}
    assert client.listed() == [A]
    for network, code in (("192.0.2.0/24", "UNAUTHENTICATED"), ("192.0.2.0/24,127.0.0.0/8", "OK")):
        service.stop()
        service, _ = grpc_server("--token", "sesame", "--grpc-allow", network, token="sesame")
        assert code_of(running(Client(service)).GetStats) == code
    refused = seine("serve", "--dir", "other", "--grpc-listen", "0.0.0.0:0")
    assert refused.returncode == 2 and b"--grpc-allow" in refused.stderr


def test_a_port_that_is_taken_leaves_no_directory(seine, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = seine("serve", "--dir", "crawl", "--grpc-listen", taken.getsockname()[1])
    assert result.returncode == 1 and b"cannot listen" in result.stderr and not (tmp_path / "crawl").exists()


def test_the_commands_the_api_and_the_metrics_show_a_chosen_crawl(grpc_server, seine):
    service, client = grpc_server()
    client.put(discovered(A), discovered(A), known(A + "é"), discovered("\x1b[2J", key="<b>"))
    assert json.loads(succeeded(seine("stats", "crawl", "--json")))["urls"]["queued"] == 2
    client.put(discovered(B, crawlID="news"))
    assert "--crawl: DEFAULT, news" in succeeded(seine("stats", "crawl"))
    assert json.loads(succeeded(seine("stats", "crawl", "--json", "--crawl", "news")))["urls"]["queued"] == 1
    assert "It has: DEFAULT, news" in seine("stats", "crawl", "--crawl", "News").stderr.decode()
    for url, words in ((A, "Queued"), (A + "é", "Completed"), (B, "Unknown"), ("\x1b[2J", "queue <b>")):
        said = succeeded(seine("explain", "crawl", url, "--crawl", "DEFAULT"))
        assert words in said and "\x1b" not in said

    assert service.get("/v1/crawls") == {"crawls": ["DEFAULT", "news"]}
    assert service.get("/v1/stats?crawl=DEFAULT")["links"]["skipped"]["seen"] == 1
    assert [row["host"] for row in service.get("/v1/hosts?crawl=news")["hosts"]] == ["b.test"]
    assert service.get(f"/v1/explain?crawl=news&url={B}")["queue"] == "b.test"
    assert service.ask("GET", "/v1/stats?crawl=other").status == 404
    assert service.metrics()['seine_urls_queued{crawl="DEFAULT"}'] == 2
    check = subprocess.run(["promtool", "check", "metrics"], input=service.ask("GET", "/metrics").body,
                           capture_output=True)
    assert check.returncode == 0, check.stderr

    assert service.stop() == 0
    for command in (["export"], ["forget", "--failed"], ["crawl", A, "--dir"]):
        assert b"URLFrontier" in seine(*command, "crawl/crawls/news").stderr
    for command in (["export", "crawl"], ["forget", "crawl", A], ["steer", "crawl", "pause", "a.test"]):
        assert b"only URLFrontier crawls" in seine(*command).stderr
