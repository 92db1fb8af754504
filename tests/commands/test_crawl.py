"""`seine crawl` from seed to summary."""

import os
import pty
import re
import signal
import subprocess
import threading
from collections import Counter
from pathlib import Path
from datetime import datetime

import pytest

from crawling import CRAWL, Background, totals, logged, pages_asked, pages_of, succeeded
from webs import BUILD, Reply, free_port, page, redirect, text, wait_until


def test_every_url_of_a_web_is_asked_for_once(seine, simulator, tmp_path):
    web = simulator(hosts=6, pages_per_host=200, quirks=True, slow_host_latency=0.005)
    summary = succeeded(seine(*CRAWL, "--seeds", web.seed_file, "--per-host", 4, "--capacity", 100,
                              "--error-rate", 1e-10, "--max-crawl-delay", 0))
    assert Counter(request.url for request in web.log()) == Counter(web.expected_urls())
    assert Counter(line["url"] for line in logged(tmp_path)) == Counter(pages_of(web))
    found = totals(seine)
    assert found["urls"]["fetched"] == len(pages_of(web))
    assert found["urls"]["dropped"]["robots"] > 0
    assert found["filter"]["frozen_keys"] == found["links"]["accepted"]
    assert summary.startswith("Finished") and "crawl/crawl.jsonl" in summary


def test_the_log_has_a_line_for_each_fetch(seine, server, tmp_path):
    site = server({"/": page("/old"), "/old": redirect("/new", 301), "/new": text("four")})
    succeeded(seine(*CRAWL, site.url()))
    lines = logged(tmp_path)
    assert [(line["url"], line["status"], line["depth"], line["via"]) for line in lines] == [
        (site.url(), 200, 0, None), (site.url("/old"), 301, 1, site.url()),
        (site.url("/new"), 200, 1, site.url("/old"))]
    assert (lines[2]["type"], lines[2]["bytes"]) == ("text/plain", 4)
    assert abs(datetime.fromisoformat(lines[2]["time"]).timestamp() - datetime.now().timestamp()) < 600


def test_a_host_is_crawled_breadth_first_on_one_connection(seine, server):
    site = server({"/": page("/a", "/b"), "/a": page("/a1"), "/b": page("/b1"), "/a1": page("/a2")})
    # Two workers may read their pages in either order.
    succeeded(seine(*CRAWL, site.url(), "--threads", 1))
    assert site.targets() == ["/", "/a", "/b", "/a1", "/b1", "/a2"]
    assert len({request.connection for request in site.log()}) == 1


def test_some_connections_are_used_again_where_not_all_fit(seine, server):
    web = server({"/": page(*(f"/{i}" for i in range(4)))})
    seeds = [f"http://site{i}.test:{web.port}/" for i in range(12)]
    flags = ["--resolve", f"*:{web.port}:127.0.0.1", "--connections", 2, "--threads", 1, "--delay", 0.1]
    succeeded(seine(*CRAWL, *seeds, *flags))
    assert len(web.log()) == 72
    assert len({request.connection for request in web.log()}) < 64


@pytest.mark.parametrize("flags, fetched, skipped", [
    ([], "/d/ /d/a /d/b.pdf /up /d/deep", {"out_of_scope": 1}),
    (["--scope", "prefix"], "/d/ /d/a /d/b.pdf /d/deep", {"out_of_scope": 2}),
    (["--max-depth", 1], "/d/ /d/a /d/b.pdf /up", {"out_of_scope": 1, "too_deep": 1}),
    (["--exclude", r"\.pdf$"], "/d/ /d/a /up /d/deep", {"out_of_scope": 1, "excluded": 1}),
    (["--include", "/a$", "--include", "up"], "/d/ /d/a /up", {"out_of_scope": 1, "excluded": 2}),
    (["--scope", "any", "--allow-private"], "/d/ /d/a /d/b.pdf /up /d/deep", {}),
])
def test_rules(seine, server, flags, fetched, skipped):
    other = server(address="127.0.0.2")
    site = server({"/d/": page("a", "b.pdf", "/up", other.url(), "ftp://127.0.0.1/", "file:///etc/passwd"),
                   "/d/a": page("deep")})
    succeeded(seine(*CRAWL, site.url("/d/"), *flags))
    assert site.targets() == fetched.split()
    assert other.targets() == ([] if skipped else ["/"])
    assert {why: n for why, n in totals(seine)["links"]["skipped"].items() if n} == {**skipped, "invalid": 2}


@pytest.mark.parametrize("flag, value, least, most", [
    ("--max-pages", 25, 25, 25), ("--max-host-pages", 10, 30, 30), ("--max-bytes", "80K", 19, 23)])
