"""./run, on a project that compiles nothing and with stand-ins for the package tools."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

TOP = Path(__file__).parents[2]

PROJECT = """
cmake_minimum_required(VERSION 3.22)
project(small NONE)
add_custom_command(OUTPUT seine DEPENDS program COMMAND cat ${PROJECT_SOURCE_DIR}/program > seine
                   COMMAND chmod +x seine COMMAND sh -n seine COMMAND echo built >> builds)
add_custom_target(all_of_it ALL DEPENDS ${PROJECT_BINARY_DIR}/seine)
if(EXISTS ${PROJECT_SOURCE_DIR}/unmet)
  message(FATAL_ERROR "a library is missing")
endif()
"""


def script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


@pytest.fixture
def checkout(tmp_path):
    top = tmp_path / "a checkout"
    (top / "tools").mkdir(parents=True)
    (top / "CMakeLists.txt").write_text(PROJECT)
    (top / "packages.txt").write_text("[build]\nhere sh\nabsent-dev <absent/absent.h>\n[bench]\nother\n")
    script(top / "program", 'pwd; printf "[%s]" "$@"; cat; exit 3')
    (top / "os-release").write_text('ID=debian\nVERSION_ID="12"\n')
    (top / "run").write_text((TOP / "run").read_text().replace("/etc/os-release", '"$root/os-release"'))
    (top / "installed").write_text("installed here\nconfig-files absent-dev\n")
    script(top / "tools/dpkg-query", f'cat "{top}/installed"')
    script(top / "tools/apt-get", f'cat; echo "apt-get $*"; echo installed absent-dev >> "{top}/installed"')
    script(top / "tools/sudo", 'exec "$@"')
    return top


def start(top, *args):
    environment = {**os.environ, "PATH": f"{top}/tools:{os.environ['PATH']}", "SEINE_CMAKE_FLAGS": ""}
    return subprocess.Popen(["bash", top / "run", *args], cwd=top.parent, env=environment, text=True,
                            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def run(top, *args):
    process = start(top, *args)
    out, err = process.communicate("input", timeout=60)
    return process.returncode, out, err


def test_the_browser_is_installed_only_for_render(checkout):
    with (checkout / "packages.txt").open("a") as packages:
        packages.write("[browser]\na-browser\n")
    for flags, installs in [([], False), (["--render", "never"], False), (["--render=Auto"], True),
                            (["--render", "always"], True),
                            (["--render", "auto", "--browser", "mine"], False)]:
        assert ("run: installing a-browser" in run(checkout, "crawl", *flags)[2]) == installs, flags


def test_the_program_gets_the_folder_the_arguments_and_the_streams(checkout):
    status, out, err = run(checkout, "a b", "")
    assert (status, out) == (3, f"{checkout.parent}\n[a b][]input")
    assert "run: installing absent-dev\n" in err
    assert "--no-install-recommends absent-dev\n" in err
    assert run(checkout, "a b", "") == (3, out, "")


def test_two_at_once_build_once(checkout):
    both = [start(checkout), start(checkout)]
    assert all(process.communicate("", timeout=60)[0].endswith("[]") for process in both)
    assert (checkout / "build/builds").read_text() == "built\n"


def test_a_failed_build_runs_nothing(checkout):
    run(checkout)
    script(checkout / "program", "echo half\n(")
    status, out, err = run(checkout)
    assert (status, out) == (1, "")
    assert err.endswith("run: the build failed\n")


def test_a_checkout_may_move(checkout):
    run(checkout)
    copy = shutil.copytree(checkout, checkout.parent / "copy")
    script(copy / "program", "echo moved")
    assert run(copy)[:2] == (0, "moved\n")


def test_another_system_is_told_what_it_lacks(checkout):
    (checkout / "os-release").write_text("ID=other\n")
    (checkout / "unmet").touch()
    status, _, err = run(checkout)
    assert status == 1
    assert "lacks:\n  <absent/absent.h> (on Debian 12: absent-dev)\nrun:" in err
    assert "apt-get" not in err
    (checkout / "unmet").unlink()
    assert run(checkout)[0] == 3
