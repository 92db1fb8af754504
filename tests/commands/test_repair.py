"""Damage to a crawl's state is refused, costs no record of its archive, and `seine repair` mends it."""

import gzip
import random
import re
import shutil
import signal
import threading
from collections import Counter

import pytest

from crawling import CRAWL, Background, totals, json_lines, logged, pages_asked, pages_of, succeeded
from fetching import urlset
from webs import Raw, Reply, page, redirect, text, wait_until


def kept_files(folder):
    crawl = folder / "crawl"
    return {path.name: path.read_bytes() for path in [crawl / "crawl.jsonl", *crawl.glob("warc/*.warc.gz")]}


def archived(folder):
    """How often the archive has an answer for each URL."""
    records = b"".join(gzip.decompress(path.read_bytes()) for path in folder.glob("crawl/warc/*.warc.gz"))
    pattern = rb"WARC-Type: (?:response|revisit)\r\n(?:.*\r\n){2}WARC-Target-URI: (.*)\r\n"
    return Counter(url.decode() for url in re.findall(pattern, records))


def exported(seine):
    rows = json_lines(succeeded(seine("export", "crawl", "--format", "jsonl")))
    return {row["url"]: {key: value for key, value in row.items() if key != "time"} for row in rows}


def flip_bit(path, share=0.5):
    content = bytearray(path.read_bytes())
    content[int(len(content) * share)] ^= 1
    path.write_bytes(content)


def assert_refused(seine, folder, cause):
    before = kept_files(folder)
    for command in [CRAWL, ["forget", "crawl", "--failed"], CRAWL]:
        result = seine(*command)
        assert result.returncode == 1
        assert re.search(f"is damaged: .*{cause}.*seine repair crawl", result.stderr.decode()), result.stderr
    assert kept_files(folder) == before


@pytest.fixture
def web(simulator):
    return simulator(hosts=3, pages_per_host=40, quirks=True, crawl_delay=0, slow_host_latency=0)


def test_a_store_that_was_closed_does_not_depend_on_its_log(seine, web, tmp_path):
    succeeded(seine(*CRAWL, *web.seeds))
    before, files, requests = totals(seine), kept_files(tmp_path), web.request_count()
    assert [log.stat().st_size for log in tmp_path.glob("crawl/state/db/*.log")] == [0]
    for log in tmp_path.glob("crawl/state/db/*.log"):
        log.unlink()
    succeeded(seine(*CRAWL))
    after = totals(seine)
    assert after.pop("filter")["frozen_keys"] == before.pop("filter")["frozen_keys"]
    assert (after, kept_files(tmp_path), web.request_count()) == (before, files, requests)


def kill_half_way(web, folder, *flags):
    with Background(folder, *CRAWL, *web.seeds, "--delay", 0.02, *flags):
        wait_until(lambda: web.request_count() > 70)


def assert_resumes_with_what_is_left(seine, web, folder):
    had, asked_before = archived(folder), len(web.log())
    succeeded(seine(*CRAWL, "--delay", 0))
    assert not {request.url for request in web.log()[asked_before:] if request.status < 500} & set(had)
    assert set(pages_asked(web)) == pages_of(web)
    lines = Counter(line["url"] for line in logged(folder) if "will_retry" not in line)
    assert lines == Counter(pages_of(web))
    assert totals(seine)["urls"]["fetched"] == len(pages_of(web))


def test_a_flipped_bit_in_the_log_of_a_killed_crawl(seine, web, tmp_path):
    kill_half_way(web, tmp_path)
    flip_bit(max(tmp_path.glob("crawl/state/db/*.log")), 0.3)
    assert "is damaged" in seine("stats", "crawl").stderr.decode()
    assert_refused(seine, tmp_path, "write-ahead log is corrupt")
    succeeded(seine("repair", "crawl"))
    assert_resumes_with_what_is_left(seine, web, tmp_path)


@pytest.mark.parametrize("counter_too", [False, True])
def test_an_older_copy_of_the_state(seine, web, tmp_path, counter_too):
    state = tmp_path / "crawl/state"
    succeeded(seine(*CRAWL, *web.seeds, "--max-pages", 20))
    shutil.copytree(state, tmp_path / "copy")
    counter = (tmp_path / "crawl/state.commits").read_bytes()
    succeeded(seine(*CRAWL, "--max-pages", 90))
    before, rows = totals(seine), exported(seine)
    shutil.rmtree(state)
    shutil.copytree(tmp_path / "copy", state)
    if counter_too:
        (tmp_path / "crawl/state.commits").write_bytes(counter)

    result = seine(*CRAWL)
    assert result.returncode == 1 and re.search("older.*seine repair", result.stderr.decode())
    succeeded(seine("repair", "crawl"))
    assert totals(seine)["urls"]["fetched"] == before["urls"]["fetched"]
    assert exported(seine).keys() == rows.keys()
    assert_resumes_with_what_is_left(seine, web, tmp_path)


def largest_table(state):
    return max(state.glob("db/*.sst"), key=lambda table: table.stat().st_size)