def test_a_budget_leaves_the_rest_for_a_later_run(seine, simulator, flag, value, least, most):
    web = simulator(hosts=3, pages_per_host=50)
    assert f"Stopped by {flag}" in succeeded(seine(*CRAWL, "--seeds", web.seed_file, flag, value))
    assert least <= len(web.targets()) == totals(seine)["urls"]["fetched"] <= most
    succeeded(seine(*CRAWL, "--unset", "max-host-pages"))
    assert pages_asked(web) == Counter(pages_of(web))


def test_a_later_run_may_go_deeper(seine, simulator):
    web = simulator(hosts=3, pages_per_host=200, links_per_page=10)
    assert "are too deep (--max-depth)" in succeeded(seine(*CRAWL, *web.seeds, "--max-depth", 1))
    assert "too deep" not in succeeded(seine(*CRAWL, "--unset", "max-depth"))
    assert pages_asked(web) == Counter(pages_of(web))
    assert totals(seine)["urls"]["fetched"] == 600


def test_a_budget_of_time(seine, server):
    site = server({"/": page("/later")})
    assert "Stopped by --max-time" in succeeded(seine(*CRAWL, site.url(), "--delay", 600, "--max-time", 0.3))
    assert totals(seine)["urls"]["queued"] == 1


def test_a_seed_list_is_taken_whole_under_a_small_budget(seine, server):
    site = server()
    seeds = "".join(site.url(f"/{i}\n") for i in range(20_000))
    succeeded(seine(*CRAWL, "--seeds", "-", "--max-pages", 1, "--audit", 1, stdin=seeds.encode()))
    assert totals(seine)["urls"]["queued"] == 19_999


def test_seeds_may_be_added_to_a_crawl_that_has_ended(seine, server):
    site = server({"/": page("/a"), "/island": page("/a", "/b")})
    succeeded(seine(*CRAWL, site.url()))
    succeeded(seine(*CRAWL, site.url(), site.url("/island")))
    assert site.targets() == ["/", "/a", "/island", "/b"]


def test_the_folder_is_named_after_the_first_seed(seine, server, tmp_path):
    site = server({"/": "hello"})
    name = f"127.0.0.1_{site.port}"
    assert f"directory {name}" in seine("crawl", site.url(), "--delay", 0).stderr.decode()
    assert (tmp_path / name / "crawl.jsonl").exists()


@pytest.mark.parametrize("args, named", [
    ([], "nothing to crawl"),
    (["ftp://127.0.0.1/"], "ftp://127.0.0.1/"),
    (["127.0.0.1", "--scope", "site"], '"site"'),
    (["127.0.0.1", "--delay", "-1"], "--delay"),
    (["127.0.0.1", "--error-rate", "1.5"], '"1.5"'),
    (["127.0.0.1", "--capacity", "0"], '"0"'),
    (["127.0.0.1", "--exclude", "("], "--exclude"),
    (["127.0.0.1", "--dealy", "2"], "--dealy"),
    (["--seeds", "absent.txt"], "absent.txt"),
    (["127.0.0.1", "--dir", __file__], "is a file"),
])
def test_a_wrong_call_names_its_fault_and_leaves_nothing(seine, tmp_path, args, named):
    result = seine("crawl", *args)
    assert result.returncode == 2
    assert named in result.stderr.decode()
    assert list(tmp_path.iterdir()) == []


