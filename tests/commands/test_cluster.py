"""What a crawl on Redis does besides surviving: its flags, its rules across partitions, and its commands."""

import json
import os
import shutil
import signal
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import pytest

from crawling import CRAWL, totals, json_lines, logged, succeeded
from nodes import Nodes
from webs import Raw, Reply, free_port, page, redirect, text, wait_until


@pytest.fixture
def redis(redis_server):
    return redis_server()


def on(redis, *args):
    return [*CRAWL, "--cluster", redis.url, "--name", "test", *args]


def refusal(result, status=2):
    assert result.returncode == status, result.stderr.decode()
    return result.stderr.decode()


def sites(server, count):
    """Each has an address of its own, so they spread over the partitions."""
    return [server(address=f"127.2.0.{i + 1}") for i in range(count)]


def test_it_fetches_and_counts_what_one_machine_does(seine, simulator, redis, tmp_path):
    web = simulator(hosts=8, pages_per_host=30, quirks=True, crawl_delay="1ms", slow_host_latency="1ms")
    exported = []
    for flags in ([], ["--cluster", redis.url, "--name", "test"]):
        shutil.rmtree(tmp_path / "crawl", ignore_errors=True)
        succeeded(seine(*CRAWL, "--seeds", web.seed_file, "--exclude", "/2[0-9]", *flags))
        rows = json_lines(succeeded(seine("export", "crawl", "--format", "jsonl")))
        assert {row["via"] for row in rows} - {None} <= {row["url"] for row in rows}
        found = totals(seine)
        exported.append(
            (
                sorted((row["url"], row["state"], row["status"] or 0, row["via"] is None) for row in rows),
                found["links"],
                found["urls"],
                found["statuses"],
            )
        )
    assert exported[0] == exported[1]
    assert found["links"]["skipped"]["out_of_scope"] > 0 and found["urls"]["dropped"]["robots"] > 0


def test_a_finished_url_takes_60_bytes_of_redis_and_is_still_known(seine, simulator, redis):
    web = simulator(hosts=20, pages_per_host=500, page_bytes=500)
    command = on(redis, "--seeds", web.seed_file, "--partitions", 2, "--no-warc")
    succeeded(seine(*command))
    keys = redis.cli("keys", "*").split()
    assert sum(int(redis.cli("memory", "usage", key, "samples", 0)) for key in keys) <= 60 * 10_000

    rows = json_lines(succeeded(seine("export", "crawl", "--format", "jsonl")))
    pages = [url for url in web.expected_urls() if not url.endswith("/robots.txt")]
    assert sorted(row["url"] for row in rows) == sorted(pages)
    last = max(rows, key=lambda row: row["depth"])
    assert last["via"] in succeeded(seine("explain", "crawl", last["url"]))
    requests = web.request_count()
    succeeded(seine("forget", "crawl", last["url"]))
    succeeded(seine(*command))
    assert [request.url for request in web.log()[requests:]] == [last["url"]]


def test_an_export_does_not_ask_every_partition_for_each_row(seine, simulator, redis):
    web = simulator(hosts=20, pages_per_host=50, cross_host_share=0)
    succeeded(seine(*on(redis, "--seeds", web.seed_file, "--no-warc")))
    redis.cli("config", "resetstat")
    assert len(succeeded(seine("export", "crawl")).splitlines()) == 1 + 1000
    assert int(redis.cli("info", "commandstats").split("cmdstat_evalsha:calls=")[1].split(",")[0]) < 5 * 1000


