import json

import pytest


def lines(numbers):
    return b"".join(b"%d\n" % number for number in numbers)


def info(seine, path):
    return json.loads(seine("filter", "info", path, "--json").stdout)


@pytest.mark.parametrize("args, bits, hashes", [
    (["10M", "1%"], "95,850,584", "7"),
    (["--capacity", "1e7", "--error-rate", "0.001"], "143,775,876", "10"),
    (["2e9"], "57,510,350,265", "20"),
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
    assert seine("filter", "query", "f", "http://example.org/#a", "--raw").stdout.startswith(b"no")
    assert seine("dedup", "--filter", "f", stdin=b"http://example.org/\n").stdout == b""


def test_build_tells_when_the_keys_do_not_fit(seine, tmp_path):
    overfull = seine("filter", "build", "f", "--type", "bloom", "--capacity", 100, stdin=lines(range(1000)))
    assert overfull.returncode == 0 and b"overfull" in overfull.stderr
    full = seine("filter", "build", "g", "--type", "cuckoo", "--capacity", 100, stdin=lines(range(1000)))
    assert full.returncode == 1 and b"is full" in full.stderr and b"--capacity" in full.stderr
    assert not (tmp_path / "g").exists()


def test_build_does_not_overwrite_a_file_of_keys(seine, tmp_path):
    (tmp_path / "urls.txt").write_bytes(b"precious\n")
    assert seine("filter", "build", "urls.txt").returncode == 2
    assert (tmp_path / "urls.txt").read_bytes() == b"precious\n"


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
