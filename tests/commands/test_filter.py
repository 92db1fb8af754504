import gzip
import json
import shutil
import subprocess
from pathlib import Path

import pytest

from webs import BUILD


def lines(numbers):
    return b"".join(b"%d\n" % number for number in numbers)


def info(seine, path):
    return json.loads(seine("filter", "info", path, "--json").stdout)


@pytest.mark.parametrize("args, bits, hashes", [
    (["10M", "1%"], "95,850,584", "7"),
    (["--capacity", "1e7", "--error-rate", "0.001"], "143,775,876", "10"),
    (["2e9"], "57,510,350,265", "20"),
    (["2,000,000,000"], "57,510,350,265", "20"),
])
def test_size_gives_the_textbook_figures(seine, args, bits, hashes):
    table = seine("filter", "size", *args).stdout.decode()
    row = next(line.split() for line in table.splitlines() if line.startswith("textbook"))
    assert (row[1], row[5]) == (bits, hashes)


@pytest.mark.parametrize("args, named", [(["0"], b"not 0"), (["10M", "1"], b"1 does not"), (["x"], b'"x"'),
                                         (["9e18"], b"9000000000000000000")])
def test_size_refuses_by_value(seine, args, named):
    result = seine("filter", "size", *args)
    assert result.returncode == 2 and named in result.stderr


@pytest.mark.parametrize("kind", ["scalable", "bloom", "counting", "cuckoo"])
def test_build_query_and_info(seine, kind):
    keys = lines(range(2000)) + b"7\n" * 30
    assert seine("filter", "build", "f", "--type", kind, "--capacity", "3k", stdin=keys).returncode == 0
    assert seine("filter", "query", "f", "7", "seven").stdout == b"maybe\t7\nno\tseven\n"
    asked = lines(range(1000, 3000))
    assert seine("filter", "query", "f", "--only", "maybe", stdin=asked).stdout == lines(range(1000, 2000))
    assert seine("filter", "query", "f", "--only", "no", stdin=asked).stdout == lines(range(2000, 3000))

    described = info(seine, "f")
    assert (described["type"], described["keys"]) == (kind, 2030 if kind == "counting" else 2000)
    assert f"{8 * described['bytes']:,}" in seine("filter", "size", "3k").stdout.decode()
    assert kind.encode() in seine("filter", "info", "f").stdout


def test_build_and_query_take_urls_as_dedup_does(seine):
    seine("filter", "build", "f", stdin=b"HTTP://Example.org\r\n")
    assert seine("filter", "query", "f", "http://example.org/#a").stdout.startswith(b"maybe")
    assert seine("dedup", "--filter", "f", stdin=b"http://example.org/\n").stdout == b""


def test_query_reads_files_as_build_does(seine, tmp_path):
    seine("filter", "build", "f", stdin=b"old\n")
    (tmp_path / "today.txt").write_bytes(b"old\nnew\n")
    (tmp_path / "more.gz").write_bytes(gzip.compress(b"packed\n"))
    asked = seine("filter", "query", "f", "--only", "no", "today.txt", "key", "more.gz", "-", stdin=b"piped")
    assert asked.stdout == b"new\nkey\npacked\npiped\n"
    assert seine("filter", "query", "f", "--key", "today.txt").stdout == b"no\ttoday.txt\n"
    misspelt = seine("filter", "query", "f", "--only", "no", "todya.txt")
    assert (misspelt.returncode, misspelt.stdout) == (2, b"") and b"no file todya.txt" in misspelt.stderr


def test_a_file_says_how_its_keys_are_spelt(seine):
    url = b"HTTP://Example.org"
    for form, flags in [("raw", ["--raw"]), ("canonical", [])]:
        seine("filter", "build", form, "--type", "bloom", "--capacity", 100, *flags, stdin=url)
        assert info(seine, form)["key_form"] == form
        assert seine("filter", "query", form, stdin=url).stdout.startswith(b"maybe")
    assert seine("dedup", "--filter", "raw", stdin=url + b"\nhttp://example.org/").stdout == (
        b"http://example.org/\n")
    for args in (["filter", "query", "canonical", "--raw"], ["dedup", "--filter", "canonical", "--raw"],
                 ["filter", "merge", "both", "raw", "canonical"]):
        refused = seine(*args, stdin=url)
        assert (refused.returncode, refused.stdout) == (2, b"") and b"canonical" in refused.stderr


