"""Several spiders with one filter in `seine serve`."""

import contextlib
import itertools
import logging
import os
import re
import shlex
import signal
import sqlite3
import subprocess
import sys
import threading

import pytest

from python_package import blocks
from spiders import AFTER_A_CHECKPOINT, fingerprints, kill_at, tree
from webs import BUILD, free_port, page, wait_until


class Service(contextlib.AbstractContextManager):
    """`seine serve`, which comes back on the same port after kill() and start()."""

    def __init__(self, folder, *flags):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/site"
        self._command = [BUILD / "seine", "serve", "--dir", folder / "filters", "--redis-listen", self.port,
                         *flags]
        self._log = folder / "serve.log"
        self.start()

    def start(self):
        with self._log.open("w") as log:
            self.process = subprocess.Popen(list(map(str, self._command)), stderr=log)
        wait_until(lambda: "The filters are at" in self._log.read_text())

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __exit__(self, *_):
        self.kill()


@pytest.fixture
def service(running, tmp_path, monkeypatch, caplog):
    monkeypatch.delenv("SEINE_TOKEN", raising=False)
    caplog.set_level(logging.INFO)
    return lambda *flags: running(Service(tmp_path, *flags))


@pytest.fixture
def sharing(dupe_filter):
    """sharing(url) makes a filter in this process."""
    made = []

    def make(url, **settings):
        made.append(dupe_filter(**{"JOBDIR": None, "SEINE_SHARED_FILTER": url, **settings}))
        return made[-1]
    yield make
    for each in made:
        each.close("finished")


def offer_until_back(seen, caplog):
    """Returns the new requests that it offered."""
    offered = []

    def back():
        offered.append(b"new %d" % len(offered))
        assert not seen.request_seen(offered[-1])
        return "is back\n" in caplog.text
    wait_until(back)
    return offered


def test_spiders_at_once_make_each_request_once_between_them(service, spider, server):
    site, shared = server(tree(300)), service()
    together, turns = threading.Barrier(3), itertools.count(4)
    # Each spider is sent into a part of its own, from which links lead up to the others'.
    site.routes["/"] = lambda _: [together.wait(60), page(f"/{next(turns)}")][1]
    started = [spider(site, SEINE_SHARED_FILTER=shared.url) for _ in range(3)]
    accepted = [each.finish().stats["seine/accepted"] for each in started]
    assert sorted(site.targets()) == sorted([*site.routes, "/", "/"])
    assert sum(accepted) == 300 and min(accepted) > 0


def test_a_spider_starts_though_another_takes_its_new_journal_first(dupe_filter, monkeypatch, tmp_path):
    from seine._journal import claim_spare_journal

    connect, others = sqlite3.connect, []

    def connect_after_another_spider(path, **options):
        monkeypatch.setattr(sqlite3, "connect", connect)
        others.append(claim_spare_journal(tmp_path))
        return connect(path, **options)
    monkeypatch.setattr(sqlite3, "connect", connect_after_another_spider)
    with contextlib.closing(claim_spare_journal(tmp_path)) as ours, contextlib.closing(others[0]) as theirs:
        assert sorted([ours.path, theirs.path]) == sorted(tmp_path.glob("*.journal"))


def test_a_crawl_whose_server_is_killed_gets_every_page_and_says_so(service, spider, server):
    site, shared = server(tree(100)), service()
    reply = site.routes["/6"]
    site.routes["/6"] = lambda _: shared.kill() or reply
    done = spider(site, SEINE_SHARED_FILTER=shared.url).finish()
    assert sorted(site.targets()) == sorted(site.routes)
    away = done.stats["seine/accepted_while_away"]
    assert len(re.findall(f"WARNING: Going on alone.* {shared.url}", done.log)) == 1
    assert away > 20 and f"WARNING: Other spiders may repeat {away} requests" in done.log


@pytest.mark.parametrize("settings, after", [
    ({"JOBDIR": "job"}, 0), ({}, 0), ({"JOBDIR": "job", "LAMBDA_FOR": r"/\d\d$"}, AFTER_A_CHECKPOINT),
], ids=["a job", "no job", "not picklable"])
def test_what_a_killed_spider_had_marked_is_made_by_its_next_run(service, spider, server, settings, after):
    site = server(tree(60))
    settings = {"SEINE_SHARED_FILTER": service().url, "CONCURRENT_REQUESTS": 1, **settings}
    kill_at(site, "/14", lambda: spider(site, **settings), after)
    assert len(site.targets()) < len(site.routes)
    spider(site, **settings).finish()
    assert set(site.targets()) == set(site.routes)


def test_a_spider_that_stops_without_a_jobdir_leaves_its_queue_to_the_next(service, spider, server):
    site, url = server(tree(60)), service().url
    spider(site, SEINE_SHARED_FILTER=url, CLOSESPIDER_PAGECOUNT=10, CONCURRENT_REQUESTS=1).finish()
    assert len(site.targets()) < len(site.routes)
    spider(site, SEINE_SHARED_FILTER=url).finish()
    assert sorted(site.targets()) == sorted([*site.routes, "/"])


def test_a_spider_does_not_start_without_its_server(service, spider, server):
    site, shared = server(tree(3)), service()
    shared.kill()
    refused = spider(site, SEINE_SHARED_FILTER=shared.url).wait()
    assert re.search(f"cannot use the shared filter {shared.url}: .*refused", refused.log)
    assert site.targets() == []


