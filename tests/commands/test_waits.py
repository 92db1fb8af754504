"""Why a URL or a host is not being fetched, as the API and `explain` tell it."""

import json
import threading
from urllib.parse import quote

from crawling import CRAWL, succeeded
from webs import Reply, page, text, wait_until


def explain(crawl, url):
    return crawl.get("/v1/explain?url=" + quote(url, safe=""))


def test_explain_tells_a_url_in_flight_from_one_that_is_queued(listening, server):
    release = threading.Event()
    site = server({"/": page("/a", "/b"), "/a": lambda _: release.wait(20) and "a", "/b": "b"})
    crawl = listening(site.url(), "--stay")
    wait_until(lambda: "/a" in site.targets())
    found = explain(crawl, site.url("/a"))
    assert (found["state"], found["label"], found["in_flight"]) == ("queued", "being fetched", True)
    assert "busy with another request" in explain(crawl, site.url("/b"))["text"]

    crawl.post("/v1/pause")
    release.set()
    wait_until(lambda: "the crawl is paused" in explain(crawl, site.url("/b"))["text"])
    host, = crawl.get("/v1/hosts")["hosts"]
    assert (host["wait"], host["held_by"], host["wait_text"]) == ("ready", "paused", "the crawl is paused")


def test_explain_names_budgets_and_robots_txt(listening, server, seine):
    site = server({"/robots.txt": text("User-agent: *\nDisallow: /no"), "/": page("/a", "/no/linked")})
    crawl = listening(site.url(), "--stay", "--max-host-pages", 1)
    crawl.wait_for("idle")
    cases = [(site.url("/a"), "held back by a limit", "--max-host-pages"),
             (site.url("/no/linked"), "disallowed by robots.txt", "Disallow: /no"),
             (site.url("/no/other"), "disallowed by robots.txt", "Disallow: /no"),
             (site.url("/other"), "never linked", "Never linked"),
             ("http://elsewhere.test/", "out of scope", "would be skipped"),
             ("banana", "not a valid URL", "Not a valid URL")]
    live = [explain(crawl, url) for url, _, _ in cases]
    crawl.stop()
    for found, (url, label, phrase) in zip(live, cases):
        assert found == json.loads(succeeded(seine("explain", "crawl", url, "--json")))
        assert found["label"] == label and phrase in found["text"]
        assert "Skipped" not in found["text"] and "no rule keeps" not in found["text"]


def test_a_host_that_was_given_up(listening, server):
    site = server(default="a page")
    site.stop()
    crawl = listening(site.url("/1"), site.url("/2"), "--stay")
    crawl.wait_for("idle")
    host, = wait_until(lambda: crawl.get("/v1/hosts")["hosts"])
    assert host["wait"] == "given_up" and 3500 < host["wait_left"] <= 3600
    assert "no response (connection failed)" in explain(crawl, site.url("/1"))["text"]
    untried = explain(crawl, site.url("/2"))
    assert "without a request" in untried["text"] and untried["given_up_until"] in untried["text"]

    site.start()
    assert crawl.post("/v1/urls", urls=[site.url("/3")]) == {"results": ["accepted"]}
    crawl.wait_for("idle", fetched=1)
    crawl.stop()
    assert site.targets() == ["/3"]
    assert f"{site.url('/2')} was not fetched (connection failed): no request was made" in crawl.output()
    assert untried["given_up_until"] in crawl.output()


def test_seeds_that_failed_for_one_reason_share_one_notice(seine, server):
    site = server()
    site.stop()
    seeds = [site.url(f"/{number}") for number in range(5)]
    output = seine(*CRAWL, *seeds, "--retries", 0).stderr.decode()
    assert output.count("4 seeds were not fetched (connection failed): no request") == 1
    assert output.count("no request") == 1 and all(seed in output for seed in seeds)


def test_a_hosts_errors_go_when_its_urls_are_fetched_again(listening, server):
    site = server({"/": page("/a", "/b"), "/a": [Reply(status=500), "a"]})
    crawl = listening(site.url(), "--stay")

    def errors():
        crawl.wait_for("idle", fetched=3)
        host, = wait_until(lambda: crawl.get("/v1/hosts")["hosts"])
        return [host[key] for key in ("failed", "errors", "client_errors", "server_errors")]
    assert errors() == [0, 2, 1, 1]
    crawl.post("/v1/forget", urls=[site.url("/a")])
    assert errors() == [0, 1, 1, 0]
