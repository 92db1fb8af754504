"""No page leads the crawler to a private address. Each address here is that of a server of the test."""

import pytest

from fetching import Crawl, sitemap_index, typed, urlset
from webs import NameServer, Reply, page, redirect, text


@pytest.fixture
def dns(running):
    """The address of a name server that answers 127.0.0.1 for every name but those under missing.test."""
    return running(NameServer(lambda name: 3 if name.endswith("missing.test") else "127.0.0.1")).host


@pytest.fixture
def inside(server):
    """The server that is to be left alone."""
    return server(default="secret")


ROADS = {
    "link": lambda url, _: {"/": page(url)},
    "asset": lambda url, _: {"/": f'<img src="{url}">'},
    "redirect": lambda url, _: {"/": redirect(url)},
    "refresh": lambda url, _: {"/": Reply(headers={"Refresh": f"0; url={url}"})},
    "sitemap": lambda url, _: {"/robots.txt": text(f"Sitemap: {url}")},
    "sitemap entry": lambda url, own: {"/robots.txt": text(f"Sitemap: {own}"),
                                       "/map": typed(urlset(url), None)},
    "sitemap index": lambda url, own: {"/robots.txt": text(f"Sitemap: {own}"),
                                       "/map": typed(sitemap_index(url), None)},
}


@pytest.mark.parametrize("road", ROADS)
def test_each_road_is_closed_until_it_is_allowed(server, inside, tmp_path, road):
    site = server(address="127.0.0.2")
    site.routes = ROADS[road](inside.url("/admin"), site.url("/map"))
    args = [site.url(), "--scope", "any", "--assets"]
    crawl = Crawl(tmp_path, *args)
    assert inside.log() == []
    assert crawl.totals()["urls"]["dropped"]["private_address"] == 1
    assert "--allow-private" in crawl.output

    Crawl(tmp_path, *args, "--allow-private")
    assert inside.targets() == ["/admin"]


def test_robots_txt_cannot_redirect_there(server, inside, tmp_path):
    site = server({"/robots.txt": redirect(inside.url("/admin"))}, address="127.0.0.2")
    assert "not a public address" in Crawl(tmp_path, site.url(), status=3).output
    assert inside.log() == site.targets() == []


def test_no_spelling_and_no_name_gets_through(server, inside, dns, tmp_path):
    hosts = ["2130706433", "0x7f.1", "0177.0.0.1", "127.1.", "%31%32%37.0.0.1", "&#9312;27.0.0.1",
             "[::ffff:127.0.0.1]", "LOCALHOST", "localhost.", "app.localhost", "alias.test"]
    site = server({"/": page(*(f"http://{host}:{inside.port}/{n}" for n, host in enumerate(hosts)))})
    args = [site.url(), "--scope", "any", "--dns-servers", dns]
    assert Crawl(tmp_path, *args).totals()["urls"]["dropped"]["private_address"] == len(hosts)
    assert inside.log() == []

    Crawl(tmp_path, *args, "--allow-private")
    assert len(inside.targets()) == len(hosts)


@pytest.mark.parametrize("args", [[], ["--resolve", "*:{}:127.0.0.1"]])
def test_a_proxy_is_not_asked_for_a_private_address(server, inside, proxy, tmp_path, args):
    site, through = server({"/": page(inside.url(), f"http://localhost:{inside.port}/")}), proxy()
    crawl = Crawl(tmp_path, site.url(), "--scope", "any", "--proxy", through.url,
                  *(arg.format(inside.port) for arg in args))
    assert crawl.totals()["urls"]["dropped"]["private_address"] == 2
    assert {request.host for request in through.log()} == {site.host}


def test_a_proxy_is_not_asked_for_a_name_of_its_own_network(server, tmp_path):
    names = ["wiki", "wiki.", "printer.local", "db.eu.internal", "nas.lan.", "router.home.arpa"]
    links = page(*(f"http://{name}/" for name in [*names, "plan.test", "lan.test"]))
    through = server({"http://docs/": links}, default="ok")
    crawl = Crawl(tmp_path, "http://docs/", "--scope", "any", "--proxy", through.url())
    assert crawl.totals()["urls"]["dropped"]["private_address"] == len(names)
    assert {request.headers["host"] for request in through.log()} == {"docs", "plan.test", "lan.test"}


@pytest.mark.parametrize("host, in_a_list, reached", [
    ("alias.test", False, True), ("alias.test", True, False), ("127.0.0.1", True, True),
    ("localhost", True, True)])
def test_which_seeds_are_exempt(inside, dns, tmp_path, host, in_a_list, reached):
    seed = f"http://{host}:{inside.port}/"
    (tmp_path / "seeds.txt").write_text(seed)
    crawl = Crawl(tmp_path, *(["--seeds", "seeds.txt"] if in_a_list else [seed]), "--dns-servers", dns,
                  status=0 if reached else 3)
    assert inside.targets() == (["/"] if reached else [])
    assert ("--allow-private" in crawl.output) != reached


def test_a_host_given_to_resolve_is_exempt(server, inside, dns, tmp_path):
    site = server({"/": page(f"//given.test:{inside.port}/given", f"//alias.test:{inside.port}/alias")})
    Crawl(tmp_path, site.url(), "--scope", "any", "--dns-servers", dns,
          "--resolve", f"given.test:{inside.port}:127.0.0.1")
    assert inside.targets() == ["/given"]


def test_a_name_that_does_not_exist(inside, dns, tmp_path):
    crawl = Crawl(tmp_path, f"http://missing.test:{inside.port}/", "--dns-servers", dns, status=3)
    assert "(host not found)" in crawl.output