def test_the_manuals_commands(package, running, server, tmp_path, monkeypatch):
    monkeypatch.delenv("SEINE_TOKEN", raising=False)
    site, shared = server(tree(20)), running(Service(tmp_path))
    serve, crawl = blocks("sh", "scrapy.md")[1].replace("6379", str(shared.port)).splitlines()
    assert serve == f"seine serve --dir filters --redis-listen {shared.port} &"
    source = blocks("python", "scrapy.md")[0]
    (tmp_path / "site_spider.py").write_text(source.replace("127.0.0.1:8000", site.host))
    for job in ("job1", "job2"):
        command = [sys.executable, "-m", *shlex.split(crawl.replace("job1", job)),
                   "-sTELNETCONSOLE_ENABLED=0"]
        subprocess.run(command, cwd=tmp_path, env=package.env(), capture_output=True, timeout=60, check=True)
    assert sorted(site.targets()) == sorted([*site.routes, "/"])


def test_a_server_that_comes_back_is_told_what_it_missed(service, sharing, caplog):
    shared = service()
    seen = sharing(shared.url)
    before, during = fingerprints(25_000)[:10], fingerprints(25_000)[10:]
    assert not any(map(seen.request_seen, before))
    shared.kill()
    assert not any(map(seen.request_seen, during)) and all(map(seen.request_seen, before + during))
    shared.start()
    later = offer_until_back(seen, caplog)
    assert seen.stats["seine/accepted_while_away"] == len(during) + len(later) - 1
    assert all(map(sharing(shared.url).request_seen, before + during[::100] + later))


def test_a_request_whose_reply_is_late_is_not_lost_and_shifts_no_answer(service, sharing, caplog):
    shared = service()
    assert not sharing(shared.url).request_seen(b"the other's")
    seen = sharing(shared.url)
    seen._shared._connection._socket.settimeout(0.05)
    shared.process.send_signal(signal.SIGSTOP)
    os.waitpid(shared.process.pid, os.WUNTRACED)  # a busy machine may let it answer before it stops
    assert not seen.request_seen(b"late")
    shared.process.send_signal(signal.SIGCONT)
    assert re.search("Going on alone.*timed out", caplog.text)
    offer_until_back(seen, caplog)
    assert [seen.request_seen(key) for key in (b"the other's", b"fresh")] == [True, False]


def test_a_restart_between_two_requests_goes_unnoticed(service, sharing, caplog):
    shared = service()
    seen = sharing(shared.url)
    assert not sharing(shared.url).request_seen(b"a")
    shared.kill()
    shared.start()
    assert seen.request_seen(b"a") and "alone" not in caplog.text


def test_a_full_server_costs_no_request(service, sharing, caplog):
    seen = sharing(service("--redis-memory", "16K").url, SEINE_CAPACITY=500, SEINE_ERROR_RATE=1e-12)
    assert not any(map(seen.request_seen, fingerprints(3000)))
    assert re.search("Going on alone.*the server answered .*memory", caplog.text)


def test_the_token_is_in_the_url_or_the_environment_and_in_no_log(service, sharing, caplog, monkeypatch):
    token = "0123456789/abcdef@:"
    url = service("--token", token).url
    assert not sharing(url.replace("//", "//:0123456789%2Fabcdef%40%3A@")).request_seen(b"a")
    for wrong, cause in ((url, "NOAUTH"), (url.replace("//", "//:0123456789@"), "WRONGPASS")):
        with pytest.raises(ConnectionError, match=f"^cannot use the shared filter {url}: .*{cause}"):
            sharing(wrong)
    monkeypatch.setenv("SEINE_TOKEN", token)
    assert sharing(url).request_seen(b"a")
    assert url in caplog.text and "0123456789" not in caplog.text


def test_names_keep_filters_apart_and_a_token_that_is_not_needed_does_no_harm(service, sharing, monkeypatch):
    url = service().url
    monkeypatch.setenv("SEINE_TOKEN", "for another server")
    assert [sharing(url + end).request_seen(b"a") for end in ("", "2", "")] == [False, False, True]


def test_requests_seen_goes_into_the_shared_filter(service, sharing, tmp_path):
    url, known = service().url, fingerprints(12_000)
    (tmp_path / "requests.seen").write_text("".join(key.hex() + "\n" for key in known))
    sharing(url, JOBDIR=str(tmp_path))
    assert all(map(sharing(url).request_seen, known[::50]))


def test_stopping_early_with_neither_a_journal_nor_a_jobdir_warns(service, sharing, caplog, tmp_path):
    url = service().url
    sharing(url).close("finished")
    sharing(url, JOBDIR=str(tmp_path)).close("shutdown")
    assert "still queued" not in caplog.text
    sharing(url).close("shutdown")
    assert "still queued" in caplog.text


def test_an_address_of_another_form_is_refused(service, sharing):
    host = f"127.0.0.1:{service().port}"
    for url in (host, f"redis://{host}", f"redis://{host}/", f"rediss://{host}/a", f"http://{host}/a",
                f"redis://{host}/a?b", f"redis://{host}x/a", f"redis://:sec/ret@{host}/a", True):
        with pytest.raises(ValueError, match="^SEINE_SHARED_FILTER .* form redis://HOST:PORT/NAME$"):
            sharing(url)


def test_a_looser_filter_that_is_there_already_counts_by_its_own_rate(service, sharing, caplog):
    url = service().url
    sharing(url, SEINE_ERROR_RATE=0.02)
    seen = sharing(url)
    assert not seen.request_seen(b"new")
    assert seen.stats["seine/expected_wrong_skips"] == pytest.approx(0.01 / 0.99, rel=0.01)
    assert "was made with an error rate of 0.01" in caplog.text


@pytest.mark.parametrize("path", ["0", "2/site"])
def test_a_database_is_not_taken_for_a_filters_name(sharing, path):
    with pytest.raises(ValueError, match="not in a database's number"):
        sharing("redis://127.0.0.1:1/" + path)
