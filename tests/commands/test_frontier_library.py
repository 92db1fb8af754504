"""seine::Frontier as another project takes it, and the examples in its manual."""

import os
import re
import shutil
import subprocess

import pytest
from crawling import totals, pages_asked, pages_of
from test_filter_library import CXX, SETTINGS, STRICT, TOP, blocks, build, run
from webs import BUILD, wait_until

MANUAL = (TOP / "docs/guides/frontier.md").read_text()


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Installed and then moved, so that no path of the build or of the first place can help."""
    folder = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def test_the_example_builds_with_cmake_and_loses_no_page_to_a_kill(prefix, simulator, seine, tmp_path):
    project = shutil.copytree(TOP / "docs/examples/frontier", tmp_path / "project")
    web = simulator(hosts=5, pages_per_host=80, latency="1ms")
    prefixes = f"{prefix};{SETTINGS.get('CMAKE_PREFIX_PATH', '')}"
    command = [build(project, f"-DCMAKE_PREFIX_PATH={prefixes}") / "small_crawler", "crawl", "0", *web.seeds]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL) as first:
        try:
            wait_until(lambda: web.request_count() > 50)
        finally:
            first.kill()
    assert 0 < totals(seine)["urls"]["fetched"] < 400
    assert run(*command, cwd=tmp_path).endswith("400 fetched, 0 failed\n")
    asked = pages_asked(web)
    assert set(asked) == pages_of(web) and asked.total() <= 405


def test_the_manuals_program_builds_with_pkg_config_and_serve_carries_on(prefix, listening, tmp_path):
    found = next(prefix.rglob("seine-frontier.pc")).parent
    env = {**os.environ, "PKG_CONFIG_PATH": str(found), "LD_LIBRARY_PATH": str(found.parent)}
    flags = run("pkg-config", "--cflags", "--libs", "seine-frontier", env=env).split()
    (tmp_path / "main.cpp").write_text(blocks("cpp", MANUAL)[0])
    run(CXX, "-std=c++17", *STRICT.split(), "main.cpp", *flags, "-o", "main", cwd=tmp_path)
    assert run(tmp_path / "main", cwd=tmp_path, env=env) == blocks("text", MANUAL)[0]

    service = listening(command="serve")
    service.post("/v1/forget", urls=["https://example.org/news"])
    assert [(item["priority"], item["metadata"]) for item in service.post("/v1/lease")["urls"]] == [
        (5, "urgent")]


def test_only_the_class_is_installed_and_exported(prefix):
    ours = {path.name for path in (prefix / "include").rglob("*.h*")}
    assert ours == {"frontier.hpp", *(path.name for path in (TOP / "filters/include/seine").iterdir())}
    library = next(prefix.rglob("libseine_frontier.so"))
    symbols = run("nm", "--dynamic", "--defined-only", "--demangle", library)
    assert set(re.findall(r"^\w+ [^A] ([^(\n]+)", symbols, re.MULTILINE)) == {
        "seine::Frontier::" + name
        for name in ["Frontier", "~Frontier", "operator=", "offer", "lease", "complete", "stats"]}