def test_explain_cat_and_forget_reach_across_partitions_and_nodes(seine, server, redis, tmp_path):
    chain = sites(server, 4)
    for site, following in zip(chain, chain[1:]):
        site.routes["/link"] = page(following.url("/link"), following.url("/private"), "/secret")
        following.routes["/robots.txt"] = text("User-agent: *\nDisallow: /private")
    chain[0].routes["/"] = page("/link")
    chain[-1].routes["/link"] = "the end"
    command = on(redis, *(site.url() for site in chain), "--exclude", "secret")
    succeeded(seine(*command))

    def explained(url):
        return succeeded(seine("explain", "crawl", url))

    last = chain[-1].url("/link")
    assert all(site.url("/link") in explained(last) for site in chain)
    assert "Disallow: /private" in explained(chain[2].url("/private"))
    assert "--exclude secret" in explained(chain[1].url("/secret"))
    assert "--scope host" in explained("http://elsewhere.invalid/")
    assert "never" in explained(chain[1].url("/unlinked")).lower()
    assert succeeded(seine("cat", "crawl", last)) == "the end"

    assert "Queued 1 URL again" in succeeded(seine("forget", "crawl", last))
    assert "Queued 3 URLs again" in succeeded(seine("forget", "crawl", "--host", chain[1].host))
    assert "is not in this crawl" in refusal(seine("forget", "crawl", chain[0].url("/unlinked")), 1)
    succeeded(seine(*on(redis, "--exclude", "secret", "--dir", "other")))
    assert chain[-1].targets() == ["/", "/link", "/link"]
    assert sorted(chain[1].targets()) == ["/", "/", "/link", "/link"]
    assert "another node fetched it" in refusal(seine("cat", "crawl", last), 1)
    assert succeeded(seine("cat", "other", last)) == "the end"
    assert totals(seine)["urls"]["fetched"] == 8


def test_a_cookie_test_through_another_site(seine, server, redis):
    shop, *sign_ins = sites(server, 3)
    shop.routes["/"] = page("/cart")
    shop.routes["/cart"] = [
        Reply(status=302, headers={"Location": sign_ins[0].url("/in"), "Set-Cookie": "a=1"}),
        "cart",
    ]
    sign_ins[0].routes["/in"] = redirect(sign_ins[1].url("/in"))
    sign_ins[1].routes["/in"] = redirect(shop.url("/cart"))
    succeeded(seine(*on(redis, shop.url(), "--scope", "any", "--allow-private")))
    assert [request.headers.get("cookie") for request in shop.log() if request.target == "/cart"] == [
        None,
        "a=1",
    ]


def test_sites_on_one_address_share_its_limit(seine, server, redis):
    web = server(default=Reply("page", delay=0.05))
    names = [f"site{i}.test:{web.port}" for i in range(12)]
    routes = [flag for name in names for flag in ("--resolve", f"{name}:127.0.0.1")]
    succeeded(seine(*on(redis, *(f"http://{name}/" for name in names), *routes, "--per-ip", 2)))
    log = web.log()
    assert len(log) == 24
    assert max(sum(other.arrived <= one.arrived < other.replied for other in log) for one in log) == 2


def test_a_seed_of_one_node_is_in_every_nodes_scope(running, server, redis, tmp_path):
    first, second = sites(server, 2)
    gate = threading.Event()
    first.routes["/"] = lambda _: gate.wait(20) and page("/links")
    first.routes["/links"] = page(second.url("/linked"))
    nodes = running(Nodes(tmp_path, redis, "--delay", 0, "--partitions", 1))
    one = nodes.start(first.url())
    wait_until(first.targets)
    other = nodes.start(second.url())
    wait_until(second.targets)
    gate.set()
    assert (one.wait(), other.wait()) == (0, 0)
    assert second.targets() == ["/", "/linked"]


def test_nodes_wait_for_one_that_died_in_the_middle_of_its_seeds(running, server, redis, tmp_path):
    first, last = sites(server, 2)
    first.routes["/"] = page(last.url("/linked"))
    os.mkfifo(tmp_path / "seeds")
    nodes = running(Nodes(tmp_path, redis, "--delay", 0))
    seeding = nodes.start(first.url(), "--seeds", tmp_path / "seeds")
    wait_until(lambda: (nodes.stats() or {}).get("urls", {}).get("queued"))
    other = nodes.start()
    seeding.process.kill()
    wait_until(lambda: "in the middle of its seeds" in other.output())
    nodes.wait_until_even(1)
    assert first.log() == [] and not other.has_ended()
    again = nodes.start(first.url(), last.url(), number=0)
    assert (again.wait(), other.wait()) == (0, 0)
    assert sorted(last.targets()) == ["/", "/linked"]


