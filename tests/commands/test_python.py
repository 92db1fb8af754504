"""The Python package `seine`, and every example in its manual."""

import copy
import importlib
import itertools
import json
import os
import pickle
import random
import re
import signal
import subprocess
import sys
import tarfile
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from python_package import TOP, blocks, run
from webs import BUILD


@pytest.fixture(scope="module")
def Bloom(package):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(package.site)
        return importlib.import_module("seine").ScalableBloom


@pytest.fixture
def python(package, tmp_path):
    """Runs a program in a process of its own, and returns what it prints."""
    env = package.env(PATH=f"{BUILD.resolve()}:{os.environ['PATH']}")
    return lambda source: run(sys.executable, "-X", "dev", "-c", source, cwd=tmp_path, env=env)


def urls(count, start=0):
    return [f"https://a.example/{n}" for n in range(start, start + count)]


def test_the_archives_hold_the_filters_alone(package, seine):
    version = seine("--version").stdout.split()[1].decode()
    assert package.wheel.name.startswith(f"seine-{version}-cp310-abi3-")
    with zipfile.ZipFile(package.wheel) as wheel:
        assert {"seine/py.typed", "seine/_filters.pyi", "seine/_filters.abi3.so"} < set(wheel.namelist())
        assert b"Requires-Dist" not in wheel.read(f"seine-{version}.dist-info/METADATA")
    with tarfile.open(package.archive) as archive:
        folders = {name.split("/")[1] for name in archive.getnames() if name.count("/") > 1}
    assert folders == {"base", "docs", "filters", "frontier"}


def test_a_missing_xxhash_is_named_with_its_package(tmp_path):
    result = subprocess.run(["c++", "-E", "-nostdinc", "-I", tmp_path, TOP / "filters/python/module.cpp"],
                            capture_output=True)
    assert re.search(rb"error.*xxhash.h is missing.*libxxhash-dev", result.stderr.splitlines()[0])


def test_the_manuals_programs_print_what_it_says(python):
    programs, printed = blocks("python", "python.md"), blocks("text", "python.md")
    assert len(programs) == len(printed) >= 3
    assert [python(program) for program in programs] == printed


def test_the_types_match_the_module_and_catch_a_mistake(package, tmp_path):
    run(sys.executable, "-m", "mypy.stubtest", "seine._filters", "seine._urls", cwd=tmp_path,
        env=package.env())
    for number, program in enumerate(blocks("python", "python.md")):
        (tmp_path / f"manual{number}.py").write_text(program)
    (tmp_path / "wrong.py").write_text("import seine\nseine.ScalableBloom().add(1)\n")
    result = subprocess.run([sys.executable, "-m", "mypy", "--strict", "."], cwd=tmp_path, env=package.env(),
                            capture_output=True, text=True)
    assert re.findall(r"^(\S+): error", result.stdout, re.MULTILINE) == ["wrong.py:2"], result.stdout


def test_it_answers_as_a_set_does_while_it_grows(Bloom):
    chance = random.Random(1)
    seen, model = Bloom(capacity=10, error_rate=1e-12), set()
    for size in [0, 1, 255, 256, 257, 5000] * 5:
        keys = [str(chance.randrange(20_000)) for _ in range(size)]
        assert seen.contains_many(keys) == [key in seen for key in keys] == [key in model for key in keys]
        new = [key not in model and not model.add(key) for key in keys]
        offer = chance.choice([seen.add_many, lambda batch: list(map(seen.add, batch))])
        assert offer(chance.choice([list, tuple, iter])(keys)) == new
    stats = seen.stats()
    assert len(seen) == stats["keys"] == len(model)
    assert stats["layers"] > 5 and 0 < stats["error_rate"] < 1e-12
    assert stats["bytes"] < sys.getsizeof(seen) < stats["bytes"] + 100
    assert repr(seen) == f"<seine.ScalableBloom of {len(model)} keys, error rate under 1e-12>"


