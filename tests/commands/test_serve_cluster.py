"""`seine serve --cluster`: any server answers for all, and losing one loses nothing."""

import signal
import time

import grpc
import pytest
from listening import Listening
from urlfrontier import OK, SKIPPED, Client, Spout, code_of, discovered, known, tree
from webs import wait_until


@pytest.fixture
def servers(redis_server, running, tmp_path):
    """servers(3) starts so many more of one cluster."""
    redis = redis_server()
    started = []

    def start(count):
        for _ in range(count):
            folder = tmp_path / f"server{len(started)}"
            folder.mkdir()
            started.append(
                running(
                    Listening(folder, "--cluster", redis.url, "--name", "test", "--partitions", 8,
                              "--node-timeout", 3, "--grpc-listen", 0, command="serve")))
        return started[-count:]
    yield start
    for service in started:
        print(service.output())


def wait_until_shared(service, count, query=""):
    def is_shared():
        nodes = service.get("/v1/stats" + query)["cluster"]["nodes"]
        return len(nodes) == count and all(node["partitions"] for node in nodes)
    wait_until(is_shared, 30)


def test_workers_can_ask_any_server_and_go_on_when_one_is_killed(servers):
    urls, links_of = tree(600, 30)
    alive = servers(3)
    wait_until_shared(alive[0], 3)
    offered = [service.post("/v1/urls", urls=urls[:30])["results"] for service in alive]
    assert offered == [["accepted"] * 30, ["seen"] * 30, ["seen"] * 30]
    completed = set()
    while not (given := alive[0].post("/v1/lease", max=20))["finished"]:
        assert not completed & {item["url"] for item in given["urls"]}
        if len(completed) > 200 and len(alive) == 3:
            alive.pop().stop(signal.SIGKILL)
        results = [{"lease": item["lease"], "status": 200, "links": links_of(item["url"])}
                   for item in given["urls"]]
        extended = alive[-1].post("/v1/extend", leases=[item["lease"] for item in results])["results"]
        receipts = alive[1].post("/v1/complete", results=results)["results"]
        assert len(alive) == 2 or {*extended, *receipts} <= {"extended", "completed"}
        completed |= {item["url"] for item, receipt in zip(given["urls"], receipts) if receipt == "completed"}
        time.sleep(min(given["wait"], 0.1))
        alive.reverse()
    assert completed == set(urls) and len(alive) == 2
    wait_until(lambda: alive[0].stats()["urls"]["fetched"] == len(urls))


def test_a_pause_and_steering_reach_every_server(servers):
    first, second = servers(2)
    wait_until_shared(first, 2)
    urls = [f"http://h{n}.test/{path}" for n in range(12) for path in ("cart", "page")]
    first.post("/v1/urls", urls=urls)
    second.post("/v1/pause")
    assert first.stats()["state"] == "paused" and first.post("/v1/lease")["urls"] == []
    for n in range(6):
        second.post("/v1/hosts/pause", host=f"h{n}.test")
    first.post("/v1/excludes/add", pattern="cart")
    assert second.get("/v1/excludes") == {"excludes": ["cart"]}
    first.post("/v1/resume")
    assert first.stop() == 0
    wait_until(lambda: second.stats()["cluster"]["nodes"][0]["partitions"] == 8)
    leased = []
    wait_until(lambda: leased.extend(item["url"] for item in second.post("/v1/lease", max=100)["urls"])
               or len(leased) >= 6)
    assert sorted(leased) == sorted(urls[13::2])


def test_stormcrawlers_pattern_goes_on_when_a_server_is_killed(servers, running):
    urls, links_of = tree(1500, 40)
    alive = servers(3)
    clients = [running(Client(service)) for service in alive]
    assert clients[0].put(discovered(urls[0])) == [OK] and clients[1].put(discovered(urls[0])) == [SKIPPED]
    assert clients[2].ListCrawls().values == ["DEFAULT"]
    wait_until(lambda: clients[2].ListNodes().values == sorted(client.address for client in clients))
    wait_until_shared(alive[0], 3, "?crawl=DEFAULT")
    spout = Spout(links_of)
    spout.connect(clients[2])
    while len(spout.acknowledged) < len(urls):
        if len(spout.fetched) > 400 and len(alive) == 3:
            alive.pop().stop(signal.SIGKILL)
            with pytest.raises(grpc.RpcError):
                spout.fetch_some()
            spout.close()
            spout.connect(clients[0])
        spout.read_acks(leave=100 if spout.fetch_some() else 0)
    spout.close()
    assert set(spout.fetched) == set(urls)
    stats = clients[1].GetStats()
    assert (stats.size, stats.counts["completed"], stats.numberOfQueues) == (0, len(urls), 40)
    assert sorted(clients[1].listed(size=2000)) == sorted(urls)


def test_each_call_answers_for_the_whole_cluster(servers, running):
    services = servers(2)
    one, other = (running(Client(service)) for service in services)
    urls = [f"http://h{n % 20}.test/{n}" for n in range(100)]
    assert one.put_batches(urls) == [OK] * 100
    wait_until_shared(services[0], 2, "?crawl=DEFAULT")
    wait_until(lambda: 0 < one.CountURLs(local=True).value == 100 - other.CountURLs(local=True).value < 100)
    assert len(other.ListQueues().values) == 20
    assert other.GetURLStatus(url=urls[7]).known.info.key == "h7.test"
    other.SetActive(state=False)
    assert not one.GetActive(local=True).state and one.get() == []
    other.SetActive(state=True)
    for n in range(10):
        other.BlockQueueUntil(key=f"h{n}.test", time=2**40)
    assert other.put(*map(known, urls[10:20])) == [OK] * 10
    assert len(one.get(max_urls_per_queue=2, max_queues=7)) == 14
    assert [other.DeleteQueue(key=f"h{n}.test").value for n in range(8, 12)] == [5] * 4
    assert code_of(lambda: one.DeleteCrawl(local=True)) == "INVALID_ARGUMENT"
    assert one.DeleteCrawl().value == 80 and other.ListCrawls().values == []
    assert other.put_batches(urls) == [OK] * 100 and one.get() == sorted(urls)
    assert [service.stop() for service in services] == [0, 0]


def test_a_server_that_joins_keeps_the_leases_and_the_pause(servers, running):
    [first] = servers(1)
    one = running(Client(first))
    urls = [f"http://h{n}.test/" for n in range(40)]
    assert one.put(*(discovered(url, key="key of " + url) for url in urls)) == [OK] * 40
    assert len(one.get(max_queues=30, delay_requestable=1000)) == 30
    one.SetActive(state=False)
    [second] = servers(1)
    other = running(Client(second))
    wait_until_shared(second, 2, "?crawl=DEFAULT")
    assert other.GetStats().inProcess == 30 and other.get() == []
    one.SetActive(state=True, local=True)
    assert other.get() == []
    other.SetActive(state=True)
    assert len(other.get()) == 10
    assert other.put(*map(known, urls)) == [OK] * 40
    stats = one.GetStats()
    assert (stats.size, stats.counts["completed"], stats.numberOfQueues) == (0, 40, 40)
    one.DeleteCrawl()
    wait_until(lambda: not any((service.folder / "crawls/DEFAULT").exists() for service in (first, second)))
    assert other.put_batches(urls) == [OK] * 40 and len(one.ListQueues().values) == 40
