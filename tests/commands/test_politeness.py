"""Politeness as a server sees it. A slow machine can only lengthen the pauses, so each is a lower bound."""

import itertools
import threading
import time
from email.utils import formatdate

import pytest

from crawling import CRAWL, Background, totals, logged, succeeded
from webs import Reply, page, text, wait_until

# The crawler's clock and the server's are read a moment apart.
SLACK = 0.005


def pauses(site):
    """From each reply to the next request."""
    return [after.arrived - before.replied + SLACK for before, after in itertools.pairwise(site.log())]


def most_at_once(*sites):
    steps = [step for site in sites for request in site.log()
             for step in [(request.arrived, +1), (request.replied, -1)]]
    return max(itertools.accumulate(change for _, change in sorted(steps)))


def fan(count):
    return {"/": page(*(f"/{i}" for i in range(count)))}


def test_a_second_between_requests_by_default(seine, server):
    site = server({"/": "hello"})
    succeeded(seine("crawl", site.url()))
    assert len(site.log()) == 2 and min(pauses(site)) >= 1
    assert site.log()[0].headers["user-agent"].startswith("seine/")


def test_crawl_delay_up_to_its_cap(seine, server):
    modest, greedy = (server({**fan(2), "/robots.txt": text(f"User-agent: seine\nCrawl-delay: {seconds}")})
                      for seconds in (0.2, 86400))
    succeeded(seine(*CRAWL, modest.url(), greedy.url(), "--max-crawl-delay", 0.3, "--per-host", 4))
    assert min(pauses(modest)) >= 0.2 and min(pauses(greedy)) >= 0.3
    assert totals(seine)["urls"]["fetched"] == 6


def test_the_delay_follows_a_slow_host(seine, server):
    site = server(default=Reply(status=404, delay=0.15))
    succeeded(seine(*CRAWL, site.url("/a"), site.url("/b"), "--delay", 0.01))
    assert pauses(site)[-1] >= 0.25


def test_limits_per_host_and_per_address_hold_at_once(seine, server):
    slow = Reply(delay=0.1)
    neighbours = [server(fan(9), default=slow) for _ in range(3)]
    apart = server(fan(9), default=slow, address="127.0.0.2")
    succeeded(seine(*CRAWL, *(site.url() for site in [*neighbours, apart]), "--per-host", 3, "--per-ip", 5))
    assert most_at_once(apart) == 3
    assert max(map(most_at_once, neighbours)) <= 3
    assert most_at_once(*neighbours) == 5


@pytest.mark.parametrize("value", [lambda: 2, lambda: formatdate(time.time() + 3, usegmt=True)],
                         ids=["seconds", "date"])
def test_retry_after_holds_the_whole_host(seine, server, value):
    site = server({**fan(3), "/0": [lambda _: Reply(status=429, headers={"Retry-After": value()}), "fine"]})
    succeeded(seine(*CRAWL, site.url()))
    assert site.log()[2].status == 429 and pauses(site)[2] >= 2
    assert sorted(site.targets()) == ["/", "/0", "/0", "/1", "/2"]


def test_a_hanging_host_holds_up_no_other(seine, server, tmp_path):
    released = threading.Event()
    hanging = server(fan(20), default=lambda request: request.target == "/robots.txt" and Reply(status=404)
                     or released.wait(60) and Reply())
    quick = server(fan(50), address="127.0.0.2")
    with Background(tmp_path, *CRAWL, hanging.url(), quick.url(), "--connections", 2) as crawl:
        wait_until(lambda: len(quick.targets()) == 51)
        released.set()
        assert crawl.wait() == 0


def test_failing_hosts_are_told_of(seine, server):
    site = server(fan(3))
    broken = server({"/robots.txt": Reply(status=500)})
    summary = succeeded(seine(*CRAWL, broken.url(), site.url(), "--max-host-pages", 1))
    assert "1 not fetched because robots.txt was unavailable" in summary and "disallowed" not in summary
    site.stop()
    log = seine(*CRAWL, "--retry-wait", 0.001, "--unset", "max-host-pages").stderr.decode()
    assert f"{site.host} keeps failing (connection failed). Retry" in log
    assert "Giving it up" in log
    assert totals(seine)["urls"]["failed"] == 3


def test_a_host_is_not_hurried_by_a_kill(seine, server, tmp_path):
    site = server(fan(3))
    command = [*CRAWL, site.url(), "--delay", 0.5]
    for requests in (2, 3, 4):
        with Background(tmp_path, *command):
            wait_until(lambda: len(site.log()) >= requests and site.log()[-1].replied)
    succeeded(seine(*command))
    assert min(pauses(site)) >= 0.5


def test_holds_and_retry_counts_survive_a_kill(seine, server, tmp_path):
    site = server({"/": [Reply(status=503, headers={"Retry-After": 2}), Reply(status=500)]})
    command = [*CRAWL, site.url(), "--retries", 2]
    with Background(tmp_path, *command):
        wait_until(lambda: site.targets() and totals(seine)["urls"]["in_flight"] == 0 and logged(tmp_path))
    succeeded(seine(*command))
    assert [request.status for request in site.log()] == [404, 503, 500, 500]
    assert pauses(site)[1] >= 2
    assert [line.get("attempt", 1) for line in logged(tmp_path)] == [1, 2, 3]
