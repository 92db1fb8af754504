"""The filter's frozen layer: its memory, and a kill at each step that changes its files."""

import itertools
import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from crawling import succeeded, totals
from python_package import run

# These crawls only take seeds in.
INTAKE = ["crawl", "--dir", "crawl", "--delay", 0, "--max-pages", 1]


@pytest.fixture(scope="module")
def kill_at(tmp_path_factory):
    """kill_at(3) is the environment of a process that dies at the third such step."""
    library = tmp_path_factory.mktemp("kill_at") / "kill_at.so"
    run("cc", "-shared", "-fPIC", Path(__file__).with_name("kill_at.c"), "-o", library)
    return lambda step: {"LD_PRELOAD": str(library), "KILL_AT": str(step)}


def write_seeds(path, site, numbers):
    path.write_text("".join(f"{site.url('/')}{number}\n" for number in numbers))


def test_a_crawl_holds_28_bits_a_url_and_shows_its_layers(seine, server, tmp_path):
    write_seeds(tmp_path / "seeds", server(), range(600_000))
    printed = succeeded(seine(*INTAKE, "--seeds", "seeds"))
    found = totals(seine)
    assert found["filter"]["frozen_keys"] == found["filter"]["keys"] == pytest.approx(600_000, abs=10)
    assert found["filter"]["bits_per_key"] == 8 * found["filter"]["bytes"] / found["filter"]["keys"] < 28
    assert found["filter"]["error_rate"] < 1e-6
    assert "bits per URL" in printed and f"{found['filter']['keys']:,} URLs frozen" in printed


def test_a_crawl_killed_at_each_step_accepts_every_url_once(seine, server, tmp_path, kill_at):
    site = server()
    write_seeds(tmp_path / "first", site, range(60))
    write_seeds(tmp_path / "more", site, range(150))
    write_seeds(tmp_path / "all", site, range(400))
    # So poor a filter takes many new URLs for seen, and the audit then has to find them.
    command = [*INTAKE, "--capacity", 20, "--error-rate", 0.1, "--audit", 1]
    succeeded(seine(*command, "--seeds", "first"))
    shutil.copytree(tmp_path / "crawl", tmp_path / "start")
    for step in itertools.count(1):
        killed = seine(*command, "--seeds", "more", env=kill_at(step)).returncode == -signal.SIGKILL
        result = seine(*command, "--seeds", "all")
        assert "ebuilding" not in result.stderr.decode() and totals(seine)["links"]["accepted"] == 400, step
        shutil.rmtree(tmp_path / "crawl")
        shutil.copytree(tmp_path / "start", tmp_path / "crawl")
        if not killed:
            break
    assert step > 10


FILL = """
import seine
seen = seine.ScalableBloom(100, 1e-12, directory="seen")
for end in (50, 20_000, 20_010):
    seen.add_many(map(str, range(end)))
    seen.sync()
    print(end, flush=True)
"""


def test_a_directory_killed_at_each_step_has_every_synced_key(package, tmp_path, kill_at, monkeypatch):
    monkeypatch.syspath_prepend(package.site)
    import seine
    for step in itertools.count(1):
        result = subprocess.run([sys.executable, "-S", "-c", FILL], cwd=tmp_path, capture_output=True,
                                env=package.env(**kill_at(step)), timeout=60)
        synced = int((b"0 " + result.stdout).split()[-1])
        seen = seine.ScalableBloom(100, 1e-12, directory=tmp_path / "seen")
        assert all(seen.contains_many(map(str, range(synced)))), step
        del seen
        shutil.rmtree(tmp_path / "seen")
        if result.returncode != -signal.SIGKILL:
            break
    assert (result.returncode, synced) == (0, 20_010) and step > 20


def test_the_filter_of_the_first_release_is_frozen_once(seine, tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "fixtures/crawl_v3", tmp_path / "crawl")
    accepted = totals(seine)["links"]["accepted"]
    assert totals(seine)["filter"]["frozen_keys"] == 0
    assert "Converting the filter" in seine("forget", "crawl", "--failed").stderr.decode()
    assert "filter" not in seine("forget", "crawl", "--failed").stderr.decode()
    assert totals(seine)["filter"]["frozen_keys"] == accepted
    [file] = tmp_path.glob("crawl/state/filter-*")
    assert json.loads(succeeded(seine("filter", "info", "--json", file)))["type"] == "static"
