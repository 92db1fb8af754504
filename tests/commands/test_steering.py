"""Changing a running crawl through the API and `seine steer`, and the order of its URLs."""

import json
import signal
import time

import pytest
from crawling import CRAWL, succeeded, totals
from webs import Reply, page, wait_until

PAGES = [f"/{n}" for n in range(6)]


@pytest.fixture
def steer(seine):
    return lambda *args: succeeded(seine("steer", "crawl", *args))


def host_row(crawl, site):
    return crawl.get("/v1/hosts?search=" + site.host)["hosts"][0]


def test_a_delay_and_a_pause_hold_at_once_and_after_a_kill(listening, server, steer):
    slow, paused = (server({"/": page(*PAGES)}, default="a") for _ in range(2))
    crawl = listening(slow.url(), paused.url(), "--delay", 1000)
    wait_until(lambda: slow.log() and paused.log())
    assert steer("pause", paused.url("/any")) == f"Paused {paused.host}.\n"
    for site in (slow, paused):
        steer("delay", site.host, 0)
    wait_until(lambda: len(slow.targets()) == 7)
    crawl.post("/v1/hosts/delay", host=slow.host, seconds=500)
    crawl.stop(signal.SIGKILL)

    crawl = listening("--stay", slow.url("/more"))
    rows = [host_row(crawl, site) for site in (slow, paused)]
    assert [(row["delay"], row["own_delay"], row["paused"]) for row in rows] == [(500, True, False),
                                                                                 (0, True, True)]
    assert "paused" in crawl.get("/v1/explain?url=" + paused.url())["text"]
    assert len(slow.targets()) == 7 and paused.targets() == []
    wait_until(lambda: "waits for 1 paused host" in crawl.output())
    steer("delay", slow.host, "default")
    crawl.post("/v1/hosts/resume", host=paused.host)
    crawl.wait_for("idle", 15)


def test_a_dropped_queue_is_counted_and_can_be_forgotten(listening, server, seine, steer):
    site = server({"/": lambda _: crawl.post("/v1/hosts/pause", host=site.host) and page(*PAGES)},
                  default="a")
    crawl = listening("--stay")
    crawl.post("/v1/urls", urls=[site.url()])
    wait_until(lambda: crawl.stats()["urls"]["queued"] == 6)
    assert steer("drop", site.host) == f"Dropped 6 queued URLs of {site.host}.\n"
    crawl.stop(signal.SIGKILL)
    assert totals(seine)["urls"]["dropped"]["removed"] == 6
    assert "queue was dropped" in succeeded(seine("explain", "crawl", site.url("/0")))

    assert "when the next run starts" in steer("resume", site.host)
    succeeded(seine("forget", "crawl", site.url("/0")))
    succeeded(seine(*CRAWL))
    assert site.targets() == ["/", "/0"] and totals(seine)["urls"]["dropped"]["removed"] == 5


def test_a_host_that_was_given_up_is_retried(listening, server, steer):
    site = server(default="a")
    site.stop()
    crawl = listening("--stay", *map(site.url, PAGES))
    wait_until(lambda: crawl.stats()["state"] == "idle" and crawl.stats()["urls"]["queued"] == 0)
    site.start()
    assert steer("retry", site.host) == f"Queued 6 failed URLs of {site.host} again.\n"
    crawl.wait_for("idle", 6)


def test_an_exclude_ends_a_trap_and_its_removal_finds_the_skipped_links(listening, server, seine, steer):
    site = server({"/": page("/day/0", "/shop/1"), "/shop/1": "a"},
                  default=lambda request: Reply(page(f"/day/{len(site.log())}").body + str(len(site.log())),
                                                404 if request.target == "/robots.txt" else 200, delay=0.05))
    crawl = listening("--stay", site.url(), "--exclude", "shop")
    wait_until(lambda: len(site.targets()) > 3)
    steer("exclude", "/day/")
    crawl.wait_for("idle")
    assert steer("excludes") == "shop\n/day/\n"
    trapped = len(site.targets())
    crawl.post("/v1/excludes/remove", pattern="shop")
    wait_until(lambda: "/shop/1" in site.targets())
    crawl.wait_for("idle", trapped + 1)
    crawl.stop(signal.SIGKILL)
    result = seine(*CRAWL, site.url("/day/x"), "--exclude", "shop")
    assert b"--exclude shop was removed" in result.stderr and len(site.targets()) == trapped + 1
    totals(seine)