def test_a_node_that_fails_in_its_seeds_holds_up_no_crawl_that_has_begun(seine, server, redis):
    first, second = sites(server, 2)
    succeeded(seine(*on(redis, first.url())))
    assert "missing.txt" in refusal(seine(*on(redis, second.url(), "--seeds", "missing.txt")))
    succeeded(seine("forget", "crawl", first.url()))
    succeeded(seine(*on(redis)))
    assert first.targets() == ["/", "/"]


def test_a_crawl_has_begun_with_a_seed_from_the_api(seine, listening, server, redis):
    first, second = sites(server, 2)
    crawl = listening("--cluster", redis.url, "--name", "test", "--stay")
    wait_until(lambda: crawl.stats()["cluster"]["partitions_without_owner"] == 0)
    crawl.post("/v1/urls", urls=[first.url()])
    typo = ["--seeds", "missing.txt", "--dir", "other", "--retries", 0, "--retry-wait", 0.01]
    assert "missing.txt" in refusal(seine(*on(redis, second.url(), *typo)))
    assert redis.cli("hexists", "seine:{test:all}:crawl", "unfinished") == "0"
    crawl.post("/v1/urls", urls=[first.url("/later")])
    wait_until(lambda: "/later" in first.targets())


def test_a_run_that_ends_at_once_leaves_its_seeds_whole(seine, server, redis, tmp_path):
    web = server()
    (tmp_path / "seeds").write_text("".join(web.url(f"/{i}\n") for i in range(20_000)))
    succeeded(seine(*on(redis, "--seeds", "seeds", "--max-time", 0.001)))
    succeeded(seine(*on(redis, "--max-time", 3, "--connections", 1)))
    assert web.targets() and totals(seine)["links"]["accepted"] == 20_000


def test_a_node_says_again_that_its_seeds_are_whole_if_redis_loses_that(listening, server, redis):
    web = server()
    crawl = listening(web.url(), "--cluster", redis.url, "--name", "test", "--stay")
    crawl.wait_for("idle", fetched=1)
    redis.cli("hset", "seine:{test:all}:crawl", "unfinished", "")
    wait_until(lambda: redis.cli("hexists", "seine:{test:all}:crawl", "unfinished") == "0")
    assert "in the middle of its seeds" not in crawl.output()


def test_a_node_waits_out_a_dead_network_for_all_its_partitions(listening, server, redis):
    down, unanswered = threading.Event(), []

    def answer(request):
        if not unanswered and all(len(site.targets()) > 1 for site in web):
            down.set()
        if down.is_set():
            unanswered.append(request)
            return Raw(lambda *_: None)
        return page(*(f"/{i}" for i in range(20)))

    web = [server(default=answer, address=f"127.2.0.{i + 1}") for i in range(6)]
    # The three failures that raise the suspicion may all be one URL's.
    flags = ["--delay", 0.1, "--retries", 3, "--retry-wait", 0.005, "--cluster", redis.url, "--name", "test"]
    crawl = listening(*(site.url() for site in web), *flags, "--stay")
    crawl.wait_for("network_down")
    wait_until(lambda: len(unanswered) > 100)
    down.clear()
    assert crawl.wait_for("idle")["urls"]["fetched"] == 6 * 21
    assert crawl.output().count("No host answers") == 1


def test_a_signal_stops_a_node_while_an_offer_waits_for_redis(listening, server, redis):
    web = server()
    crawl = listening(web.url(), "--cluster", redis.url, "--name", "test", "--stay")
    crawl.wait_for("idle", fetched=1)
    # Redis holds the offer's scripts back, so that it is under way before the node has missed a beat.
    redis.cli("client", "pause", 60_000, "write")
    offer = ["POST", "/v1/urls", json.dumps({"urls": [web.url("/new")]})]
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(crawl.ask, *offer)
        assert not wait([waiting], 0.5).done
        redis.kill()
        crawl.wait_for("redis_down")
        assert crawl.ask(*offer).status == 503 and not waiting.done()
        assert crawl.stop() in (0, 130)
    assert waiting.result().status == 503


