"""Looking names up, and telling a dead host from a dead network."""

import pytest

from fetching import Crawl
from isolation import isolated, mount
from webs import NameServer, Reply, page

SERVFAIL, NXDOMAIN, REFUSED = 2, 3, 5


def only_the_office(name):
    return "127.0.0.1" if name.endswith(".office.test") else NXDOMAIN


@pytest.mark.parametrize("name", ["wiki", "wiki.lan"])
def test_the_search_list_is_not_used_with_dns_servers(server, running, tmp_path, monkeypatch, name):
    monkeypatch.setenv("LOCALDOMAIN", "office.test")
    names, inside = running(NameServer(only_the_office)), server(default="secret")
    site = server({"/": page(f"http://{name}:{inside.port}/")})
    crawl = Crawl(tmp_path, site.url(), f"http://seed:{inside.port}/", "--scope", "any", "--allow-private",
                  "--dns-servers", names.host)
    assert (inside.log(), set(names.asked)) == ([], {name, "seed"})
    assert crawl.error(f"http://{name}:{inside.port}/") == "no_such_host"


@isolated
def test_the_search_list_completes_a_seed_and_no_link(server, running, tmp_path):
    (tmp_path / "resolv.conf").write_text("nameserver 127.0.0.1\nsearch office.test\n")
    mount("--bind", tmp_path / "resolv.conf", "/etc/resolv.conf")
    names, site = running(NameServer(only_the_office, port=53)), server(default="ok")
    site.routes["/"] = page("/own", f"http://wiki:{site.port}/secret")
    Crawl(tmp_path, f"http://docs:{site.port}/", "--scope", "any", "--allow-private")
    assert (site.targets(), set(names.asked)) == (["/", "/own"], {"docs.office.test", "wiki"})


@pytest.mark.parametrize("code, word", [(SERVFAIL, "SERVFAIL"), (REFUSED, "REFUSED")])
def test_a_name_servers_error_is_named(running, tmp_path, code, word):
    names = running(NameServer(lambda _: code))
    output = Crawl(tmp_path, "http://lame.test/", "--dns-servers", names.host, status=3).output
    assert word in output and "(DNS lookup failed)" in output


def test_the_next_name_server_is_asked_after_servfail(server, running, tmp_path):
    broken, sound = running(NameServer(lambda _: SERVFAIL)), running(NameServer(lambda _: "127.0.0.1"))
    site = server({"/": "ok"})
    Crawl(tmp_path, f"http://site.test:{site.port}/", "--dns-servers", f"{broken.host},{sound.host}")
    assert site.targets() == ["/"]


def fails_each_seed(tmp_path, seeds, *args):
    """More hosts than it takes to suspect the network."""
    (tmp_path / "seeds.txt").write_text("\n".join(seeds))
    crawl = Crawl(tmp_path, "--seeds", "seeds.txt", "--max-time", 10, *args, status=3)
    assert crawl.totals()["urls"]["failed"] == len(seeds) and "seems to be down" not in crawl.output
    return {line["error"] for line in crawl.lines}


def test_broken_domains_do_not_pass_for_a_dead_network(running, tmp_path):
    names = running(NameServer(lambda _: SERVFAIL))
    seeds = [f"http://lame{n}.test/" for n in range(80)]
    assert fails_each_seed(tmp_path, seeds, "--dns-servers", names.host, "--connections", 8) == {"dns"}


NO_ROUTE = "2001:db8::1"  # where loopback is the only network


@pytest.mark.parametrize("addresses, error", [(f"127.0.0.1,{NO_ROUTE}", "connect"), (NO_ROUTE, "no_route")],
                         ids=["both", "ipv6"])
@isolated
def test_dead_hosts_do_not_pass_for_a_dead_network_without_ipv6(tmp_path, addresses, error):
    seeds = [f"http://dead{n}.test/" for n in range(80)]
    assert fails_each_seed(tmp_path, seeds, "--resolve", f"*:80:{addresses}") == {error}


@isolated
def test_a_host_with_both_families_that_dies_is_given_up(server, tmp_path):
    def last_answer(_):
        site.stop_listening()
        return Reply(page("/a", "/b", "/c").body, headers={"Connection": "close"})

    site = server({"/": last_answer})
    crawl = Crawl(tmp_path, f"http://site.test:{site.port}/", "--retries", 1, "--max-time", 10,
                  "--resolve", f"site.test:{site.port}:127.0.0.1,{NO_ROUTE}")
    assert [crawl.error(target) for target in ("/a", "/b", "/c")] == ["connect"] * 3


@isolated
def test_no_route_in_either_family_is_a_dead_network(tmp_path):
    (tmp_path / "seeds.txt").write_text("\n".join(f"http://site{n}.test/" for n in range(80)))
    crawl = Crawl(tmp_path, "--seeds", "seeds.txt", "--retries", 3, "--retry-wait", 0.2, "--max-time", 1.5,
                  "--resolve", f"*:80:192.0.2.1,{NO_ROUTE}")
    assert "seems to be down" in crawl.output and crawl.totals()["urls"]["failed"] == 0
