"""`seine backup`."""

import itertools
import os
import threading

import pytest
from crawling import CRAWL, log_lines, pages_of, succeeded, totals
from redis_serving import Wire
from urlfrontier import OK, SKIPPED
from webs import Reply, page, wait_until


def replace_crawl(tmp_path, copy):
    (tmp_path / "crawl").rename(tmp_path / f"before {copy}")
    (tmp_path / copy).rename(tmp_path / "crawl")


def test_copies_of_a_running_crawl_resume_and_are_whole(listening, seine, simulator, tmp_path):
    web = simulator(hosts=10, pages_per_host=300, latency=0.02)
    crawl = listening("--seeds", web.seed_file, "--warc-size", "1M")
    for copy, fetched in (("early", 200), ("late", 1500)):
        crawl.wait_for("running", fetched)
        assert "Copied crawl to " + copy in succeeded(seine("backup", "crawl", copy))
    assert crawl.process.wait(60) == 0
    pages = pages_of(web)
    for copy in ("early", "late"):
        replace_crawl(tmp_path, copy)
        had = totals(seine)["urls"]["fetched"]
        assert had == len(log_lines(tmp_path / "crawl")) and (copy == "late" or had < len(pages))
        before = web.request_count()
        succeeded(seine(*CRAWL))
        assert web.request_count() - before <= len(pages) - had + 10
        assert sorted(line["url"] for line in log_lines(tmp_path / "crawl")) == sorted(pages)
        succeeded(seine("export", "crawl", "--pages", "pages of " + copy))
        assert sum(len(files) for _, _, files in os.walk(tmp_path / f"pages of {copy}")) == len(pages)


def test_a_copy_keeps_the_cookies_as_private_as_they_were(seine, server, tmp_path):
    site = server({"/": Reply(page("/a").body, headers={"Set-Cookie": "id=1; Max-Age=1000"}), "/a": "a"})
    succeeded(seine(*CRAWL, site.url(), "--max-pages", 1))
    succeeded(seine("backup", "crawl", "copy"))
    modes = [(tmp_path / name / "state/cookies").stat().st_mode for name in ("crawl", "copy")]
    assert modes[0] == modes[1]
    replace_crawl(tmp_path, "copy")
    succeeded(seine(*CRAWL))
    assert site.log()[-1].headers["cookie"] == "id=1"


def test_a_servers_copy_has_all_that_its_clients_were_told(grpc_server, running, seine, tmp_path):
    service, client = grpc_server("--redis-listen", 0)

    def wire():
        return running(Wire(int(service.output().split("redis://127.0.0.1:")[1].split()[0])))
    added, stopping = [], threading.Event()

    def keep_adding(filters):
        for url in map("http://a.test/{}".format, itertools.takewhile(lambda _: not stopping.is_set(),
                                                                      itertools.count())):
            assert filters.ask("BF.ADD seen " + url) == ":1" and client.put_batches([url]) == [OK]
            assert service.post("/v1/urls", urls=[url])["results"] == ["accepted"]
            added.append(url)
    adder = threading.Thread(target=keep_adding, args=[wire()])
    adder.start()
    wait_until(lambda: len(added) > 50)
    told = list(added)
    result = seine("backup", "crawl", "copy")
    stopping.set()
    adder.join()
    succeeded(result)
    service.stop()

    replace_crawl(tmp_path, "copy")
    service, client = grpc_server("--redis-listen", 0)
    assert client.put_batches(told) == [SKIPPED] * len(told)
    assert set(service.post("/v1/urls", urls=told)["results"]) == {"seen"}
    filters = wire()
    assert {filters.ask("BF.EXISTS seen " + url) for url in told} == {":1"}


@pytest.mark.parametrize("source, target, words", [
    ("crawl", "used", "not empty"), ("crawl", "used/file", "not empty"), ("crawl", "crawl/inner", "inside"),
    ("used", "copy", "crawl")])
def test_a_wrong_call_changes_nothing(seine, server, tmp_path, source, target, words):
    succeeded(seine(*CRAWL, server({"/": "a"}).url()))
    (tmp_path / "used").mkdir()
    (tmp_path / "used/file").write_text("mine")
    before = sorted(tmp_path.rglob("*"))
    result = seine("backup", source, target)
    assert result.returncode == 2 and words in result.stderr.decode()
    assert sorted(tmp_path.rglob("*")) == before
