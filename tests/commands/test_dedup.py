import bz2
import gzip
import lzma
import os
import random
import re
import signal
import subprocess

import pytest
from conftest import BUILD


def urls(numbers):
    return b"".join(b"https://example.org/page/%d\n" % number for number in numbers)


def report(result):
    found = re.search(rb"read (\S+) lines?, kept (\S+); dropped by mistake: (?:probably none|about (\S+))",
                      result.stderr)
    return [float(number.replace(b",", b"")) for number in found.groups(b"0")]


def start(folder, *args, stdin=subprocess.PIPE):
    return subprocess.Popen([BUILD / "seine", "dedup", *args], cwd=folder, stdin=stdin,
                            stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def test_keeps_first_lines_in_order_while_the_filter_grows(seine):
    numbers = random.Random(1).choices(range(30_000), k=60_000)
    result = seine("dedup", "--capacity", "100", stdin=urls(numbers))
    assert result.returncode == 0
    assert result.stdout == urls(dict.fromkeys(numbers))
    assert report(result)[:2] == [60_000, len(set(numbers))]


def test_the_first_spelling_wins_across_the_batches_of_a_large_file(seine, tmp_path):
    numbers = random.Random(3).choices(range(50_000), k=150_000)
    lines = [b"HTTP://Example.org/page/%d#%d\n" % (number, place) for place, number in enumerate(numbers)]
    first = {}
    for number, line in zip(numbers, lines):
        first.setdefault(number, line)
    (tmp_path / "input").write_bytes(b"".join(lines))
    assert seine("dedup", "input").stdout == b"".join(first.values())


def test_compares_urls_by_canonical_form_and_other_lines_as_they_are(seine):
    lines = b"HTTP://Example.org:80/a/../b#top\nhttp://example.org/%62\nWord\nword\nword\n\xff\0\n\xff\0\n"
    assert seine("dedup", stdin=lines).stdout == b"HTTP://Example.org:80/a/../b#top\nWord\nword\n\xff\0\n"
    assert seine("dedup", "--raw", stdin=lines).stdout.count(b"\n") == 5


@pytest.mark.parametrize("flags", [[], ["--raw"]])
@pytest.mark.parametrize("given, printed", [
    (b"", b""),
    (b"\xef\xbb\xbf", b""),
    (b"a\r\nb\r\na\nb", b"a\r\nb\r\n"),
    (b"\xef\xbb\xbfhttp://a.example/\nhttp://a.example/\n", b"http://a.example/\n"),
    (b"a\r", b"a\r\n"),
    (b"a\rb\nc\rd", b"a\rb\nc\rd\n"),
    (b"a\n\n\nb", b"a\n\nb\n"),
])
def test_line_ends_and_byte_order_marks(seine, flags, given, printed):
    assert seine("dedup", *flags, stdin=given).stdout == printed


@pytest.mark.parametrize("one, other", [
    ("http://a.example/item/1\t23", "http://a.example/item/12\t3"),
    ("http://a.example/1\r2", "http://a.example/12"),
    ("http://a.example/#top\t200", "http://a.example/#top\t404"),
    ("http://a.example/#top,200", "http://a.example/#top,404"),
    ("http://a.example/#top 200", "http://a.example/#top 404"),
    ("http://a.example/ issue #1", "http://a.example/ issue #2"),
    ("http://a.example/1 logs/../x", "http://a.example/2 logs/../x"),
    ("http://a.example,ann@c.example", "http://b.example,bob@c.example"),
    ("http://a.example ann@c.example", "http://b.example bob@c.example"),
    ("http://a.example;Yes", "http://a.example;yes"),
])
def test_no_column_is_lost_to_the_canonical_form(seine, one, other):
    lines = f"{one}\n{other}\n".encode()
    assert seine("dedup", stdin=lines * 2).stdout == lines


def test_a_space_in_a_url_or_around_it_makes_no_new_one(seine):
    lines = b"http://a.example/a b.pdf\n HTTP://a.example/a%20b.pdf\t\n"
    assert seine("dedup", stdin=lines).stdout == b"http://a.example/a b.pdf\n"


def test_reads_gzip_of_several_members_from_files_and_pipes(seine, tmp_path):
    lines = urls(range(60_000))
    (tmp_path / "lines.gz").write_bytes(b"".join(map(gzip.compress, [lines[:99], b"", lines[99:], lines])))
    assert seine("dedup", "lines.gz", "-", stdin=gzip.compress(b"last")).stdout == lines + b"last\n"
    with start(tmp_path) as process:
        os.write(process.stdin.fileno(), gzip.compress(b"at once\n"))
        assert process.stdout.readline() == b"at once\n"


@pytest.mark.parametrize("bad", [gzip.compress(b"b\n")[:-3], gzip.compress(b"b\n") + b"more",
                                 lzma.compress(b"b")], ids=["cut", "trailing", "xz"])
def test_a_run_that_fails_remembers_nothing(seine, tmp_path, bad):
    (tmp_path / "good").write_bytes(b"a\nold\n")
    (tmp_path / "bad").write_bytes(bad)
    seine("dedup", "--filter", "seen", stdin=b"old\n")
    failed = seine("dedup", "--filter", "seen", "good", "bad")
    assert failed.returncode == 2 and b"seen was not updated" in failed.stderr
    assert seine("dedup", "--filter", "seen", "good").stdout == b"a\n"


def test_reads_files_in_turn(seine, tmp_path):
    (tmp_path / "one").write_bytes(b"a\nb")
    (tmp_path / "two").write_bytes(b"c\nb\n")
    assert seine("dedup", "one", "-", "two", stdin=b"x\na").stdout == b"a\nb\nx\nc\n"


def test_long_lines_pass_up_to_the_limit(seine):
    longest = b"x" * 2**24 + b"\n"
    assert seine("dedup", stdin=b"a\n" + longest + longest).stdout == b"a\n" + longest
    result = seine("dedup", stdin=b"a\nx" + longest)
    assert (result.returncode, result.stdout) == (2, b"a\n")
    assert b"more than 16.0 MiB: line 2" in result.stderr


@pytest.mark.parametrize("args, stdin, named", [
    (["--error-rate", "150%"], b"", b"1.5"),
    (["--capacity", "0"], b"", b"not 0"),
    (["--capacity", "lots"], b"", b"lots"),
    (["--seed", "-1"], b"", b"-1"),
    (["--min-count", "0"], b"", b"--min-count"),
    (["missing.txt"], b"", b"missing.txt"),
    ([], "a\nb\n".encode("utf-16"), b"UTF-16"),
    ([], gzip.compress(b"a\nb\n", mtime=0)[:12], b"cut short"),
    ([], lzma.compress(b"a\nb\n"), b"xzcat"),
    ([], bz2.compress(b"a\nb\n"), b"bzcat"),
    ([], b"a\rb\r", b"carriage returns"),
])
def test_wrong_calls(seine, args, stdin, named):
    result = seine("dedup", *args, stdin=stdin)
    assert (result.returncode, result.stdout) == (2, b"")
    assert named in result.stderr


@pytest.mark.parametrize("count", [2, 3, 20])
def test_min_count_prints_on_that_sight_only(seine, count):
    numbers = random.Random(2).choices(range(500), k=500 * count)
    sights = dict.fromkeys(numbers, 0)
    expected = []
    for number in numbers:
        sights[number] += 1
        if sights[number] == count:
            expected.append(number)
    assert seine("dedup", "--min-count", count, stdin=urls(numbers)).stdout == urls(expected)


def test_a_filter_file_remembers_lines_and_sights(seine):
    assert seine("dedup", "--filter", "seen", stdin=b"a\nb\n").stdout == b"a\nb\n"
    assert seine("dedup", "--filter", "seen", stdin=b"b\nc\n").stdout == b"c\n"
    assert seine("dedup", "--filter", "seen", "--min-count", 2, stdin=b"a\na\nd\n").stdout == b""
    assert seine("dedup", "--filter", "seen", "--min-count", 2, stdin=b"d\n").stdout == b"d\n"
    changed = seine("dedup", "--filter", "seen", "--error-rate", "1%")
    assert changed.returncode == 2 and b"--error-rate 1e-09" in changed.stderr


def test_a_filter_file_that_cannot_be_used_stops_the_run_first(seine, tmp_path):
    (tmp_path / "notes").write_bytes(b"precious\n")
    for path, message in [("notes", b"not a seine filter"), ("no/folder", b"cannot save")]:
        result = seine("dedup", "--filter", path, stdin=b"a\n")
        assert (result.returncode, result.stdout) == (1, b"")
        assert message in result.stderr
    assert (tmp_path / "notes").read_bytes() == b"precious\n"


def test_an_empty_filter_file_is_a_new_one_and_a_wrong_call_makes_none(seine, tmp_path):
    assert seine("dedup", "--filter", "seen", "--capacity", 0).returncode == 2
    assert list(tmp_path.iterdir()) == []
    (tmp_path / "seen").touch()
    assert seine("dedup", "--filter", "seen", stdin=b"a\n").stdout == b"a\n"
    assert seine("dedup", "--filter", "seen", stdin=b"a\nb\n").stdout == b"b\n"


def test_a_filter_file_serves_one_run_at_a_time(seine, tmp_path):
    for line in [b"while the file is new\n", b"once it exists\n"]:
        with start(tmp_path, "--filter", "seen") as first:
            os.write(first.stdin.fileno(), line)
            assert first.stdout.readline() == line
            second = seine("dedup", "--filter", "seen", stdin=b"other\n")
            assert (second.returncode, second.stdout) == (1, b"")
            assert b"seen is in use" in second.stderr
            first.communicate()
        assert seine("dedup", "--filter", "seen", stdin=line).stdout == b""


def test_the_expected_loss_is_the_real_one(seine):
    result = seine("dedup", "--capacity", "1k", "--error-rate", "5%", stdin=urls(range(100_000)))
    read, kept, expected = report(result)
    assert expected == pytest.approx(read - kept, rel=0.1)


def test_a_filter_that_cannot_keep_its_rate_stops_before_it_loses_a_line(seine, tmp_path):
    lines = urls(range(100_000))
    result = seine("dedup", "--memory-limit", "200k", "--filter", "seen", stdin=lines)
    assert result.returncode == 1 and b"--memory-limit" in result.stderr
    assert result.stdout.count(b"\n") > 10_000 and lines.startswith(result.stdout)
    assert not (tmp_path / "seen").exists()

    seine("filter", "build", "fixed", "--type", "bloom", "--capacity", 100)
    result = seine("dedup", "--filter", "fixed", stdin=lines)
    assert result.returncode == 1 and b"--capacity" in result.stderr


def test_a_small_memory_limit_needs_no_capacity(seine, tmp_path):
    lines = urls(range(10_000))
    assert seine("dedup", "--memory-limit", "100K", "--filter", "seen", stdin=lines * 2).stdout == lines
    assert (tmp_path / "seen").stat().st_size < 101 * 1024
    assert seine("dedup", "--memory-limit", "100K", "--capacity", "1M").returncode == 2


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGHUP])
def test_streams_and_remembers_when_interrupted(seine, tmp_path, stop):
    with start(tmp_path, "--filter", "seen") as process:
        os.write(process.stdin.fileno(), b"a\na\nunfinished")
        assert process.stdout.readline() == b"a\n"
        process.send_signal(stop)
        assert process.wait(10) == 130
    assert seine("dedup", "--filter", "seen", stdin=b"a\nunfinished\n").stdout == b"unfinished\n"


@pytest.mark.parametrize("flags", [[], ["--filter", "seen"]])
def test_a_closed_pipe_ends_the_run_and_loses_no_line(seine, tmp_path, flags):
    lines = urls(range(100_000))
    (tmp_path / "input").write_bytes(lines)
    with start(tmp_path, "input", *flags) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.wait(10) == 0
        assert (process.stderr.read() == b"") == (not flags)
    assert seine("dedup", "input", *flags).stdout == lines


def test_a_closed_pipe_ends_the_run_while_the_input_stays_open(tmp_path):
    with start(tmp_path) as process:
        process.stdout.close()
        os.write(process.stdin.fileno(), urls(range(2000)))
        assert process.wait(10) == 0


def test_a_full_disk_is_an_error():
    with open("/dev/full", "wb") as full:
        result = subprocess.run([BUILD / "seine", "dedup"], input=b"a\n", stdout=full, stderr=subprocess.PIPE)
    assert result.returncode == 1 and b"No space left" in result.stderr