def test_a_str_is_its_utf8_and_every_str_is_a_key(Bloom):
    class Link(str):
        pass

    keys = ["", "\0", "a", "a\0b", "é", "e\u0301", "\U0001f600", "\ud83d\ude00",
            "\ud800", "\udc80", "?", "\ufffd"]
    seen = Bloom()
    assert seen.add_many(keys) == [True] * len(keys)
    assert not any(seen.add(key.encode("utf-8", "surrogatepass")) or seen.add(Link(key)) for key in keys)
    assert b"\x80" not in seen and "é".encode("latin-1") not in seen


@pytest.mark.parametrize("key", [None, 1, 1.5, ("a",), bytearray(b"a")], ids=repr)
def test_a_key_of_another_type_is_refused_and_spoils_no_batch(Bloom, key):
    seen = Bloom()
    batch = [*urls(100_000), key]
    for call in (lambda: seen.add(key), lambda: key in seen, lambda: seen.add_many(batch),
                 lambda: seen.contains_many(batch)):
        with pytest.raises(TypeError, match=f"^a key must be str or bytes, not {type(key).__name__}$"):
            call()
    assert len(seen) == 0


def test_a_batch_that_raises_or_is_one_key_adds_nothing(Bloom):
    seen = Bloom()
    with pytest.raises(ZeroDivisionError):
        seen.add_many(str(1 / n) for n in range(-1000, 1))
    for batch in ("abc", b"abc", None):
        with pytest.raises(TypeError, match="iterable"):
            seen.add_many(batch)
    assert len(seen) == 0


def test_a_signal_interrupts_an_endless_batch(Bloom):
    seen = Bloom()
    before = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    keys = itertools.repeat("a", 50_000_000)
    with pytest.raises(KeyboardInterrupt):
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.01)
        seen.add_many(keys)
    signal.signal(signal.SIGVTALRM, before)
    assert next(keys) and len(seen) == 0


def test_a_batch_keeps_no_key(Bloom):
    key = "".join(["a", "b"])
    references = sys.getrefcount(key)
    counts = []
    Bloom().add_many(counts.append(sys.getrefcount(key)) or key for _ in range(1000))
    assert set(counts) == {references} == {sys.getrefcount(key)}


@pytest.mark.parametrize("options, error, words", [
    ({"capacity": 0}, ValueError, "at least 1"),
    ({"capacity": -1}, ValueError, "capacity must not be negative"),
    ({"capacity": 2**64}, ValueError, "capacity must not be"),
    ({"capacity": 1e6}, TypeError, "capacity must be an int, not float"),
    ({"capacity": 2**62}, (ValueError, MemoryError), str(2**62)),
    ({"error_rate": 1}, ValueError, "between 0 and 1"),
    ({"error_rate": float("nan")}, ValueError, "between 0 and 1"),
    ({"error_rate": "1%"}, TypeError, "number"),
    ({"seed": -1}, ValueError, "seed must not be negative"),
    ({"size": 1}, TypeError, "size"),
], ids=str)
def test_a_wrong_option_is_named(Bloom, options, error, words):
    with pytest.raises(error, match=words):
        Bloom(**options)


def test_running_out_of_memory_leaves_the_filter_usable(python):
    assert python("""if True:
        import itertools, resource, seine
        seen = seine.ScalableBloom()
        resource.setrlimit(resource.RLIMIT_AS, (200 << 20, 200 << 20))
        for call in (lambda: seine.ScalableBloom(10**9), lambda: seen.add_many(itertools.repeat("a"))):
            try:
                call()
            except MemoryError:
                print(seen.add("a") if "b" in seen else seen.add("b"))
        """) == "True\nTrue\n"


def test_a_batch_that_runs_out_of_memory_tells_which_keys_went_in(python):
    assert python("""if True:
        import pathlib, resource, seine
        seen = seine.ScalableBloom(500_000, 1e-15)
        seen.add_many(map(str, range(499_000)))
        keys = [f"new {n}" for n in range(3000)]
        used = int(pathlib.Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + (4 << 20),) * 2)
        try:
            seen.add_many(keys)
        except MemoryError as error:
            print(sum(error.results), error.results == seen.contains_many(keys))
        """) == "1000 True\n"