def test_links_are_sent_again_if_redis_loses_their_delivery(running, server, redis, tmp_path):
    first, *others = sites(server, 5)
    gate = threading.Event()
    first.routes["/"] = lambda _: gate.wait(20) and page(*(site.url() for site in others))
    nodes = running(Nodes(tmp_path, redis, first.url(), "--delay", 0, "--scope", "any", "--allow-private"))
    node = nodes.start()
    nodes.wait_until_even(1)
    wait_until(first.targets)
    # The other partitions go to a node that reads no mail.
    home = wait_until(lambda: redis.cli("keys", "*:urls")).removesuffix("urls")
    rest = [key.removesuffix("head") for key in redis.cli("keys", "*:head").split() if key != home + "head"]
    redis.cli(stdin="".join(f"hset {keys}head owner other until 9e15\n" for keys in rest))
    gate.set()
    wait_until(lambda: len(redis.cli("keys", "*:senders").split()) > 1)
    redis.cli(stdin="".join(f"del {keys}inbox {keys}senders\nhset {keys}head until 0\n" for keys in rest))
    assert node.wait() == 0
    assert [site.targets() for site in others] == [["/"]] * 4


@pytest.mark.parametrize("target", ["/", "/robots.txt"])
def test_a_node_that_cannot_renew_ends_its_transfers_in_time(running, server, redis, tmp_path, target):
    hung_up = threading.Event()
    silent = Raw(lambda connection, _: connection.recv(1) == b"" and hung_up.set())
    web = server({target: [silent, "page"]}, default="page")
    nodes = running(Nodes(tmp_path, redis, web.url(), "--delay", 0, "--retries", 0))
    node = nodes.start()
    wait_until(lambda: target in [request.target for request in web.log()])
    redis.process.send_signal(signal.SIGSTOP)
    assert hung_up.wait(20)
    redis.process.send_signal(signal.SIGCONT)
    assert node.wait() == 0
    assert [line["status"] for line in nodes.logged()[0]] == [200]


def test_the_filter_comes_back_from_redis(seine, server, redis, tmp_path):
    web = server(
        {"/": page(*(f"/{i}" for i in range(30_000)))}, default=page("/", *(f"/{i}" for i in range(50)))
    )
    command = on(redis, web.url(), "--partitions", 256, "--audit", 0, "--error-rate", 1e-12)
    succeeded(seine(*command, "--max-pages", 3))
    assert totals(seine)["urls"]["fetched"] == 3
    wait_until(lambda: seine(*command, "--max-time", 0.5) and redis.cli("keys", "*:files"))
    result = seine(*command, "--dir", "other", "--max-pages", totals(seine)["urls"]["fetched"] + 3)
    assert "Rebuilding" not in result.stderr.decode() and "Stopped by --max-pages" in succeeded(result)
    assert totals(seine)["links"]["accepted"] == totals(seine)["filter"]["keys"] == 30_001


def test_the_api_shows_and_steers_the_whole_crawl(listening, running, server, redis, tmp_path):
    web = sites(server, 6)
    crawl = listening("--cluster", redis.url, "--name", "test", "--stay", "--retry-wait", 0.05)
    nodes = running(Nodes(tmp_path, redis, "--delay", 0, "--retries", 0, "--listen", 0, "--stay"))
    nodes.start()
    wait_until(lambda: len(crawl.stats()["cluster"]["nodes"]) == 2)
    seeds = [site.url() for site in web]
    assert crawl.post("/v1/urls", urls=[*seeds, "mailto:a"])["results"] == ["accepted"] * 6 + ["invalid"]
    stats = crawl.wait_for("idle", fetched=6)
    assert (stats["links"]["offered"], stats["hosts"]) == (7, 6)
    assert [node["partitions"] for node in stats["cluster"]["nodes"]] == [32, 32]
    assert crawl.metrics()["seine_cluster_nodes"] == 2
    assert sorted(host["host"] for host in crawl.get("/v1/hosts")["hosts"]) == [site.host for site in web]
    assert crawl.get("/v1/explain?url=" + seeds[0])["status"] == 404
    assert crawl.post("/v1/urls", urls=seeds[:1])["results"] == ["seen"]
    assert crawl.post("/v1/forget", urls=seeds)["results"] == ["queued"] * 6
    wait_until(lambda: all(site.targets() == ["/", "/"] for site in web))
    assert str(tmp_path / "node0" / "crawl") in nodes.seine("stats").stdout

    redis.kill()
    crawl.wait_for("redis_down")
    assert crawl.stop() in (0, 130)
    assert "leaves without its last commit" in crawl.output()


