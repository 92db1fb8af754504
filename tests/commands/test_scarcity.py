"""A crawl with little room on its disk, or few file descriptors."""

import random
import re
import shutil
import subprocess
import threading
import time

import pytest

from crawling import CRAWL, Background, logged
from fetching import raw
from isolation import isolated, mount
from webs import BUILD, Raw, Reply, page, wait_until

MIB = 1 << 20


@pytest.fixture
def sites(server, tmp_path):
    """sites(count, route) serves so many hosts, and gives the flags that crawl them all at once."""
    def make(count, route):
        site = server({"/robots.txt": ""}, default=route)
        (tmp_path / "seeds.txt").write_text("".join(f"http://h{n}.test:{site.port}/\n" for n in range(count)))
        return ["--seeds", tmp_path / "seeds.txt", "--resolve", f"*:{site.port}:127.0.0.1", "--per-ip", count]
    return make


def small_disk(tmp_path, mib):
    disk = tmp_path / "disk"
    disk.mkdir()
    mount("-t", "tmpfs", "-o", f"size={mib}m", "tmpfs", disk)
    return disk


def lingering(body, announced=True):
    """The last byte is late, so that many bodies are under way together."""
    def write(connection, request):
        length = b"Content-Length: %d\r\n" % (len(body) + 9) if announced else b""
        connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n%s\r\n%s" % (length, body))
        time.sleep(0.2)
        connection.sendall(request.headers["host"][:9].encode())
    return Raw(write)


@pytest.mark.parametrize("announced, args", [(True, []), (False, []), (True, ["--no-warc"])],
                         ids=["length", "no length", "no archive"])
@isolated
def test_large_bodies_take_turns_on_a_small_disk(sites, tmp_path, announced, args):
    disk, least_free, done = small_disk(tmp_path, 60), [60 * MIB], threading.Event()

    def watch():
        while not done.wait(0.002):
            least_free[0] = min(least_free[0], shutil.disk_usage(disk).free)

    threading.Thread(target=watch, daemon=True).start()
    with Background(disk, *CRAWL, *sites(30, lingering(b" " * (4 * MIB), announced)), "--max-body", "5M",
                    "--retries", 0, "--disk-reserve", "10M", *args) as crawl:
        assert crawl.wait() == 0, crawl.output()
    done.set()
    assert [(line["bytes"], line.get("error")) for line in logged(disk)] == [(4 * MIB + 9, None)] * 30
    assert least_free[0] > 9 * MIB


@pytest.mark.parametrize("count, size", [(100, MIB // 2), (4, 8 * MIB)], ids=["small", "large"])
@isolated
def test_an_archive_that_does_not_fit_pauses_the_crawl_until_it_does(sites, tmp_path, count, size):
    disk = small_disk(tmp_path, 30)
    with Background(disk, *CRAWL, *sites(count, lingering(random.Random(1).randbytes(size))), "--retries", 0,
                    "--disk-reserve", "3M") as crawl:
        wait_until(lambda: "Paused" in crawl.output() or crawl.has_ended())
        assert shutil.disk_usage(disk).free > 2 * MIB
        mount("-o", "remount,size=200m", disk)
        assert crawl.wait() == 0, crawl.output()
    assert [line["bytes"] for line in logged(disk)] == [size + 9] * count


def with_files(limit, tmp_path, *args):
    return subprocess.run(["prlimit", f"--nofile={limit}", BUILD / "seine", *map(str, args)], cwd=tmp_path,
                          stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=20)


def test_too_few_descriptors_are_refused_with_a_number_that_works(sites, tmp_path):
    body = page("/next").body + " " * (2 * MIB)
    command = [*CRAWL, *sites(20, Reply(body, headers={"Set-Cookie": "a=b"})), "--retries", 0, "--threads", 8]
    refused = with_files(24, tmp_path, *command)
    assert refused.returncode == 1 and not (tmp_path / "crawl").exists()
    needed = int(re.search(r"at least (\d+) are needed", refused.stderr)[1])
    for limit in (needed, 2 * needed):
        assert with_files(limit, tmp_path, *command).returncode == 0
        assert [line["status"] for line in logged(tmp_path)] == [200] * 40
        shutil.rmtree(tmp_path / "crawl")


def test_lenient_requests_give_their_descriptors_back(sites, tmp_path):
    flags = sites(100, raw(b"HTTP/1.1 200 OK\r\nno colon\r\n\r\n"))
    assert with_files(80, tmp_path, *CRAWL, *flags, "--retries", 0).returncode == 0
    assert [line["status"] for line in logged(tmp_path)] == [200] * 100
