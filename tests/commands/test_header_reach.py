"""A --header that is not plainly harmless goes only to the seeds' hosts. One server stands for all hosts."""

import pytest

from crawling import CRAWL, succeeded
from fetching import Crawl
from webs import Reply, page, redirect

TENANT = ["--header", "X-Tenant: walnut"]


@pytest.fixture
def web(server):
    web = server(default="ok")
    web.at = lambda name, target="/", scheme="http": f"{scheme}://{name}:{web.port}{target}"
    web.flags = ["--resolve", f"*:{web.port}:127.0.0.1", "--scope", "any"]
    return web


def hosts(web, header):
    """The names that were sent the header with every request, and those that never were."""
    sent = {(request.headers["host"].split(":")[0], header in request.headers) for request in web.log()}
    with_it, without = ({name for name, has in sent if has == wanted} for wanted in (True, False))
    assert not with_it & without
    return with_it, without


def test_it_reaches_each_seeds_host_and_its_twin_and_is_not_written(web, tmp_path):
    web.routes["/start"] = redirect(web.at("www.a.test", "/links"))
    web.routes["/links"] = Reply(page(web.at("other.test"), web.at("sub.a.test"), "/away").body,
                                 headers={"Set-Cookie": "login=hazel"})
    web.routes["/away"] = redirect(web.at("landed.test"))
    crawl = Crawl(tmp_path, web.at("a.test", "/start"), web.at("b.test"), *web.flags, *TENANT,
                  "--header", "Accept-Language: de", "--header", "From: me@a.test",
                  "--header", "X-Key: walnut")
    assert hosts(web, "x-tenant") == ({"a.test", "www.a.test", "b.test"},
                                      {"other.test", "sub.a.test", "landed.test"})
    assert hosts(web, "x-key")[0] == {"a.test"}
    assert hosts(web, "accept-language")[1] == hosts(web, "from")[1] == set()
    assert b"walnut" not in crawl.everything_written()
    assert b"hazel" not in crawl.everything_written(cookies=False)


def test_a_run_without_seeds_knows_the_hosts_of_a_long_list(seine, web):
    web.routes["/links"] = page(web.at("other.test"))
    seeds = [*(web.at(f"site{n}.test") for n in range(20_000)), web.at("last.test", "/links")]
    succeeded(seine(*CRAWL, "--seeds", "-", *web.flags, "--max-time", 0, stdin="\n".join(seeds).encode()))
    asked = len(web.log())
    succeeded(seine(*CRAWL, *TENANT, "--include", "other", "--exclude", r"site\d*[1-9]0?0?\."))
    sent = {request.headers["host"].split(":")[0]: "x-tenant" in request.headers
            for request in web.log()[asked:]}
    assert (sent["last.test"], sent["site19000.test"], sent["other.test"]) == (True, True, False)


def test_what_was_given_for_https_is_not_sent_in_the_clear(seine, web):
    web.routes["/links"] = page(web.at("secure.test"), web.at("www.secure.test"))
    seeds = [web.at("secure.test", scheme="https"), web.at("both.test", scheme="https"),
             web.at("both.test", "/links")]
    succeeded(seine(*CRAWL, *seeds, *web.flags, *TENANT, "--retries", 0, "--timeout", 1, "--max-time", 0))
    succeeded(seine(*CRAWL, *TENANT))
    assert hosts(web, "x-tenant") == ({"both.test"}, {"secure.test", "www.secure.test"})


def test_a_seed_from_the_api_counts(listening, web):
    crawl = listening("--stay", *web.flags, *TENANT)
    crawl.post("/v1/urls", urls=[web.at("a.test")])
    crawl.wait_for("idle", fetched=1)
    assert hosts(web, "x-tenant") == ({"a.test"}, set())


def test_a_node_knows_the_seeds_of_another(seine, web, redis_server):
    web.routes["/links"] = page("/next", web.at("other.test"))
    node = [*CRAWL, *web.flags, *TENANT, "--cluster", redis_server().url, "--name", "test", "--partitions", 2,
            "--node-timeout", 2]
    succeeded(seine(*node, web.at("a.test", "/links"), "--max-pages", 1))
    succeeded(seine(*node, "--dir", "second"))
    assert "/next" in web.targets()
    assert hosts(web, "x-tenant") == ({"a.test"}, {"other.test"})