def test_a_node_that_disagrees_is_refused_with_the_difference(seine, server, redis, tmp_path):
    web = server()
    succeeded(seine(*on(redis, web.url(), "--exclude", "a", "--exclude", "b")))
    said = refusal(
        seine(
            *on(
                redis,
                web.url(),
                "--dir",
                "other",
                "--delay",
                0.5,
                "--max-depth",
                3,
                "--exclude",
                "b",
                "--exclude",
                "a",
                "--connections",
                5,
            )
        )
    )
    assert said.splitlines()[1:] == [
        "  --max-depth: the crawl has none, but this node has 3",
        "  --delay: the crawl has 0, but this node has 0.5",
    ]
    assert not (tmp_path / "other").exists()


def test_folders_and_crawls_are_not_mixed_up(seine, server, redis):
    web = server()
    assert "has no crawl named test" in refusal(seine(*on(redis)))
    succeeded(seine(*CRAWL, web.url(), "--dir", "alone"))
    assert "single-machine crawl" in refusal(seine(*on(redis, web.url(), "--dir", "alone")))
    succeeded(seine(*on(redis, web.url())))
    assert f"add --cluster {redis.url} --name test" in refusal(seine(*CRAWL, "--unset", "all"))
    assert "belongs to the crawl test" in refusal(seine(*on(redis, web.url(), "--name", "second")))
    assert "belongs to a cluster node" in refusal(seine("filter", "rebuild", "crawl"))
    assert "but this node has serve" in refusal(seine("serve", "--dir", "crawl", "--listen", 0))

    redis.cli("del", "seine:{test:all}:crawl")
    assert "no longer in Redis" in refusal(seine(*on(redis, web.url())))
    assert "keys of an earlier crawl" in refusal(seine(*on(redis, web.url(), "--dir", "second")), 1)
    redis.cli("flushall")
    succeeded(seine(*on(redis, web.url(), "--dir", "third")))
    assert "earlier crawl named test" in refusal(seine("stats", "crawl"))


def test_a_redis_that_comes_back_empty_is_no_finished_crawl(running, server, redis, tmp_path):
    web = server(default=page("/a", "/b"))
    node = running(Nodes(tmp_path, redis, web.url(), "--delay", 5)).start()
    wait_until(web.log)
    redis.cli("flushall")
    assert node.wait() == 1
    assert "no longer has the crawl" in node.output()


def test_a_user_a_password_and_a_database(seine, server, redis_server, tmp_path):
    redis = redis_server(requirepass="other")
    redis.cli("acl", "setuser", "crawler", "on", ">p@ss word", "~seine:*", "+@all", "-@dangerous", "+info")
    redis.cli("acl", "setuser", "weak", "on", ">p", "~*", "+@all", "-xdel")
    command = [*CRAWL, server().url(), "--name", "test", "--cluster"]
    place = f"127.0.0.1:{redis.port}/3"
    assert "requires a password" in refusal(seine(*command, redis.url), 1)
    assert "WRONGPASS" in refusal(seine(*command, f"redis://crawler:wrong@{place}"), 1)
    assert "Redis at" in refusal(seine(*command, f"redis://weak:p@{place}"), 1)
    assert redis.cli("-n", 3, "hget", "seine:{test:all}:crawl", "record") == ""

    result = seine(*command, f"redis://crawler:p%40ss%20word@{place}")
    succeeded(result)
    assert redis.cli("dbsize") == "0" and redis.cli("-n", 3, "dbsize") != "0"
    written = [path.read_bytes() for path in (tmp_path / "crawl").rglob("*") if path.is_file()]
    assert not any(b"ss%20word" in data or b"ss word" in data for data in [result.stderr, *written])
    assert "SEINE_CLUSTER_PASSWORD" in refusal(seine("stats", "crawl"), 1)
    assert "1 fetched" in succeeded(seine("stats", "crawl", env={"SEINE_CLUSTER_PASSWORD": "p@ss word"}))