def test_of_racing_threads_at_most_one_wins_each_key(Bloom, tmp_path):
    seen, keys = Bloom(capacity=100, error_rate=1e-12), urls(200_000)

    def offer(_):
        won = [new for at in range(0, len(keys), 5000) for new in seen.add_many(keys[at:at + 5000])]
        seen.save(tmp_path / "f")
        return won

    with ThreadPoolExecutor(4) as pool:
        winners = list(map(sum, zip(*pool.map(offer, range(4)))))
    # Each of the 11 layers may cost a key for each further thread: see scalable_bloom.hpp.
    assert max(winners) == 1 and winners.count(0) <= 11 * 3
    assert all(Bloom.load(tmp_path / "f").contains_many(keys))


@pytest.mark.parametrize("call", ["add_many", "contains_many", "save", "load"])
def test_other_threads_run_meanwhile(Bloom, call, tmp_path):
    seen = Bloom()
    seen.save(tmp_path / "f")
    argument = urls(100_000) if call.endswith("many") else str(tmp_path / "f")
    go, ran = threading.Event(), []
    other = threading.Thread(target=lambda: ran.append(go.wait()))
    interval = sys.getswitchinterval()
    # From here on, the other thread runs only when this one gives up the lock.
    sys.setswitchinterval(1000)
    try:
        other.start()
        go.set()
        assert any([getattr(seen, call)(argument), bool(ran)][1] for _ in range(1000))
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_python_exits_cleanly_while_daemon_threads_add(python):
    assert python("""if True:
        import seine, threading, time
        def work(seen=seine.ScalableBloom(), keys=["a"] * 1000):
            while True:
                seen.add_many(keys), seine.ScalableBloom(10)
        for _ in range(4):
            threading.Thread(target=work, daemon=True).start()
        time.sleep(0.05)
        """) == ""


def test_a_forked_child_has_its_own_copy_even_amid_a_batch(python):
    assert python("""if True:
        import os, seine, threading, warnings
        warnings.simplefilter("ignore")
        seen = seine.ScalableBloom(capacity=10, error_rate=1e-12)
        seen.add("parent")
        keys = list(map(str, range(500_000)))
        busy = threading.Thread(target=seen.add_many, args=[keys])
        busy.start()
        while len(seen) == 1:
            pass
        if os.fork() == 0:
            seen.add_many(keys)
            os._exit(0 if seen.add("child") and "parent" in seen and all(seen.contains_many(keys)) else 1)
        busy.join()
        print(os.wait()[1], "child" in seen)
        """) == "0 False\n"


def test_pickling_and_copying_name_what_to_do_instead(Bloom):
    for call in (pickle.dumps, lambda seen: pickle.dumps(seen, 0), copy.copy, copy.deepcopy):
        with pytest.raises(TypeError, match=r"save\(\) and load\(\)"):
            call(Bloom())


def test_files_are_those_of_the_command_and_the_library(Bloom, seine, tmp_path):
    keys = [*urls(3000), "HTTP://é"]
    lines = "\n".join(keys).encode()
    seine("filter", "build", "theirs", "--raw", "--capacity", 100, "--error-rate", 1e-9, "--seed", 7,
          stdin=lines)
    ours = Bloom(100, 1e-9, seed=7)
    ours.add_many(keys)
    ours.save(tmp_path / "ours")
    assert (tmp_path / "ours").read_bytes() == (tmp_path / "theirs").read_bytes()

    assert seine("dedup", "--raw", "--filter", "ours", stdin=lines + b"\nmore\n").stdout == b"more\n"
    loaded = Bloom.load(tmp_path / "ours")
    assert loaded.add_many([*keys, "more", "again"]) == [False] * (len(keys) + 1) + [True]
    info = json.loads(seine("filter", "info", "--json", "theirs").stdout)
    assert ours.stats()["bytes"] == info["bytes"] and len(ours) == info["keys"]

    stored = Bloom.load(TOP / "tests/fixtures/filters/scalable-v1.filter")
    assert [n for n in range(200) if str(n) in stored] == list(range(1, 101))


