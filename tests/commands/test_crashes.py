"""Nothing is lost, whatever stops a crawl. The frontier's own tests add lost and failed writes."""

import os
import random
import shutil
import threading
from collections import Counter

import pytest

from crawling import CRAWL, Background, totals, logged, pages_asked, pages_of, succeeded
from webs import Raw, Reply, page, wait_until

# The same crawl at its full size: SEINE_KILLED_PAGES=50000
PAGES = int(os.environ.get("SEINE_KILLED_PAGES", 10_000))


def assert_whole(seine, web, folder):
    pages = pages_of(web)
    assert set(pages_asked(web)) == pages
    assert Counter(line["url"] for line in logged(folder)) == Counter(pages)
    assert totals(seine)["urls"]["fetched"] == len(pages)


def test_a_crawl_killed_ten_times_has_every_page(seine, simulator, tmp_path):
    web = simulator(hosts=50, pages_per_host=PAGES // 50, page_bytes=1000)
    command = [*CRAWL, "--seeds", web.seed_file, "--capacity", 1000, "--error-rate", 1e-10, "--audit", 1 / 8]
    ahead = 0
    for moment in sorted(random.Random(1).sample(range(PAGES * 9 // 10), 10)):
        with Background(tmp_path, *command) as crawl:
            wait_until(lambda: web.request_count() >= moment + ahead or crawl.has_ended(), 120)
        repeats = len(web.targets()) - totals(seine)["urls"]["fetched"] - ahead
        assert repeats <= 2000
        ahead += repeats
    succeeded(seine(*command, timeout=300))
    assert_whole(seine, web, tmp_path)
    assert ahead > 0, "no kill met any work"
    print(f"{ahead} pages were fetched again")


def test_a_kill_while_the_folder_is_being_made(seine, simulator, tmp_path):
    web = simulator(hosts=2, pages_per_host=20)
    for sign in ["state", "state/db/IDENTITY", "state/db/CURRENT", "crawl.jsonl"]:
        shutil.rmtree(tmp_path / "crawl", ignore_errors=True)
        with Background(tmp_path, *CRAWL, *web.seeds) as crawl:
            while not (tmp_path / "crawl" / sign).exists():
                assert not crawl.has_ended(), crawl.output()
        succeeded(seine(*CRAWL, *web.seeds))
        assert_whole(seine, web, tmp_path)


@pytest.mark.parametrize("flags", [[], ["--no-warc"]], ids=["in the archive", "in the store or the log"])
def test_a_write_that_fails_ends_the_run_and_loses_nothing(seine, simulator, tmp_path, flags):
    web = simulator(hosts=4, pages_per_host=500, page_bytes=1000)
    command = [*CRAWL, *web.seeds, "--capacity", 5000, *flags]
    with Background(tmp_path, *command, launcher=["prlimit", "--fsize=200000"]) as crawl:
        assert crawl.wait() == 1
        assert "File too large" in crawl.output()
    assert totals(seine)["urls"]["fetched"] < 2000
    succeeded(seine(*command))
    assert_whole(seine, web, tmp_path)


def test_a_crawl_ends_well_if_its_filter_cannot_be_saved(seine, server, tmp_path):
    def obstruct(_):
        (tmp_path / "crawl/state/filter-1.bloom.saving").mkdir()
        return page("/a")

    site = server({"/": obstruct})
    with Background(tmp_path, *CRAWL, site.url()) as crawl:
        assert crawl.wait() == 0
        assert "Nothing is lost" in crawl.output()
    succeeded(seine(*CRAWL, site.url(), "--audit", 0))
    assert site.targets() == ["/", "/a"]


def test_it_pauses_while_the_disk_is_low(seine, server, tmp_path):
    site = server({"/": page("/a")})
    reserve = shutil.disk_usage(tmp_path).free - (512 << 20)
    with open(tmp_path / "ballast", "wb") as ballast:
        os.posix_fallocate(ballast.fileno(), 0, 1 << 30)
    with Background(tmp_path, *CRAWL, site.url(), "--disk-reserve", reserve) as crawl:
        wait_until(lambda: "--disk-reserve" in crawl.output())
        wait_until(lambda: totals(seine)["urls"]["queued"] == 1)
        assert site.log() == []
        (tmp_path / "ballast").unlink()
        assert crawl.wait() == 0
    assert site.targets() == ["/", "/a"]


def test_it_pauses_while_no_host_answers(seine, server, tmp_path):
    network_up = threading.Event()
    network_up.set()
    unanswered = []

    def answer(_):
        return Reply(status=404) if network_up.is_set() else Raw(lambda _, asked: unanswered.append(asked))

    routes = {"/": page(*(f"/{i}" for i in range(30)))}
    sites = [server(routes, default=answer, address=f"127.0.0.{i}") for i in (2, 3, 4)]
    with Background(tmp_path, *CRAWL, *(site.url() for site in sites), "--delay", 0.05) as crawl:
        wait_until(lambda: all(len(site.targets()) > 2 for site in sites))
        network_up.clear()
        # Far more than it takes to give up all three hosts.
        wait_until(lambda: len(unanswered) > 80 or crawl.has_ended())
        assert "seems to be down" in crawl.output()
        network_up.set()
        assert crawl.wait() == 0
        assert "is back" in crawl.output()
    assert totals(seine)["urls"]["fetched"] == 93


def test_a_second_writer_is_told_of_the_first(seine, server, tmp_path):
    site = server()
    with Background(tmp_path, *CRAWL, site.url(), "--delay", 600) as first:
        wait_until(site.log)
        for command in [CRAWL, ["forget", "crawl", "--failed"], ["filter", "rebuild", "crawl"]]:
            result = seine(*command)
            assert result.returncode == 1
            assert f"process {first.process.pid}" in result.stderr.decode()
        assert not first.has_ended()


def test_a_resume_applies_other_settings_or_says_which_it_cannot(seine, simulator):
    web = simulator(hosts=2, pages_per_host=100)
    succeeded(seine(*CRAWL, *web.seeds, "--max-pages", 50))
    refused = seine(*CRAWL, "--scope", "prefix")
    assert refused.returncode == 2 and "--scope cannot change" in refused.stderr.decode()
    succeeded(seine(*CRAWL, "--error-rate", 1e-8, "--capacity", 300))
    assert totals(seine)["filter"]["error_rate_limit"] == 1e-8
    assert pages_asked(web) == Counter(pages_of(web))