def test_a_crawl_that_fetched_nothing_says_why(seine, server, nginx, tmp_path):
    closed = f"http://127.0.0.1:{free_port()}/"
    forbidding = server({"/robots.txt": text("User-agent: *\nDisallow: /"), "/": "hello"})
    untrusted = nginx(tmp_path, tls=True)
    result = seine(*CRAWL, closed, forbidding.url(), untrusted.url())
    assert result.returncode == 3
    reasons = dict(re.findall(r"(\S+) was not fetched \((.+?)\)", result.stderr.decode()))
    assert reasons == {closed: "connection failed", forbidding.url(): "disallowed by robots.txt",
                       untrusted.url(): "certificate not trusted"}

    succeeded(seine(*CRAWL, "--ca-file", untrusted.ca_file))
    assert untrusted.targets() == ["/"]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_it_though_a_transfer_hangs(seine, server, simulator, tmp_path, stop):
    web = simulator(hosts=2, pages_per_host=150, latency=0.005)
    released = threading.Event()
    hanging = server({"/": lambda _: released.wait(60) and Reply("at last")})
    command = [*CRAWL, hanging.url(), "--seeds", web.seed_file]
    with Background(tmp_path, *command) as crawl:
        wait_until(lambda: len(web.log()) > 20 and hanging.targets())
        crawl.process.send_signal(stop)
        assert crawl.wait(10) == 130
        assert "Run the same command again to resume" in crawl.output()
    assert totals(seine)["urls"]["in_flight"] == 0
    released.set()
    succeeded(seine(*command))
    assert pages_asked(web) == Counter(pages_of(web))
    assert totals(seine)["urls"]["fetched"] == 301


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGTERM])
def test_a_signal_that_comes_twice_stops_it_in_good_order(server, tmp_path, number):
    """A terminal that closes sends SIGHUP twice, and timeout(1) sends SIGTERM twice."""
    released = threading.Event()
    site = server({"/": lambda _: released.wait(60) and page("/a")})
    with Background(tmp_path, *CRAWL, site.url(), "--delay", 0.2) as crawl:
        wait_until(site.targets)
        status = Path(f"/proc/{crawl.process.pid}/status")
        for _ in range(2):
            crawl.process.send_signal(number)
            wait_until(lambda: "ShdPnd:\t" + "0" * 16 in status.read_text())  # it has been delivered
        released.set()
        assert crawl.wait(10) == 130
        assert "Interrupted after" in crawl.output()
    assert (tmp_path / "crawl/report.html").exists()


def test_under_nohup_it_goes_on(server, tmp_path):
    released = threading.Event()
    site = server({"/": lambda _: released.wait(60) and page("/a")})
    with Background(tmp_path, *CRAWL, site.url(), "--delay", 0.2, launcher=["nohup"]) as crawl:
        wait_until(site.targets)
        crawl.process.send_signal(signal.SIGHUP)
        released.set()
        assert crawl.wait(10) == 0
    assert site.targets() == ["/", "/a"]


def test_a_terminal_gets_one_live_line(simulator, tmp_path):
    web = simulator(hosts=1, pages_per_host=100, latency=0.01)
    screen, terminal = pty.openpty()
    with subprocess.Popen([BUILD / "seine", *map(str, CRAWL), *web.seeds], cwd=tmp_path, stderr=terminal):
        os.close(terminal)
        shown = b""
        with pytest.raises(OSError):  # how a terminal says that its program has ended
            while True:
                shown += os.read(screen, 4096)
    os.close(screen)
    line = rb"\rfetched (\d+)  queued \d+  accepted \d+  skipped \S+  \S+ pages/s  filter \S+ KiB\x1b\[K"
    assert len(set(re.findall(line, shown))) >= 2
    assert shown.count(b"\n") == 1


def test_a_log_gets_no_control_codes(seine, simulator):
    result = seine(*CRAWL, *simulator(hosts=1, pages_per_host=50, latency=0.01).seeds)
    assert re.fullmatch(rb"\S+ info: Crawling into the directory crawl\n", result.stderr)


def test_the_demo_shows_a_filter_that_grows(seine):
    succeeded(seine("demo", "--dir", "crawl", "--delay", 0, "--max-crawl-delay", 0, "--per-host", 8))
    found = totals(seine)
    assert found["filter"]["frozen_keys"] > 4000 and found["filter"]["bits_per_key"] < 30
    assert found["urls"]["fetched"] > 4000 and found["urls"]["dropped"]["robots"] > 0
    assert found["statuses"]["3xx"] > 0 and found["statuses"]["4xx"] > 0


def test_a_report_of_the_users_own_is_not_overwritten(seine, server, tmp_path):
    site = server({"/": "hello"})
    succeeded(seine(*CRAWL, site.url()))
    (tmp_path / "crawl/state").rename(tmp_path / "old-state")
    succeeded(seine(*CRAWL, site.url()))
    (tmp_path / "report.html").write_text("mine")
    result = seine(*CRAWL, site.url(), "--dir", ".")
    assert result.returncode == 2 and b"would overwrite" in result.stderr
    assert (tmp_path / "report.html").read_text() == "mine"


def test_a_log_that_is_put_back_after_a_clean_stop_stays_whole(seine, server, tmp_path):
    site = server({"/": page("/a", "/b")})
    log = tmp_path / "crawl/crawl.jsonl"
    succeeded(seine(*CRAWL, site.url(), "--max-pages", 1))
    first = log.read_text()
    log.unlink()
    succeeded(seine(*CRAWL, "--max-pages", 2))
    log.write_text(first + log.read_text())
    succeeded(seine(*CRAWL))
    assert [line["url"] for line in logged(tmp_path)] == [site.url(target) for target in ("/", "/a", "/b")]
