"""What `seine serve --redis-listen` keeps through a kill or a full disk, and what it refuses."""

import contextlib
import itertools
import random
import shutil
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from redis_serving import encoded
from webs import wait_until

MIB = 1 << 20


def add_until_cut_off(wire, prefix, acknowledged):
    """Each item goes into a Bloom and a cuckoo filter in one transaction."""
    with contextlib.suppress(OSError):
        for start in itertools.count(0, 20):
            items = [f"{prefix}-{i}" for i in range(start, start + 20)]
            wire.socket.sendall(b"".join(b"MULTI\nBF.ADD b %s\nCF.ADD c %s\nEXEC\n" % (2 * (item.encode(),))
                                         for item in items))
            for item in items:
                if [wire.reply() for _ in range(4)][-1] != "*2 :1 :1":
                    return
                acknowledged.append(item)


def assert_kept(server, acknowledged):
    client = server.client()
    assert all(client.bf().mexists("b", *acknowledged))
    assert all(client.execute_command("CF.MEXISTS", "c", *acknowledged))
    in_cuckoo = int(server.wire().ask("CF.INFO c").split("inserted :")[1].split()[0])
    assert client.execute_command("BF.CARD", "b") == in_cuckoo >= len(acknowledged)


def test_what_was_acknowledged_survives_kills(filter_server):
    chance = random.Random(1)
    acknowledged = []
    server = filter_server()
    assert server.wire().ask("BF.RESERVE b 1e-12 100") == "+OK"
    for life in range(5):
        enough = len(acknowledged) + chance.randrange(200, 2000)
        with ThreadPoolExecutor() as pool:
            for worker in range(3):
                pool.submit(add_until_cut_off, server.wire(), f"{life}-{worker}", acknowledged)
            try:
                wait_until(lambda: len(acknowledged) > enough)
            finally:
                server.stop(signal.SIGKILL)
        server = filter_server()
        assert_kept(server, acknowledged)


def test_a_write_that_fails_ends_the_server_and_loses_nothing(filter_server):
    server = filter_server(launcher=["prlimit", f"--fsize={MIB}"])
    assert server.wire().ask("BF.RESERVE b 1e-12 100") == "+OK"
    acknowledged = []
    add_until_cut_off(server.wire(), "item", acknowledged)
    assert server.process.wait(20) == 1
    assert "cannot write" in server.output() and "1.log" in server.output()
    assert len(acknowledged) > 1000
    assert_kept(filter_server(), acknowledged)


def replace_by_copy(folder):
    shutil.copytree(folder, folder.with_name("copy"))
    folder.rename(folder.with_name("aside"))
    folder.with_name("copy").rename(folder)


@pytest.mark.parametrize("harm, cause", [
    (shutil.rmtree, "was deleted or moved"),
    (lambda folder: folder.rename(folder.with_name("aside")), "filters was deleted or moved"),
    (lambda folder: (folder / "catalog").unlink(), "filters/catalog was deleted or moved"),
    (lambda folder: (folder / "1.log").write_bytes(b""), "filters/1.log was replaced or changed"),
    (replace_by_copy, "while the filters were served"),
], ids=["deleted", "moved", "catalog", "emptied log", "replaced"])
@pytest.mark.parametrize("stopped_at_once", [False, True])
def test_losing_its_files_ends_the_server_with_the_cause(filter_server, harm, cause, stopped_at_once):
    server = filter_server("--listen", 0)
    assert server.wire().ask("BF.ADD k a") == ":1"
    harm(server.folder / "filters")
    assert (server.stop(signal.SIGTERM) if stopped_at_once else server.process.wait(5)) == 1
    assert cause in server.output() and "Stopped." not in server.output()


@pytest.mark.parametrize("command", ["BF.MADD k", "BF.INSERT k ITEMS"])
def test_a_filter_that_is_not_reserved_skips_about_one_in_a_million(filter_server, command):
    answers = filter_server().client().execute_command(*command.split(), *range(100_000))
    # At that rate, more than 5 of these are skipped in one run of a billion.
    assert answers.count(0) <= 5


def test_a_small_filter_that_is_not_reserved_takes_one_page(filter_server):
    wire = filter_server("--redis-memory", "40K").wire()
    items = " ".join(map(str, range(100)))
    assert [wire.ask(f"BF.MADD {key} {items}")[:4] for key in range(11)] == ["*100"] * 10 + ["-OOM"]


def test_a_limit_of_one_filter_is_named_in_the_singular(filter_server):
    wire = filter_server("--redis-filters", 1).wire()
    assert [wire.ask(f"BF.ADD {key} x") for key in "ab"] == [
        ":1", "-ERR there can be at most 1 filter: raise --redis-filters"]


