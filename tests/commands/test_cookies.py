"""Cookies: one header, bounded memory, and what lasts across a restart."""

import shutil
import stat
import threading
from pathlib import Path

import pytest

from crawling import CRAWL, Background, logged, succeeded
from fetching import Crawl
from webs import Raw, Reply, page, wait_until


def setting(*cookies, links=()):
    return Reply(page(*links).body, headers={"Set-Cookie": list(cookies)})


def cookies_of(site, target):
    """Of the last request for it."""
    return [request for request in site.log() if request.target == target][-1].headers.get("cookie")


def cookie_file(tmp_path, value):
    (tmp_path / "cookies.txt").write_text(f"127.0.0.1\tFALSE\t/\tFALSE\t0\tid\t{value}\n")
    return ["--cookies", "cookies.txt"]


def cookie_header(_, value):
    return ["--header", f"Cookie: id={value}"]


each_way = pytest.mark.parametrize("give", [cookie_file, cookie_header])


@pytest.mark.parametrize("args, expected", [([], "a=b; x=y; c=d"), (["--no-cookies"], "a=b; x=y")])
def test_there_is_one_cookie_header(server, tmp_path, args, expected):
    site = server({"/": setting("c=d", links=["/next"])})
    Crawl(tmp_path, site.url(), "--header", "Cookie: a=b", "--header", "cookie: x=y", *args)
    assert cookies_of(site, "/next") == expected


def test_a_crawl_without_cookies_makes_no_store(server, tmp_path):
    assert not (Crawl(tmp_path, server({"/": "ok"}).url()).folder / "state" / "cookies").exists()


def test_cookies_outlast_a_kill_and_are_private(seine, server, tmp_path):
    killed = threading.Event()
    site = server({"/": setting("visit=1", "gone=1", links=["/a"]),
                   "/a": setting("gone=; Max-Age=0", links=["/b"]),
                   "/b": [Raw(lambda *_: killed.wait(20)), "ok"]})
    with Background(tmp_path, *CRAWL, site.url()):
        wait_until(lambda: "/b" in site.targets() and b'"fetched":2' in
                   seine("stats", "crawl", "--json").stdout.replace(b" ", b""))
    killed.set()
    succeeded(seine(*CRAWL, site.url()))
    assert (site.targets(), cookies_of(site, "/b")) == (["/", "/a", "/b", "/b"], "visit=1")
    assert len(logged(tmp_path)) == 3
    assert stat.S_IMODE((tmp_path / "crawl" / "state" / "cookies").stat().st_mode) == 0o700


@each_way
def test_a_rotation_lasts_until_the_user_gives_another_login(server, tmp_path, give):
    site = server({"/": setting("id=rotated", links=["/next"])})
    folder = Crawl(tmp_path, site.url(), *give(tmp_path, "walnut")).folder
    Crawl(tmp_path, site.url("/same"), *give(tmp_path, "walnut"), folder=folder)
    Crawl(tmp_path, site.url("/changed"), *give(tmp_path, "hazel"), folder=folder)
    assert [cookies_of(site, target) for target in ("/", "/next", "/same", "/changed")] == [
        "id=walnut", "id=rotated", "id=rotated", "id=hazel"]


@each_way
def test_the_users_cookie_is_not_stored_even_if_the_server_repeats_it(server, tmp_path, give):
    site = server({"/": setting("id=Qw7walnutZx; Max-Age=999", "more=1")})
    first = Crawl(tmp_path, site.url(), *give(tmp_path, "Qw7walnutZx"))
    assert b"walnut" not in first.everything_written()
    Crawl(tmp_path, site.url("/again"), *give(tmp_path, "Qw7walnutZx"), folder=first.folder)
    assert cookies_of(site, "/again") == "id=Qw7walnutZx; more=1"


@each_way
def test_a_flood_pushes_out_old_cookies_and_not_the_login(server, tmp_path, give):
    def flood(request):
        n = int(request.target[1:])
        return setting(*(f"c{n}-{i}=1" for i in range(40)), links=[f"/{min(n + 1, 20)}"])

    site = server({"/robots.txt": "", "/": setting("id=rotated", "first=1", links=["/0"])}, default=flood)
    Crawl(tmp_path, site.url(), *give(tmp_path, "walnut"))
    last = cookies_of(site, "/20").split("; ")
    assert len(last) == 300 and {"id=rotated", "c19-39=1"} < set(last) and "first=1" not in last


def test_memory_does_not_grow_with_the_cookies_of_idle_sites(server, tmp_path):
    def answer(request):
        if request.target == "/":
            name = request.headers["host"]
            return setting(f"site={name}", *(f"c{n}={'x' * 4000}; Path=/big" for n in range(29)))
        return Reply(status=404)

    site = server(default=answer)
    seeds = [f"http://site{n}.test:{site.port}/" for n in range(2500)]  # 290 MB of cookies
    (tmp_path / "seeds.txt").write_text("\n".join(seeds))
    args = ["--resolve", f"*:{site.port}:127.0.0.1", "--no-warc"]
    crawl = Crawl(tmp_path, "--seeds", "seeds.txt", *args)
    assert crawl.peak_mib < 250
    Crawl(tmp_path, seeds[0] + "again", *args, folder=crawl.folder)
    assert cookies_of(site, "/again") == f"site=site0.test:{site.port}"


def test_the_stored_cookies_of_version_1(server, tmp_path):
    site = server(default="ok")
    folder = Crawl(tmp_path, site.url()).folder
    shutil.copytree(Path(__file__).parents[1] / "fixtures" / "cookies_v1", folder / "state" / "cookies")
    Crawl(tmp_path, f"http://www.shop.test:{site.port}/cart/1", "--resolve", f"*:{site.port}:127.0.0.1",
          folder=folder)
    assert cookies_of(site, "/cart/1") == "cart=2; visit=1"
    assert stat.S_IMODE((folder / "state" / "cookies").stat().st_mode) == 0o700


def test_deleting_their_folder_starts_without_cookies(server, tmp_path):
    site = server({"/": setting("old=1"), "/again": setting("new=1", links=["/last"])}, default="ok")
    folder = Crawl(tmp_path, site.url()).folder
    shutil.rmtree(folder / "state" / "cookies")
    Crawl(tmp_path, site.url("/again"), folder=folder)
    assert (cookies_of(site, "/again"), cookies_of(site, "/last")) == (None, "new=1")


def test_damaged_cookies_are_refused_until_a_repair(seine, server, tmp_path):
    site = server({"/": setting("old=1")}, default="ok")
    folder = Crawl(tmp_path, site.url()).folder
    for table in (folder / "state" / "cookies" / "db").glob("*.sst"):
        table.write_bytes(bytes(table.stat().st_size))
    refused = Crawl(tmp_path, site.url("/again"), folder=folder, status=1)
    assert f"seine repair {folder}" in refused.output and site.targets() == ["/"]
    repaired = seine("repair", folder)
    assert "Repaired" in succeeded(repaired) and b"without the cookies" in repaired.stderr
    Crawl(tmp_path, site.url("/again"), folder=folder)
    assert site.targets() == ["/", "/again"]