DAMAGE = {
    "a table is corrupt": lambda state: flip_bit(largest_table(state), 0.1),
    "a table is missing": lambda state: largest_table(state).unlink(),
    "the manifest is cut": lambda state: next(state.glob("db/MANIFEST*")).write_bytes(b""),
    "CURRENT is missing": lambda state: (state / "db/CURRENT").unlink(),
    "the database is missing": lambda state: shutil.rmtree(state / "db"),
    "all is missing": shutil.rmtree,
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_store_is_rebuilt_as_it_was(seine, web, tmp_path, damage):
    # A limit for each host, so that every seed is fetched: the archive knows of no other.
    succeeded(seine(*CRAWL, *web.seeds, "--exclude", "/2[0-9]", "--max-host-pages", 20))
    before, rows, files = totals(seine), exported(seine), kept_files(tmp_path)
    DAMAGE[damage](tmp_path / "crawl/state")
    result = seine("export", "crawl")
    assert result.returncode != 0 and "seine repair" in result.stderr.decode()

    succeeded(seine("repair", "crawl"))
    after = totals(seine)
    assert (after["links"], after["statuses"]) == (before["links"], before["statuses"])
    fetched = {url: row for url, row in rows.items() if row["state"] == "fetched"}
    assert {url: row for url, row in exported(seine).items() if row["state"] == "fetched"} == fetched
    assert exported(seine).keys() == rows.keys()
    assert kept_files(tmp_path) == files
    assert b"<html" in seine("cat", "crawl", web.seeds[0]).stdout.lower()

    asked_before = len(web.log())
    succeeded(seine(*CRAWL, "--max-host-pages", 1000))
    asked = {request.url for request in web.log()[asked_before:]}
    assert asked and not asked & set(fetched) and not any(re.search("/2[0-9]|robots", url) for url in asked)


def test_a_sound_folder_stays_as_it_is(seine, web, tmp_path):
    succeeded(seine(*CRAWL, *web.seeds))
    succeeded(seine(*CRAWL, "--recrawl-after", 0))
    succeeded(seine("forget", "crawl", web.seeds[0]))
    before, files = totals(seine), kept_files(tmp_path)
    assert "0 pages were restored" in succeeded(seine("repair", "crawl"))
    assert (totals(seine), kept_files(tmp_path)) == (before, files)


def small_site(server):
    def tagged(request):
        known = "if-none-match" in request.headers
        return Reply(status=304) if known else Reply('<a href="/deep">', headers={"ETag": '"1"'})

    site = server({
        "/robots.txt": redirect("/rules.txt"),
        "/rules.txt": text("User-agent: *\nDisallow: /private\nSitemap: /map.xml"),
        "/": page("/tagged", "/old", "/private", "/silent", "/flaky", "/grow", "/missing"),
        "/tagged": tagged, "/old": redirect("/new"), "/new": "new", "/deep": "deep", "/mapped": "mapped",
        "/silent": Raw(lambda *_: None), "/flaky": [Reply(status=500), "good", Reply(status=500)],
    }, default=lambda request: page(request.target + "x") if "grow" in request.target else Reply(status=404))
    site.routes["/map.xml"] = Reply(urlset(site.url("/mapped")), headers={"Content-Type": "text/xml"})
    return site


@pytest.mark.parametrize("lost", [["state"], ["state", "settings.toml"], ["state", "crawl.jsonl"],
                                  ["state", "warc/seine-00001.cdxj"]], ids=" and ".join)
def test_every_kind_of_answer_is_replayed(seine, server, tmp_path, lost):
    site = small_site(server)
    command = [*CRAWL, site.url(), "--retries", 1, "--max-fruitless", 20]
    succeeded(seine(*command))
    succeeded(seine(*command, "--recrawl-after", 0))
    rows, asked_before = exported(seine), len(site.log())
    for name in lost:
        path = tmp_path / "crawl" / name
        shutil.rmtree(path) if path.is_dir() else path.unlink()

    succeeded(seine("repair", "crawl"))
    succeeded(seine(*command))
    # Only the log tells of a URL that got no answer.
    expected = {"/silent"} if "crawl.jsonl" in lost else set()
    asked = {request.target for request in site.log()[asked_before:]}
    if "settings.toml" in lost:
        # Without the rules, a repair cannot count the links of a trap, which is then followed once more.
        # Nor does it know that /flaky has had all its retries.
        assert all(target.startswith(("/growx", "/flaky")) for target in asked), asked
    else:
        assert (asked, exported(seine)) == (expected, rows)
    assert succeeded(seine("cat", "crawl", site.url("/flaky"))) == "good"
    asked_before = len(site.log())
    succeeded(seine(*command, "--recrawl-after", 0))
    assert [request.status for request in site.log()[asked_before:] if request.target == "/tagged"] == [304]


def test_seeds_that_were_never_fetched_are_saved_from_a_damaged_store(seine, server, tmp_path):
    site = server(default="page")
    succeeded(seine(*CRAWL, *(site.url(f"/{i}") for i in range(300)), "--max-pages", 200))
    flip_bit(largest_table(tmp_path / "crawl/state"), 0.1)
    assert "200 URLs fetched and 100 queued" in succeeded(seine("repair", "crawl"))
    succeeded(seine(*CRAWL))
    assert sorted(site.targets()) == sorted(f"/{i}" for i in range(300))


def test_a_repair_that_is_killed_is_run_again(seine, simulator, tmp_path):
    web = simulator(hosts=4, pages_per_host=1500, page_bytes=1000)
    succeeded(seine(*CRAWL, *web.seeds))
    before = totals(seine)
    shutil.rmtree(tmp_path / "crawl/state")
    with Background(tmp_path, "repair", "crawl"):
        wait_until(lambda: any(log.stat().st_size > 100_000 for log in tmp_path.glob("crawl/state/db/*.log")))
    assert_refused(seine, tmp_path, "a repair was begun")
    succeeded(seine("repair", "crawl"))
    assert (totals(seine)["urls"], totals(seine)["links"]) == (before["urls"], before["links"])


def test_a_repair_needs_a_stopped_crawl(seine, server, tmp_path):
    (tmp_path / "other").mkdir()
    assert [seine("repair", name).returncode for name in ["nowhere", "other"]] == [2, 2]
    assert list((tmp_path / "other").iterdir()) == []
    site = server()
    with Background(tmp_path, *CRAWL, site.url(), "--delay", 600) as crawl:
        wait_until(site.log)
        assert f"process {crawl.process.pid}" in seine("repair", "crawl").stderr.decode()
        totals(seine)


def test_a_kill_costs_no_record_and_leaves_none_twice(seine, simulator, tmp_path):
    web = simulator(hosts=20, pages_per_host=250, page_bytes=1000)
    recovered = 0
    for moment in sorted(random.Random(2).sample(range(4500), 6)):
        before = kept_files(tmp_path) if (tmp_path / "crawl").exists() else {}
        with Background(tmp_path, *CRAWL, *web.seeds, "--warc-size", "1M") as crawl:
            wait_until(lambda: crawl.has_ended() or
                       web.request_count() > moment and re.search("Crawling|Resuming", crawl.output()))
        recovered += "Recovered" in crawl.output()
        # A torn record is at most that long.
        now = kept_files(tmp_path)
        assert all(now.get(name, b"").startswith(old[:-4000]) for name, old in before.items())
    succeeded(seine(*CRAWL, *web.seeds))
    assert recovered > 0
    assert archived(tmp_path) == Counter(web.expected_urls())
    assert Counter(line["url"] for line in logged(tmp_path)) == Counter(pages_of(web))


@pytest.mark.parametrize("name", ["warc", "warc/seine-00001.warc.gz", "crawl.jsonl", "state", ""])
def test_a_crawl_stops_when_its_files_are_deleted(seine, server, tmp_path, name):
    deleted = threading.Event()
    site = server({"/": page("/a", "/b"), "/a": lambda _: deleted.wait(20) and "a", "/b": "b"})
    with Background(tmp_path, *CRAWL, site.url()) as crawl:
        wait_until(lambda: "/a" in site.targets() and logged(tmp_path) and totals(seine)["urls"]["fetched"])
        path = tmp_path / "crawl" / name
        shutil.rmtree(path) if path.is_dir() else path.unlink()
        deleted.set()
        assert crawl.wait() == 1
        assert re.search("deleted|No such file", crawl.output())
    if name.startswith("warc"):
        assert "forget DIR --missing" in crawl.output()
        assert "Queued 1 URL again" in succeeded(seine("forget", "crawl", "--missing"))
        succeeded(seine(*CRAWL))
        assert all(seine("cat", "crawl", site.url(target)).returncode == 0 for target in ["/", "/a", "/b"])


def test_a_service_stops_when_its_store_is_deleted(listening):
    service = listening(command="serve")
    shutil.rmtree(service.folder / "state")
    assert service.ask("POST", "/v1/urls", '{"urls": ["http://site.test/"]}').status >= 500
    assert service.process.wait(20) == 1 and "deleted" in service.output()


def test_counters_go_on_from_where_they_were(seine, listening, server):
    site = server({"/": page("/a", "/b", "/b"), "/a": page("/deep"), "/b": "b", "/deep": "deep"})

    def counters(*flags):
        crawl = listening(site.url(), "--stay", *flags)
        crawl.wait_for("idle")
        found = {name: value for name, value in crawl.metrics().items() if "_total" in name}
        crawl.stop(signal.SIGKILL)
        return found

    first = counters("--max-depth", 1)
    succeeded(seine("forget", "crawl", site.url("/b")))
    second = counters()
    third = counters("--max-depth", 2)
    assert all(first[name] <= second[name] <= third[name] for name in first)
    assert [run["seine_urls_fetched_total"] for run in (first, second, third)] == [3, 4, 5]
    assert [run["seine_links_accepted_total"] for run in (first, second, third)] == [3, 3, 4]