def test_a_nearly_full_disk_leaves_reading_and_deleting(filter_server):
    server = filter_server()
    assert [server.wire().ask("BF.ADD k a") for _ in range(3)] == [":1", ":0", ":0"]
    assert server.stop(signal.SIGTERM) == 0
    wire = filter_server("--disk-reserve", "900T").wire()
    for request in ["BF.ADD k b", "CF.RESERVE c 100"]:
        assert wire.ask(request).startswith("-MISCONF the disk is nearly full")
    assert [wire.ask("BF.MEXISTS k a b"), wire.ask("DEL k c")] == ["*2 :1 :0", ":1"]


def test_calls_that_cannot_be_served(seine, filter_server, tmp_path):
    def refusal(*flags):
        result = seine("serve", *flags, timeout=10)
        return result.returncode, result.stderr.decode()
    status, why = refusal("--dir", "new", "--redis-listen", "0.0.0.0:0")
    assert status == 2 and "--redis-listen" in why and "needs a token" in why
    server = filter_server()
    status, why = refusal("--dir", "new", "--redis-listen", server.port)
    assert status == 1 and f"cannot listen on 127.0.0.1:{server.port}" in why
    assert not (tmp_path / "new").exists()
    status, why = refusal("--dir", server.folder, "--redis-listen", 0)
    assert status != 0 and f"in use by process {server.process.pid}" in why


def test_the_number_and_memory_of_filters(filter_server):
    wire = filter_server("--redis-filters", 2, "--redis-memory", "1M").wire()
    assert wire.ask("BF.RESERVE a 0.01 1000000000").startswith("-OOM the filters can use at most 1.0 MiB")
    assert wire.ask(f"BF.ADD {'k' * 4097} x") == "-ERR a key can have at most 4,096 bytes"
    assert [wire.ask(f"BF.ADD {key} x") for key in ["k" * 4096, "b", "c"]] == [
        ":1", ":1", "-ERR there can be at most 2 filters: raise --redis-filters"]
    assert [wire.ask("DEL b"), wire.ask("BF.ADD c x")] == [":1", ":1"]


@pytest.mark.parametrize("flags, start, complaint", [
    ([], b"*1048577\r\n", "1048576 arguments"),
    ([], b"*1\r\n$67108864\r\n", "67108864 bytes"),
    ([], b"x" * 65536, "65536 bytes"),
    ([], b"*1\r\n" * 100_000, "flat array"),
    (["--token", "sesame"], b"*11\r\n", "10 arguments"),
    (["--token", "sesame"], b"*1\r\n$20000\r\n", "16384 bytes"),
    ([], b"POST / HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\nBF.ADD planted x\r\n", "not HTTP"),
], ids=["arguments", "bytes", "line", "nesting", "stranger-arguments", "stranger-bytes", "http"])
def test_a_request_past_a_limit_is_refused_before_it_has_come(filter_server, flags, start, complaint):
    server = filter_server(*flags)
    wire = server.wire()
    wire.socket.sendall(start)
    refusal = wire.reply()
    assert refusal.startswith("-ERR Protocol error") and complaint in refusal
    assert wire.reply() == ""
    assert server.client(password="sesame" if flags else None).dbsize() == 0


def test_connections_and_idle_time(filter_server):
    server = filter_server("--token", "sesame", "--redis-connections", 2, "--redis-idle", 2)
    stranger, first = server.wire(), server.wire()
    assert first.ask("AUTH sesame") == "+OK"
    second = server.wire()
    began = time.monotonic()
    assert second.ask("AUTH sesame") == "+OK"
    assert stranger.reply() == ""
    assert server.wire().reply() == "-ERR max number of clients reached"
    wait_until(lambda: "connected_clients:1" in first.ask("INFO clients"))
    assert time.monotonic() - began >= 2
    assert second.reply() == ""


def test_a_client_that_stops_reading_cannot_grow_the_server(filter_server):
    server = filter_server()
    deaf = server.wire()
    before = server.resident_bytes()
    deaf.socket.settimeout(1)
    with pytest.raises(TimeoutError):
        for _ in range(500):
            deaf.socket.sendall(encoded("ECHO", b"x" * MIB))
    assert server.resident_bytes() - before < 64 * MIB
    assert server.wire().ask("BF.ADD k a") == ":1"
    assert server.stop(signal.SIGTERM) == 0


def test_files_of_the_user_in_its_folder_are_left_alone(filter_server, tmp_path):
    folder = tmp_path / "served" / "filters"
    folder.mkdir(parents=True)
    theirs = [folder / name for name in ("mine.filter", "1-2.filter", "draft.saving")]
    stale = [folder / name for name in ("7-1-0.filter", "7-1-0.filter.saving")]
    for file in theirs + stale:
        file.write_text("text")
    filter_server()
    assert [file for file in theirs + stale if file.exists()] == theirs


def test_a_long_request_before_the_token_is_told_of_auth(filter_server):
    assert "before AUTH" in filter_server("--token", "sesame").wire().ask("BF.MADD b" + " item" * 20)
