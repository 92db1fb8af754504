"""report.html and the history behind its charts. test_dashboard.py opens both in a browser."""

import json
import resource
import shutil
import subprocess
from pathlib import Path

import pytest

from fetching import Crawl
from listening import report_figures
from webs import BUILD, page, wait_until

HISTORY = Path(__file__).parents[1] / "fixtures/dashboard/history-v1.json"


@pytest.mark.parametrize("flags, state", [
    ([], "finished"), (["--max-pages", 5], "stopped"), (["--max-time", 0.2, "--delay", 10], "stopped")])
def test_every_crawl_leaves_a_report(simulator, tmp_path, flags, state):
    crawl = Crawl(tmp_path, *simulator(hosts=2, pages_per_host=20).seeds, *flags)
    figures = report_figures(crawl.folder)
    assert figures["stats"] == {**crawl.totals(), "hosts": 2, "state": state}
    assert len(figures["hosts"]["hosts"]) == 2


def test_an_interrupted_crawl_leaves_one(listening, simulator):
    crawl = listening(*simulator(hosts=1).seeds, "--delay", 0.2)
    crawl.wait_for("running", fetched=1)
    assert crawl.stop() == 130
    assert report_figures(crawl.folder)["stats"]["state"] == "interrupted"


def test_an_idle_crawl_has_one(listening, server):
    crawl = listening(server({"/": page()}).url(), "--stay")
    wait_until((crawl.folder / "report.html").exists)
    stats = report_figures(crawl.folder)["stats"]
    assert (stats["state"], stats["urls"]["fetched"]) == ("idle", 1)


def test_a_crawl_that_fails_leaves_one(simulator, tmp_path):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))
    seeds = simulator(hosts=2, pages_per_host=5000).seeds
    result = subprocess.run([BUILD / "seine", "crawl", *seeds, "--dir", tmp_path, "--delay", "0"],
                            preexec_fn=limit_files, capture_output=True, timeout=60)
    assert result.returncode == 1
    assert report_figures(tmp_path)["stats"]["state"] == "failed"


def test_a_report_that_cannot_be_written_is_a_warning(seine, server, tmp_path):
    (tmp_path / "crawl/report.html").mkdir(parents=True)
    result = seine("crawl", server({"/": page()}).url(), "--dir", "crawl", "--delay", 0)
    assert result.returncode == 0 and b"Cannot write crawl/report.html" in result.stderr
    assert not (tmp_path / "crawl/report.html.new").exists()


def test_a_stored_history_is_carried_on(seine, server, tmp_path):
    command = ["crawl", server({"/": page()}).url(), "--dir", "crawl", "--delay", 0]
    seine(*command)
    shutil.copy(HISTORY, tmp_path / "crawl/state/history.json")
    seine(*command)
    stored = json.loads(HISTORY.read_text())["recent"]
    recent = report_figures(tmp_path / "crawl")["history"]["recent"]
    assert recent[:len(stored)] == stored
    assert recent[len(stored)][0] == stored[-1][0] and recent[len(stored)][2] == stored[-1][2] + 1


def test_a_damaged_history_is_set_aside(seine, server, tmp_path):
    command = ["crawl", server({"/": page()}).url(), "--dir", "crawl", "--delay", 0]
    seine(*command)
    (tmp_path / "crawl/state/history.json").write_text("{")
    result = seine(*command)
    assert result.returncode == 0 and b"charts start empty" in result.stderr
    assert (tmp_path / "crawl/state/history.json.unread").read_text() == "{"
