"""The filter library as another project takes it, and every example in its manual."""

import ctypes.util
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import BUILD

TOP = Path(__file__).parents[2]
PAGES = [TOP / f"docs/{page}.md" for page in ["guides/filters", "guides/dedup", "reference/filter-api"]]
MANUAL = "\n".join(page.read_text() for page in PAGES)
STRICT = "-Wall -Wextra -Wpedantic -Werror"
SETTINGS = dict(re.findall(r"^(\w+):\w+=(.*)", (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE))
# A C++ library is linked with the compiler that built it, since another may have an older standard library.
CXX = SETTINGS["CMAKE_CXX_COMPILER"]

# A C++ block is a whole program, and the text block after it is what it prints.
PROGRAMS = re.findall(r"```cpp\n(.*?)```\s*(?:```text\n(.*?)```)?", MANUAL, re.DOTALL)


def blocks(language, text=MANUAL):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def run(*command, **options):
    result = subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                            text=True, timeout=600, **options)
    assert result.returncode == 0, result.stdout
    return result.stdout


def build(project, *flags):
    run("cmake", "-S", project, "-B", project / "build", "-G", "Ninja", f"-DCMAKE_C_FLAGS={STRICT}",
        f"-DCMAKE_CXX_FLAGS={STRICT}", f"-DCMAKE_CXX_COMPILER={CXX}", *flags)
    run("cmake", "--build", project / "build", "--parallel", 2)
    return project / "build"


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """The library, installed and then moved, so that no path of the build or of the first place can help."""
    folder = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", BUILD, "--component", "filters", "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


@pytest.fixture(scope="module")
def examples(prefix, tmp_path_factory):
    """docs/examples/filters, with the manual's programs added to it."""
    project = shutil.copytree(TOP / "docs/examples/filters", tmp_path_factory.mktemp("outside") / "project")
    with open(project / "CMakeLists.txt", "a") as lists:
        for number, (source, _) in enumerate(PROGRAMS):
            (project / f"manual{number}.cpp").write_text(source)
            print(f"add_executable(manual{number} manual{number}.cpp)", file=lists)
            print(f"target_link_libraries(manual{number} PRIVATE seine::filters)", file=lists)
    return build(project, f"-DCMAKE_PREFIX_PATH={prefix}")


def test_the_manuals_programs_print_what_it_says(examples, tmp_path):
    assert len(PROGRAMS) >= 4
    for number, (source, printed) in enumerate(PROGRAMS):
        assert run(examples / f"manual{number}", cwd=tmp_path) == printed, source


def test_a_filter_in_front_of_a_store_saves_reads_and_is_never_wrong(examples):
    printed = run(examples / "user_names")
    asked, taken, reads, saved = map(int, re.findall(r"\d+", printed))
    assert (asked, taken, reads + saved) == (100_000, 10_000, 100_000)
    assert taken < reads < taken + 0.01 * (asked - taken)
    assert printed in blocks("text")


def test_a_c_program_shares_its_file_with_the_command(examples, seine, tmp_path):
    assert run(examples / "seen", tmp_path / "f", "a", "b", "a") == "new a\nnew b\nseen a\n"
    assert seine("dedup", "--filter", "f", stdin=b"b\nc\n").stdout == b"c\n"
    assert run(examples / "seen", tmp_path / "f", "c", "d") == "seen c\nnew d\n"


def test_a_c_program_builds_through_pkg_config(prefix, tmp_path):
    found = next(prefix.rglob("seine-filters.pc")).parent
    env = {**os.environ, "PKG_CONFIG_PATH": str(found), "LD_LIBRARY_PATH": str(found.parent)}
    flags = run("pkg-config", "--cflags", "--libs", "seine-filters", env=env).split()
    run("cc", "-std=c99", *STRICT.split(), TOP / "docs/examples/filters/seen.c", *flags,
        "-o", tmp_path / "seen")
    assert run(tmp_path / "seen", tmp_path / "f", "a", "a", env=env) == "new a\nseen a\n"


def test_the_shared_library_exports_its_header_and_nothing_else(prefix):
    symbols = run("nm", "--dynamic", "--defined-only", next(prefix.rglob("libseine_filters_c.so")))
    declared = re.findall(r"(seine_\w+)\(", (prefix / "include/seine/filters.h").read_text())
    assert set(re.findall(r" [^A] (\w+)", symbols)) == set(declared)


def test_the_folder_alone_works_through_add_subdirectory(tmp_path):
    shutil.copytree(TOP / "filters", tmp_path / "seine/filters")
    source, printed = PROGRAMS[0]
    (tmp_path / "main.cpp").write_text(source)
    (tmp_path / "CMakeLists.txt").write_text(next(b for b in blocks("cmake") if "add_subdirectory" in b))
    assert run(build(tmp_path, "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON") / "app") == printed
    compiled = json.loads((tmp_path / "build/compile_commands.json").read_text())
    assert {" -O2 " in unit["command"] for unit in compiled if "/seine/filters/" in unit["file"]} == {True}


@pytest.mark.parametrize("page", [page for page in PAGES if "```console" in page.read_text()],
                         ids=lambda page: page.name)
def test_the_manuals_commands_print_what_it_says(page, tmp_path):
    env = {**os.environ, "PATH": f"{Path(BUILD).resolve()}:{os.environ['PATH']}"}
    session = "".join(blocks("console", page.read_text()))
    for step in re.split(r"^\$ ", session, flags=re.MULTILINE)[1:]:
        command, printed = step.split("\n", 1)
        assert run("sh", "-c", command, cwd=tmp_path, env=env).expandtabs() == printed, command


class Hash128(ctypes.Structure):
    _fields_ = [("low", ctypes.c_uint64), ("high", ctypes.c_uint64)]


@pytest.mark.parametrize("kind", ["scalable", "bloom", "counting", "cuckoo", "static"])
def test_the_reader_in_the_format_page_reads_stored_files(kind):
    xxhash = ctypes.CDLL(ctypes.util.find_library("xxhash"))
    xxhash.XXH3_64bits_withSeed.restype = ctypes.c_uint64
    xxhash.XXH3_128bits_withSeed.restype = Hash128

    def xxh3_64(data, seed):
        return xxhash.XXH3_64bits_withSeed(data, ctypes.c_size_t(len(data)), ctypes.c_uint64(seed))

    def xxh3_128(data, seed):
        both = xxhash.XXH3_128bits_withSeed(data, ctypes.c_size_t(len(data)), ctypes.c_uint64(seed))
        return both.low, both.high

    reader = {}
    exec(blocks("python", (TOP / "docs/internals/filters.md").read_text())[0], reader)
    file = next(TOP.glob(f"tests/fixtures/filters/{kind}-v?.filter")).read_bytes()
    found = [n for n in range(1, 200) if reader["contains"](file, b"%d" % n, xxh3_64, xxh3_128)]
    assert found == list(range(1, 101))
