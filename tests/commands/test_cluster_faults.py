"""Three nodes crawl 50 hosts while nodes and Redis come and go. The web server's log is the judge."""

import signal
import time

import pytest

from nodes import DELAY, PAGES, TIMEOUT, Nodes, assert_whole, wait_for_share
from redises import RedisCluster
from webs import wait_until

LINKS = 20


@pytest.fixture
def web(simulator, request):
    return simulator(
        hosts=50,
        pages_per_host=getattr(request, "param", PAGES) // 50,
        page_bytes=1000,
        links_per_page=LINKS,
        latency="5ms",
    )


@pytest.fixture
def crawl_on(running, tmp_path, web):
    # The filter grows, and is too good to lose a page by chance.
    return lambda server: running(
        Nodes(
            tmp_path,
            server,
            "--seeds",
            web.seed_file,
            "--delay",
            DELAY,
            "--capacity",
            1000,
            "--error-rate",
            1e-10,
            "--audit",
            1 / 8,
        )
    )


def wait_until_said(node, words):
    wait_until(lambda: words in node.output(), 30)


def wait_for_more(web, requests):
    target = web.request_count() + requests
    wait_until(lambda: web.request_count() >= target, 60)


def test_undisturbed_no_page_is_fetched_twice(web, crawl_on, redis_server):
    server = redis_server()
    nodes = crawl_on(server)
    assert assert_whole(nodes, web, nodes.start_evenly()) == 0
    assert all(len(log) > PAGES / 50 for log in nodes.logged()), "a node did no work"
    assert sum(map(len, nodes.logged())) == PAGES

    totals = nodes.stats(number=2)
    assert totals["links"]["offered"] - PAGES * LINKS in (
        50,
        100,
        150,
    ), "each link counts once, and each node's seeds"
    assert totals["cluster"] == {
        "partitions": 64,
        "partitions_without_owner": 64,
        "unread_batches": 0,
        "nodes": [],
    }
    assert server.cli("keys", "*:outbox") == ""


def test_a_node_killed_for_good(web, crawl_on, redis_server):
    nodes = crawl_on(redis_server())
    *survivors, victim = nodes.start_evenly()
    wait_for_share(web, 0.4)
    victim.process.kill()
    assert assert_whole(nodes, web, survivors) <= 2000


def test_a_node_frozen_past_its_lease_and_then_woken(web, crawl_on, redis_server):
    nodes = crawl_on(redis_server())
    all_three = nodes.start_evenly()
    wait_for_share(web, 0.3)
    all_three[2].process.send_signal(signal.SIGSTOP)
    nodes.wait_until_even(2)
    all_three[2].process.send_signal(signal.SIGCONT)
    assert assert_whole(nodes, web, all_three) <= 2000
    assert "has lost its lease" in all_three[2].output()


def test_a_node_joining_late_and_another_leaving(web, crawl_on, redis_server):
    nodes = crawl_on(redis_server())
    first, second = nodes.start_evenly(2)
    wait_for_share(web, 0.2)
    late = nodes.start()
    nodes.wait_until_even(3)
    wait_for_share(web, 0.6)
    second.process.send_signal(signal.SIGINT)
    assert second.wait() == 130
    assert assert_whole(nodes, web, [first, late]) == 0
    assert nodes.logged()[2], "the late node did no work"


def test_redis_restarted_with_all_its_data(web, crawl_on, redis_server):
    server = redis_server()
    nodes = crawl_on(server)
    all_three = nodes.start_evenly()
    wait_for_share(web, 0.3)
    server.shut_down()
    for node in all_three:
        wait_until_said(node, "Pausing")
    time.sleep(0.2)
    before = web.request_count()
    time.sleep(TIMEOUT)  # so that every lease runs out
    assert web.request_count() == before
    server.start()
    assert assert_whole(nodes, web, all_three) <= 2000
    assert all("Redis is back" in node.output() for node in all_three)


def test_redis_restarted_from_an_old_snapshot(web, crawl_on, redis_server):
    server = redis_server(appendonly="no")
    nodes = crawl_on(server)
    all_three = nodes.start_evenly()
    wait_for_share(web, 0.3)
    assert server.cli("save") == "OK"
    wait_for_share(web, 0.6)
    server.kill()
    server.start()
    # Filters that kept the lost commits' URLs would now skip them.
    assert assert_whole(nodes, web, all_three) >= PAGES * 0.1
    assert all(
        "appendonly off" in node.output() and "lost the last commits" in node.output() for node in all_three
    )


def test_redis_full(web, crawl_on, redis_server):
    server = redis_server()
    nodes = crawl_on(server)
    all_three = nodes.start_evenly()
    wait_for_share(web, 0.3)
    server.cli("config", "set", "maxmemory", 1)
    for node in all_three:
        wait_until_said(node, "is full. Pausing")
    server.cli("config", "set", "maxmemory", 0)
    assert assert_whole(nodes, web, all_three) <= 2000


# Long enough to be under way at both.
@pytest.mark.parametrize("web", [max(PAGES, 10_000)], indirect=True)
def test_a_redis_cluster_through_a_failover_and_a_resharding(web, crawl_on, running, tmp_path_factory):
    cluster = running(RedisCluster(tmp_path_factory.mktemp("redis")))
    nodes = crawl_on(cluster)
    all_three = nodes.start_evenly()
    wait_for_share(web, 0.1)

    # The replica is cut off first, so the failover is sure to lose commits, and links that were delivered.
    first, source, doomed = cluster.masters()
    replica = cluster.replica_of(doomed)
    doomed.cli("acl", "setuser", "default", "-psync", "-sync")
    doomed.cli("client", "kill", "type", "replica")
    wait_for_more(web, 1000)
    doomed.kill()
    wait_until(lambda: replica.info()["role"] == "master", 60)
    wait_for_more(web, 1000)

    assert cluster.move_keys(source, first) > 0
    errors = set(source.info())
    assert "errorstat_MOVED" in errors and {"errorstat_ASK", "errorstat_TRYAGAIN"} & errors
    assert assert_whole(nodes, web, all_three) > 0
    assert any("lost the last commits" in node.output() for node in all_three)