@pytest.mark.parametrize("policy", ["allkeys-lru", "allkeys-random"])
def test_an_eviction_policy_that_could_drop_keys_is_refused(seine, redis_server, tmp_path, policy):
    redis = redis_server(maxmemory_policy=policy)
    assert f"maxmemory-policy {policy}" in refusal(seine(*on(redis, "http://127.0.0.1:1/")), 1)
    assert redis.cli("dbsize") == "0" and not (tmp_path / "crawl").exists()


@pytest.mark.parametrize(
    "flags, words",
    [
        (["--cluster", "127.0.0.1:1", "--name", "a"], "expected redis://HOST:PORT"),
        (["--cluster", "redis://127.0.0.1:1"], "needs a --name"),
        (["--cluster", "redis://127.0.0.1:1", "--name", "a}b"], "ASCII letters"),
        (
            ["--cluster", "redis://127.0.0.1:1", "--name", "a", "--recrawl-after", "1d"],
            "does not work with --cluster",
        ),
        (["--name", "a"], "can only be used with --cluster"),
    ],
)
def test_wrong_calls(seine, flags, words):
    assert words in refusal(seine(*CRAWL, "http://127.0.0.1:1/", *flags))


def test_a_redis_that_is_not_there(seine, tmp_path):
    said = refusal(
        seine(*CRAWL, "http://127.0.0.1:1/", "--cluster", f"redis://127.0.0.1:{free_port()}", "--name", "a"),
        1,
    )
    assert "is not responding: Connection refused" in said and not (tmp_path / "crawl").exists()


STORED_SITE = {
    "http://a.test/": page("/1", "http://b.test/2", "http://c.test/3"),
    "http://b.test/2": page("http://a.test/1"),
}


def restore(name, redis_server, tmp_path):
    fixture = Path(__file__).parents[1] / "fixtures" / name
    redis = redis_server(appendonly="no")
    redis.kill()
    shutil.copy(fixture / "dump.rdb", redis.folder)
    redis.start()
    shutil.copytree(fixture / "node", tmp_path / "crawl")
    node_file = tmp_path / "crawl" / "state" / "cluster.json"
    node_file.write_text(json.dumps({**json.loads(node_file.read_text()), "redis": redis.url}))
    return redis


def test_a_stored_crawl_of_version_2(seine, server, redis_server, tmp_path):
    """fixtures/cluster_v2 is a crawl of a page with 150 dead links, stopped by --max-pages 100 and packed."""
    redis = restore("cluster_v2", redis_server, tmp_path)
    rows = json_lines(succeeded(seine("export", "crawl", "--broken", "--format", "jsonl")))
    assert [(row["url"], row["via"]) for row in sorted(rows, key=lambda row: int(row["url"][14:]))] == [
        (f"http://a.test/{n}", "http://a.test/") for n in range(99)]
    proxy = server()
    succeeded(seine(*on(redis, "--partitions", 1, "--no-warc", "--proxy", proxy.url())))
    assert proxy.targets() == [f"http://a.test/{n}" for n in range(99, 150)]


def test_a_stored_crawl_of_version_1(seine, server, redis_server, tmp_path):
    """fixtures/cluster_v1 is a crawl of STORED_SITE from a.test and b.test, stopped by --max-pages 1."""
    redis = restore("cluster_v1", redis_server, tmp_path)
    assert totals(seine)["urls"]["fetched"] == 1
    assert "b.test/2" in succeeded(seine("cat", "crawl", "http://a.test/"))

    proxy = server(STORED_SITE)
    succeeded(seine(*on(redis, "--partitions", 4, "--proxy", proxy.url())))
    assert sorted(line["url"] for line in logged(tmp_path)) == [
        "http://a.test/",
        "http://a.test/1",
        "http://b.test/",
        "http://b.test/2",
    ]
    assert "http://a.test/" not in proxy.targets()
    assert totals(seine)["links"]["skipped"]["out_of_scope"] == 1