@pytest.mark.parametrize("flags, answer", [([], b"maybe"), (["--raw"], b"no")])
def test_in_a_file_that_does_not_say_the_flag_decides(seine, tmp_path, flags, answer):
    shutil.copy(Path(__file__).parents[1] / "fixtures/filters/scalable-v1.filter", tmp_path / "f")
    seine("dedup", "--filter", "f", *flags, stdin=b"http://example.org/")
    assert info(seine, "f")["key_form"] == "unrecorded"
    assert seine("filter", "query", "f", "HTTP://example.org", *flags).stdout.split()[0] == answer


def test_build_tells_when_the_keys_do_not_fit(seine, tmp_path):
    overfull = seine("filter", "build", "f", "--type", "bloom", "--capacity", 100, stdin=lines(range(1000)))
    assert overfull.returncode == 1 and b"overfull" in overfull.stderr
    for name, first in [("a", 0), ("b", 100)]:
        seine("filter", "build", name, "--type", "bloom", "--capacity", 100,
              stdin=lines(range(first, 100 + first)))
    overfull = seine("filter", "merge", "f", "a", "b")
    assert overfull.returncode == 1 and b"overfull" in overfull.stderr
    assert not (tmp_path / "f").exists()
    full = seine("filter", "build", "g", "--type", "cuckoo", "--capacity", 100, stdin=lines(range(1000)))
    assert full.returncode == 1 and b"is full" in full.stderr and b"--capacity" in full.stderr
    assert not (tmp_path / "g").exists()


@pytest.mark.parametrize("flags", [[], ["--force"]])
def test_build_does_not_overwrite_a_file_of_keys(seine, tmp_path, flags):
    (tmp_path / "urls.txt").write_bytes(b"precious\n")
    assert seine("filter", "build", "urls.txt", *flags).returncode == 2
    assert (tmp_path / "urls.txt").read_bytes() == b"precious\n"


@pytest.mark.parametrize("command, inputs", [("build", ["keys"]), ("merge", ["a", "b"])])
def test_a_filter_is_replaced_only_with_force(seine, tmp_path, command, inputs):
    (tmp_path / "keys").write_bytes(b"new\n")
    for name, key in [("a", b"new"), ("b", b"new"), ("real", b"old")]:
        seine("filter", "build", name, "--type", "bloom", "--capacity", 100, stdin=key)
    (tmp_path / "f").symlink_to("real")
    (tmp_path / "real").chmod(0o640)
    refused = seine("filter", command, "f", *inputs)
    assert refused.returncode == 2 and b"--force" in refused.stderr
    assert seine("filter", "query", "f", "old", "new").stdout == b"maybe\told\nno\tnew\n"

    assert seine("filter", command, "f", *inputs, "--force").returncode == 0
    assert seine("filter", "query", "real", "old", "new").stdout == b"no\told\nmaybe\tnew\n"
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o640
    assert sorted(file.name for file in tmp_path.iterdir()) == ["a", "b", "f", "keys", "real"]


@pytest.fixture
def reading(running, tmp_path):
    """reading("dedup") returns the process once it is in the middle of its input."""
    def start(*args):
        process = running(subprocess.Popen([BUILD / "seine", *args], cwd=tmp_path, stdin=subprocess.PIPE,
                                           stdout=subprocess.DEVNULL, stderr=subprocess.PIPE))
        process.stdin.write(b"slow\n" * 100_000)  # more than a pipe holds
        process.stdin.flush()
        return process
    return start