def test_python_and_the_shell_spell_a_files_keys_alike(Bloom, seine, tmp_path):
    odd, plain = "HTTP://Faß.example:80/a/../b#top", "http://xn--fa-hia.example/b"
    assert sys.modules["seine"].canonical_url(odd) == plain
    with pytest.raises(ValueError, match="mailto"):
        sys.modules["seine"].canonical_url(b"mailto:ann@a.example")
    for canonical in (False, True):
        ours = Bloom(100, canonical=canonical)
        assert ours.add_many([odd, plain.encode(), "word\ud800"]) == [True, not canonical, True]
        ours.save(tmp_path / "ours")
        asked = seine("filter", "query", "ours", odd, odd + "ic").stdout.decode()
        assert asked.split()[::2] == ["maybe", "maybe" if canonical else "no"]

    seine("filter", "build", "theirs", "--capacity", 100, stdin=f"{plain}\n{plain}\t1".encode())
    theirs = Bloom.load(tmp_path / "theirs")
    assert theirs.canonical and not Bloom(100).canonical
    assert odd in theirs and theirs.contains_many([f"{plain}\t1", f"{plain}1"]) == [True, False]


def test_raw_keys_need_no_icu(python):
    assert python("import pathlib, seine; seine.ScalableBloom().add('a'); "
                  "print('libicu' in pathlib.Path('/proc/self/maps').read_text())") == "False\n"


def test_a_file_that_cannot_be_used_raises_what_python_would(Bloom, tmp_path):
    odd = os.fsdecode(bytes(tmp_path) + b"/\xff")
    with pytest.raises(FileNotFoundError) as missing:
        Bloom.load(odd)
    assert odd in str(missing.value)
    with pytest.raises(IsADirectoryError):
        Bloom().save(tmp_path)
    with pytest.raises(ValueError, match="null"):
        Bloom().save(f"{tmp_path}/a\0b")
    with pytest.raises(TypeError, match="PathLike"):
        Bloom().save(None)
    with pytest.raises(ValueError, match="holds a cuckoo filter"):
        Bloom.load(TOP / "tests/fixtures/filters/cuckoo-v1.filter")
    Bloom().save(os.fsencode(odd))
    os.truncate(odd, 5000)
    with pytest.raises(ValueError, match="cut short"):
        Bloom.load(odd)


def test_a_directory_keeps_the_keys_in_less_memory(Bloom, tmp_path):
    seen = Bloom(directory=tmp_path / "seen", canonical=True)
    assert seen.add("HTTP://A.example") and sum(seen.add_many(map(str, range(1_000_000)))) > 999_990
    seen.sync()
    assert 8 * seen.stats()["bytes"] / len(seen) < 28
    with pytest.raises(OSError, match="another filter is using"):
        Bloom(directory=tmp_path / "seen", canonical=True)
    del seen
    with pytest.raises(ValueError, match="the form canonical, not raw"):
        Bloom(directory=tmp_path / "seen")
    assert "http://a.example/" in Bloom(directory=tmp_path / "seen", canonical=True)


def test_a_forked_child_leaves_the_directory_to_its_parent(python):
    assert python("""
import os, seine
seen = seine.ScalableBloom(directory="seen")
seen.add("parent")
reopened = os.pipe()
if os.fork() == 0:
    os.close(reopened[1])
    seen.add("child")
    try:
        seen.sync()
    except OSError as error:
        os.read(reopened[0], 1)
        print("parent process" in str(error))
else:
    del seen
    print(seine.ScalableBloom(directory="seen").contains_many(["parent", "child"]), flush=True)
    os.write(reopened[1], b".")
    os.wait()
""") == "[True, False]\nTrue\n"


def test_a_static_filter_is_shared_with_the_command(Bloom, seine, tmp_path):
    Static = sys.modules["seine"].StaticFilter
    known = Static(iter(["HTTP://A.example", b"two"]), 1e-9, seed=3, canonical=True)
    assert known.contains_many(["http://a.example/", "two", "three"]) == [True, True, False]
    assert not hasattr(known, "add") and repr(known).startswith("<seine.StaticFilter of 2 keys")
    known.save(tmp_path / "f")
    assert seine("filter", "query", "f", "two", "three").stdout == b"maybe\ttwo\nno\tthree\n"
    assert "two" in Static.load(tmp_path / "f")
    with pytest.raises(ValueError, match="holds a static filter"):
        Bloom.load(tmp_path / "f")