def test_excludes_that_are_removed_during_a_rescan_are_not_missed(listening, server):
    marks = "abcdef"
    site = server({"/": page(*(f"/only-{mark}" for mark in marks), *(f"/{n}" for n in range(60)))},
                  default=lambda request: request.target + page("/").body * 20_000)
    crawl = listening("--stay", site.url(), *(f"--exclude=only-{mark}" for mark in marks))
    crawl.wait_for("idle", 61)
    for mark in marks:
        crawl.post("/v1/excludes/remove", pattern="only-" + mark)
        time.sleep(0.1)
    crawl.wait_for("idle", 61 + len(marks))


def test_the_blocklist_is_read_again_and_a_missing_one_leaves_the_old(listening, server, seine, steer,
                                                                      tmp_path):
    site = server({"/": page("/a")}, default="a")
    blocklist = tmp_path / "blocked.txt"
    blocklist.write_text(site.url("/a") + "\n")
    crawl = listening("--stay", site.url(), "--blocklist", blocklist)
    crawl.wait_for("idle", 1)
    blocklist.write_text(f"{site.url('/b')}\nads.test\n")
    assert steer("reload-blocklist") == "The blocklist now has 2 entries.\n"
    crawl.wait_for("idle", 2)
    blocklist.unlink()
    assert b"earlier blocklist stays" in seine("steer", "crawl", "reload-blocklist").stderr
    assert crawl.post("/v1/urls", urls=[site.url("/b")])["results"] == ["blocklisted"]
    assert site.targets() == ["/", "/a"]


def test_wrong_requests_change_nothing(listening, seine):
    service = listening(command="serve")
    service.post("/v1/urls", urls=["http://a.test/"])
    for path, body, status in [("hosts/pause", {}, 400), ("hosts/pause", {"host": "b.test"}, 404),
                               ("hosts/pause", {"host": 1}, 400),
                               ("hosts/drop", {"host": "a.test", "all": 1}, 400),
                               ("hosts/delay", {"host": "a.test", "seconds": -1}, 400),
                               ("hosts/delay", {"host": "a.test", "seconds": 1e6}, 400),
                               ("excludes/add", {"pattern": "("}, 400),
                               ("excludes/add", {"pattern": ""}, 400),
                               ("excludes/add", {"pattern": "a" * 9000}, 400),
                               ("excludes/remove", {"pattern": "a"}, 400), ("blocklist/reload", {}, 400)]:
        assert service.ask("POST", "/v1/" + path, json.dumps(body)).status == status, (path, body)
    for running in (True, False):
        for args, words in [(["slow", "a.test"], "not an action"), (["delay", "a.test"], "HOST SECONDS"),
                            (["delay", "a.test", "soon"], "soon"),
                            (["pause", "www.a.test"], "no host www.a.test"), (["exclude", "("], "(")]:
            result = seine("steer", "crawl", *args)
            assert result.returncode == 2 and words in result.stderr.decode(), (running, args)
        if running:
            assert len(service.post("/v1/lease")["urls"]) == 1 and service.stop() == 0


@pytest.mark.parametrize("config", ['host-delay = ["127.0.0.2=1000"]', '[host-delay]\n"127.0.0.2" = 1000',
                                    'host_delay = { 127.0.0.2 = "1000s" }'])
def test_the_config_file_gives_one_host_another_delay(listening, server, tmp_path, config):
    usual, slow = (server(default="a", address=f"127.0.0.{n}") for n in (1, 2))
    (tmp_path / "seine.toml").write_text(config)
    crawl = listening(usual.url(), slow.url(), "--config", "seine.toml")
    wait_until(usual.targets)
    assert [host_row(crawl, site)["delay"] for site in (usual, slow)] == [0, 1000] and slow.targets() == []


@pytest.mark.parametrize("flags, fetched", [
    ([], "/ /0 /1 /2"), (["--order", "importance"], "/ /0 /1 /popular"),
    (["--weight", "/[0-4]$=-1", "--weight", "/0$=+5"], "/ /0 /5 /popular")])
def test_the_order_decides_what_a_budget_gets(server, seine, flags, fetched):
    site = server({"/": page(*PAGES), "/popular": "a"}, default=page("/popular"))
    succeeded(seine(*CRAWL, site.url(), "--max-pages", 4, "--delay", 0.3, *flags))
    assert site.targets() == fetched.split()