@pytest.mark.parametrize("command", [["filter", "build", "f"], ["dedup", "--filter", "f"]])
@pytest.mark.parametrize("in_place", [False, True])
def test_a_filter_that_appears_during_the_run_is_kept(seine, reading, tmp_path, command, in_place):
    seine("filter", "build", "other", "--capacity", 100, stdin=b"precious\n")
    precious = (tmp_path / "other").read_bytes()
    slow = reading(*command)
    (tmp_path / "f").write_bytes(precious) if in_place else (tmp_path / "other").replace(tmp_path / "f")
    slow.communicate(timeout=20)
    assert slow.returncode != 0 and (tmp_path / "f").read_bytes() == precious
    assert [file.name for file in tmp_path.glob("f*")] == ["f"]


def test_a_filter_that_dedup_is_using_is_not_written(seine, reading):
    for name in "fg":
        seine("filter", "build", name, "--type", "bloom", "--capacity", 100)
    reading("dedup", "--filter", "f")
    for args in (["merge", "f", "f", "g"], ["build", "f", "--force"]):
        refused = seine("filter", *args)
        assert refused.returncode == 1 and b"f is in use" in refused.stderr


def test_a_build_that_is_killed_leaves_no_file(reading, tmp_path):
    reading("filter", "build", "f").kill()
    assert list(tmp_path.iterdir()) == []


def test_one_key_and_one_byte_are_named_in_the_singular(seine, tmp_path):
    assert b"of 1 key at" in seine("filter", "build", "f", "--capacity", 1, "--memory-limit", 1).stderr
    (tmp_path / "f").write_bytes(b"\x89")
    assert b"it has 1 byte," in seine("filter", "info", "f").stderr


def test_merge(seine):
    for name, first in [("a", 0), ("b", 500), ("c", 1000)]:
        keys = lines(range(first, first + 1000))
        seine("filter", "build", name, "--type", "bloom", "--capacity", "2k", stdin=keys)
    slip = seine("filter", "merge", "a", "b", "c")
    assert slip.returncode == 2 and b"its keys would be lost" in slip.stderr
    assert seine("filter", "merge", "a", "./a", "b", "c").returncode == 0
    found = seine("filter", "query", "a", "--only", "maybe", stdin=lines(range(3000)))
    assert found.stdout == lines(range(2000))
    assert info(seine, "a")["keys"] == pytest.approx(2000, rel=0.03)

    seine("filter", "build", "larger", "--type", "bloom", "--capacity", "3k")
    seine("filter", "build", "grows")
    for inputs, named in [(["a", "larger"], b"capacity 3000"), (["grows", "a"], b"scalable"),
                          (["a"], b"INPUT")]:
        result = seine("filter", "merge", "out", *inputs)
        assert result.returncode == 2 and named in result.stderr


def test_a_damaged_file_is_reported(seine, tmp_path):
    seine("filter", "build", "f", "--capacity", 100, stdin=b"a\n")
    damaged = bytearray((tmp_path / "f").read_bytes())
    damaged[200] ^= 1
    (tmp_path / "f").write_bytes(damaged)
    for args in [("info", "f"), ("query", "f", "a")]:
        result = seine("filter", *args)
        assert (result.returncode, result.stdout) == (1, b"")
        assert b"f is damaged" in result.stderr
    assert seine("filter", "info", "f", "--quick").returncode == 0


def test_a_static_filter_is_sized_for_its_distinct_lines(seine):
    lines = b"".join(b"%d\n" % (number % 50_000) for number in range(150_000))
    assert seine("filter", "build", "f", "--type", "static", stdin=lines).returncode == 0
    told = json.loads(seine("filter", "info", "f", "--json").stdout)
    assert (told["type"], told["capacity"]) == ("static", 50_000) and 8 * told["bytes"] / 50_000 < 22.3
    assert seine("filter", "query", "f", "--only", "no", stdin=lines + b"other\n").stdout == b"other\n"
    assert b"takes no keys" in seine("dedup", "--filter", "f", stdin=b"a\n").stderr
