"""`seine serve`: the frontier for clients that do their own fetching."""

import contextlib
import itertools
import json
import os
import re
import resource
import signal
import subprocess
import sys
import threading
from pathlib import Path

import jsonschema
import pytest
from crawling import totals, logged, pages_asked, pages_of
from listening import Listening
from webs import Reply, free_port, page, redirect, text, wait_until

TOP = Path(__file__).parents[2]
A = "http://a.test/"


@pytest.fixture
def serve(listening):
    return lambda *args, **options: listening(*args, command="serve", **options)


@pytest.fixture(scope="module")
def empty(tmp_path_factory):
    with Listening(tmp_path_factory.mktemp("empty"), command="serve") as service:
        yield service


def offer(service, *urls):
    return service.post("/v1/urls", urls=urls)["results"]


def lease(service, **asked):
    return service.post("/v1/lease", **asked)["urls"]


def complete(service, item, **result):
    return service.post("/v1/complete", results=[{"lease": item["lease"], **result}])["results"][0]


def drain(service):
    """Completes every URL without links, and returns the leases in their order."""
    taken = []
    while items := lease(service):
        assert all(complete(service, item, status=200) == "completed" for item in items)
        taken += items
    return taken


def test_an_unknown_key_is_refused_by_name_and_nothing_is_done(serve):
    service = serve()
    offer(service, A)
    [item] = lease(service)
    done = {"lease": item["lease"], "status": 200}
    before = service.stats()
    for target, body, key in [
        ("/v1/pause", {"host": "a.test"}, "host"), ("/v1/pause?host=a.test", {}, "host"),
        ("/v1/resume", {"host": "a.test"}, "host"), ("/v1/lease", {"limit": 1}, "limit"),
        ("/v1/lease?max=1", {}, "max"), ("/v1/urls", {"urls": [A + "b"], "depth": 2}, "depth"),
        ("/v1/urls", {"urls": [A + "b", {"url": A + "c", "prio": 1}]}, "prio"),
        ("/v1/forget", {"urls": [], "host": "a.test"}, "host"),
        ("/v1/complete", {"results": [done], "links": []}, "links"),
        ("/v1/complete", {"results": [done, {**done, "outlinks": ["/b"]}]}, "outlinks"),
        ("/v1/complete", {"results": [{**done, "links": [{"href": "/b"}]}]}, "href"),
        ("/v1/stats?host=a.test", None, "host"), ("/v1/hosts?sort=host&q=a", None, "q"),
        ("/v1/explain?url=a.test&json", None, "json"),
    ]:
        answer = service.ask("GET", target) if body is None else service.ask("POST", target, json.dumps(body))
        assert answer.status == 400 and f'"{key}"' in answer.json()["error"], target
    assert service.ask("POST", "/v1/pause", "host=a.test").status == 400
    assert service.stats() == before
    assert complete(service, item, status=200) == "completed"


def test_links_meet_the_rules_and_the_filter_and_the_totals_count_them(serve, seine, tmp_path):
    service = serve("--exclude", "secret", "--max-depth", 1)
    assert offer(service, "HTTP://A.test:80/x/../#top", A) == ["accepted", "seen"]
    [front] = lease(service)
    assert (front["url"], front["depth"]) == (A, 0)
    links = ["b", "/b#again", "/secret", "http://b.test/", "mailto:a@a.test", None,
             {"url": "c", "priority": 101}]
    complete(service, front, status=200, links=links, type="Text/HTML; charset=x", bytes=7)
    [second] = lease(service)
    assert (second["url"], second["depth"]) == (A + "b", 1)
    complete(service, second, status=404, links=["deep"])

    assert service.post("/v1/lease") == {"urls": [], "wait": 1, "finished": True}
    assert {reason: count for reason, count in totals(seine)["links"]["skipped"].items() if count} == {
        "seen": 2, "excluded": 1, "out_of_scope": 1, "invalid": 3, "too_deep": 1}
    assert [(line["status"], line["type"], line["bytes"]) for line in logged(tmp_path)] == [
        (200, "text/html", 7), (404, None, 0)]
    service.wait_for("idle", fetched=2)


def test_priority_orders_a_host_and_metadata_comes_back_as_given(serve):
    service = serve()
    metadata = {"é\"\n": [1, None, True, 2 ** 63], "reals": [n / 7e5 for n in range(1, 30)] + [1.1e-300]}
    offer(service, {"url": A + "low", "priority": -100, "metadata": "text"}, A + "plain",
          {"url": A + "high", "priority": 100, "metadata": metadata})
    service.stop(signal.SIGKILL)
    service = serve()
    [high] = lease(service)
    complete(service, high, status=301, location="moved",
             links=[{"url": "link", "priority": 1, "metadata": 0}])
    taken = [high, *drain(service)]
    assert [(item["url"], item["depth"], item["priority"], item.get("metadata")) for item in taken] == [
        (A + "high", 0, 100, metadata), (A + "moved", 0, 100, metadata), (A + "link", 1, 1, 0),
        (A + "plain", 0, 0, None), (A + "low", 0, -100, "text")]


def test_real_numbers_in_metadata_keep_their_short_form(serve):
    service = serve()
    metadata = '{"a":[19.99,1.0,-0.0,1e+30,-1e999,{},[]],"b":[' + ",".join(["1.5"] * 240) + "]}"
    service.ask("POST", "/v1/urls", f'{{"urls": [{{"url": "{A}", "metadata": {metadata}}}]}}')
    assert f'"metadata":{metadata}}}' in service.ask("POST", "/v1/lease").body.decode()


def test_a_bad_link_is_named_by_its_place(serve):
    service = serve()
    offer(service, A)
    result = {"lease": lease(service)[0]["lease"], "status": 200, "links": ["/a", 5]}
    reply = service.post("/v1/complete", results=[{"lease": "", "status": 200}, result])
    assert reply["results"] == ["stale", "completed"]
    assert [(problem["index"], problem["link"]) for problem in reply["problems"]] == [(1, 1)]


def test_one_bad_url_gets_its_own_result(serve):
    reply = serve().post("/v1/urls", urls=[
        {"url": A, "priority": "high"}, {"url": A, "priority": 0.5}, {"url": A, "metadata": "m" * 1023},
        {}, [A], A + "a" * 9000, A + "\udc80\\ud800\U0001F41F", {"url": A, "metadata": "m" * 1022}])
    assert reply["results"] == ["invalid"] * 6 + ["accepted"] * 2
    assert [(problem["index"], problem["error"].split()[0]) for problem in reply["problems"]] == [
        (0, "priority"), (1, "priority"), (2, "metadata"), (3, "a"), (4, "a")]


def test_one_bad_result_spoils_no_other_and_leaves_its_lease_out(serve):
    service = serve()
    offer(service, A)
    token = lease(service)[0]["lease"]
    wrong = [{}, {"status": "200"}, {"status": 99}, {"status": 200, "links": "/a"},
             {"status": 200, "bytes": -1}, {"status": 200, "address": "a.test"},
             {"status": 200, "retry_after": "soon"}]
    reply = service.post("/v1/complete", results=[
        *({"lease": token, **result} for result in wrong), token, {"status": 200},
        {"lease": token + "x", "status": 200}, {"lease": token, "status": 200, "retry_after": 1e300}])
    assert reply["results"] == ["invalid"] * 9 + ["stale", "completed"]
    assert [problem["index"] for problem in reply["problems"]] == list(range(9))


def test_an_expired_lease_is_handed_out_again_and_late_or_repeated_completions_do_nothing(serve):
    service = serve()
    offer(service, A)
    [first] = lease(service, seconds=0.01)
    [second] = wait_until(lambda: lease(service))
    assert second["url"] == A
    assert complete(service, first, status=200, links=["/late"]) == "stale"
    assert complete(service, second, status=200) == "completed"
    assert complete(service, second, status=500, links=["/repeated"]) == "stale"
    stats = service.stats()
    assert (stats["links"]["offered"], stats["urls"]["fetched"], stats["statuses"]["2xx"]) == (1, 1, 1)


def test_expired_leases_cost_no_retry(serve):
    service = serve("--retries", 1)
    offer(service, A)
    for _ in range(3):
        wait_until(lambda: lease(service, seconds=0.001))
    for status in (500, 200):
        assert complete(service, wait_until(lambda: lease(service))[0], status=status) == "completed"
    assert service.stats()["statuses"]["2xx"] == 1


def test_forget_strips_parameters_as_an_offer_does(serve):
    service = serve("--strip-param", "sid")
    offer(service, A + "?sid=1")
    drain(service)
    assert service.post("/v1/forget", urls=[A + "?sid=2"])["results"] == ["queued"]
    assert [item["url"] for item in drain(service)] == [A]


@pytest.mark.parametrize("how, status", [(signal.SIGKILL, -9), (signal.SIGTERM, 0)])
def test_what_was_answered_outlasts_the_server_and_no_token_does(serve, how, status):
    service = serve()
    offer(service, A, "http://b.test/")
    done, out = lease(service)
    complete(service, done, status=200, links=["/found"])
    assert service.stop(how) == status

    service = serve()
    again = lease(service)
    assert {item["url"] for item in again} == {done["url"] + "found", out["url"]}
    # Also with the number of a lease that is out now, as after the clock was set back.
    forged = {"lease": out["lease"].split("-")[0] + "-" + again[0]["lease"].split("-")[1]}
    assert [complete(service, item, status=200) for item in (out, forged)] == ["stale", "stale"]
    assert service.stats()["urls"]["in_flight"] == 2


@pytest.mark.parametrize("flags, result, wait", [
    (["--delay", 50], {"status": 200}, 50),
    ([], {"status": 200, "crawl_delay": 40}, 40),
    ([], {"status": 429, "retry_after": 300}, 300),
    (["--delay", 1], {"status": 200, "response_time": 14}, 28),
    (["--retries", 1, "--retry-wait", 70], {"error": "connect"}, 70),
], ids=str)
def test_an_empty_reply_says_when_to_ask_again(serve, flags, result, wait):
    service = serve(*flags)
    offer(service, A, A + "b")
    [first] = lease(service)
    assert service.post("/v1/lease") == {"urls": [], "wait": 0.1, "finished": False}
    complete(service, first, **result)
    reply = service.post("/v1/lease")
    assert (reply["urls"], reply["finished"]) == ([], False) and wait - 20 < reply["wait"] <= wait


def test_the_limits_per_host_and_per_address_hold(serve):
    service = serve("--per-host", 3, "--per-ip", 4)
    offer(service, *(f"http://{host}.test/{n}" for host in "abc" for n in range(9)))
    for item, address in zip(lease(service), ["2001:db8::1", "2001:DB8:0::1", None], strict=True):
        complete(service, item, status=200, address=address)
    assert len(lease(service)) == 4 + 3


def test_an_error_settles_its_url_as_in_a_crawl(serve, tmp_path):
    service = serve()
    offer(service, A, A + "b")
    for error in ["deferred", "robots", "Read\ntimed out"]:
        complete(service, lease(service)[0], error=error)
    urls = service.stats()["urls"]
    assert (urls["dropped"]["robots"], urls["failed"]) == (1, 1)
    assert [(line["error"], line["detail"]) for line in logged(tmp_path)] == [
        ("connection_lost", "Read?timed out")]
    assert "robots" in service.get("/v1/explain?url=" + A)["text"]


def test_a_pause_holds_leases_and_takes_completions(serve):
    service = serve()
    offer(service, A)
    [first] = lease(service)
    service.post("/v1/pause")
    assert complete(service, first, status=200, links=["/b"]) == "completed"
    assert service.post("/v1/lease") == {"urls": [], "wait": 1, "finished": False}
    service.post("/v1/resume")
    assert len(lease(service)) == 1


def test_a_low_disk_takes_no_offer_and_gives_no_lease(serve):
    first = serve()
    offer(first, A)
    first.stop()
    service = serve("--disk-reserve", "900T")
    assert service.ask("POST", "/v1/urls", json.dumps({"urls": [A + "b"]})).status == 507
    assert service.post("/v1/lease") == {"urls": [], "wait": 1, "finished": False}
    service.post("/v1/pause")
    assert service.ask("POST", "/v1/urls", json.dumps({"urls": [A + "b"]})).status == 507


def test_a_write_that_fails_is_not_acknowledged_and_ends_the_service(serve):
    service = serve()
    offer(service, A)
    resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, (4096, 4096))
    assert service.ask("POST", "/v1/urls", json.dumps({"urls": [A + "b" * 8000]})).status == 500
    assert service.process.wait(20) == 1
    assert [item["url"] for item in drain(serve())] == [A]


def test_batches_larger_than_a_commit_are_taken_whole(serve):
    service = serve()
    offer(service, *(f"http://host{n}.test/" for n in range(10_000)))
    results = [{"lease": item["lease"], "status": 200, "links": ["/b"]}
               for item in lease(service, max=10_000)]
    assert service.post("/v1/complete", results=results)["results"] == ["completed"] * 10_000
    assert len(lease(service, max=10_000)) == 10_000


def test_long_urls_bound_a_reply_and_a_pages_links(serve, tmp_path):
    service = serve()
    offer(service, *(f"http://host{n}.test/{'a' * 8000}/" for n in range(600)))
    items = lease(service, max=600)
    assert 250 < len(items) < 600
    complete(service, items[0], status=200, links=["#"] * 5000)
    assert logged(tmp_path)[0]["error"] == "too_many_links"


@pytest.mark.parametrize("target, body, status, words", [
    ("/v1/lease", "[]", 400, "must be an object"),
    ("/v1/lease", "{} {}", 400, "not JSON"),
    ("/v1/lease", '{"max": 10001}', 400, "max must be"),
    ("/v1/lease", '{"max": -1}', 400, "max must be"),
    ("/v1/lease", '{"seconds": 0}', 400, "seconds must be"),
    ("/v1/lease", '{"seconds": 1e99}', 400, "seconds must be"),
    ("/v1/complete", "{}", 400, '{"results": [...]}'),
    ("/v1/complete", json.dumps({"results": [0] * 10_001}), 413, "10,000 results"),
    ("/v1/complete", json.dumps({"results": [{"lease": "", "status": 200, "links": [""] * 500_001}]}), 413,
     "500,000 links"),
    ("/v1/complete", "[" + "0," * 3_000_000 + "0]", 413, "3,000,000 JSON values"),
    ("/v1/complete", " " * (17 << 20), 413, "16.0 MiB"),
], ids=lambda value: str(value)[:20])
def test_a_bad_request_is_told_why(empty, target, body, status, words):
    answer = empty.ask("POST", target, body)
    assert answer.status == status and words in answer.json()["error"]


def test_leases_need_the_token(serve):
    service = serve("--token", "sesame", token="sesame")
    for target in ["/v1/lease", "/v1/complete"]:
        assert service.ask("POST", target, Authorization=None).status == 401
    assert lease(service) == []


@pytest.mark.parametrize("args, words", [
    (["--listen", 0], "--dir"), (["--dir", "d"], "--listen"),
    (["--dir", "d", "--listen", "0.0.0.0:0"], "token"),
    (["--dir", "d", "--listen", 0, "--threads", 2], "--threads")])
def test_a_wrong_call_makes_no_folder(seine, tmp_path, args, words):
    result = seine("serve", *args, env={"SEINE_TOKEN": ""})
    assert result.returncode == 2 and words in result.stderr.decode() and not (tmp_path / "d").exists()


def test_a_crawl_hands_out_no_leases(listening):
    crawl = listening("--stay")
    for target in ["/v1/lease", "/v1/extend", "/v1/complete"]:
        assert crawl.ask("POST", target).status == 404
        assert target not in crawl.get("/v1/openapi.json")["paths"]


def test_a_signal_stops_it_while_clients_leave_no_gap(serve):
    service = serve()
    answered, refusals = [], set()

    def keep_offering(name):
        bodies = (json.dumps({"urls": [f"{A}{name}/{n}"]}) for n in itertools.count())
        with contextlib.suppress(OSError):
            while (status := service.ask("POST", "/v1/urls", next(bodies)).status) == 200:
                answered.append(name)
            refusals.add(status)
    clients = [threading.Thread(target=keep_offering, args=[name]) for name in range(8)]
    for client in clients:
        client.start()
    wait_until(lambda: len(answered) > 50)
    assert service.stop(signal.SIGTERM) == 0
    for client in clients:
        client.join()
    assert serve().stats()["urls"]["queued"] >= len(answered) and refusals <= {503}


def closed(schema):
    """The same, but that it allows only the keys and the values that are described."""
    if isinstance(schema, list):
        return [closed(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    return {**({"additionalProperties": False} if "properties" in schema else {}),
            **{key.removeprefix("x-extensible-"): closed(value) for key, value in schema.items()}}


def test_the_openapi_document_describes_the_real_routes(serve, tmp_path):
    (tmp_path / "blocked.txt").write_text("ads.test\n")
    service = serve("--token", "sesame", "--blocklist", "blocked.txt", token="sesame")
    # What is served has an entry for each route that the server has, and for no other.
    document = service.get("/v1/openapi.json")
    assert document["paths"] == json.loads((TOP / "server/http/openapi.json").read_text())["paths"]
    untried = {(method, path) for path, methods in document["paths"].items() for method in methods}

    def check(value, content):
        schema = {**content["application/json"]["schema"], "components": document["components"]}
        jsonschema.validate(value, closed(schema), jsonschema.Draft202012Validator)

    def call(method, path, body=None, query=""):
        operation = document["paths"][path][method]
        untried.discard((method, path))
        if body is not None:
            check(body, operation["requestBody"]["content"])
        answer = service.ask(method.upper(), path + query, body and json.dumps(body))
        response = operation["responses"][str(answer.status)]
        if "$ref" in response:
            response = document["components"]["responses"][response["$ref"].rpartition("/")[2]]
        content = response["content"]
        assert answer.status == 200, answer.body
        assert list(content) == [answer.headers.get_content_type()]
        stranger = service.ask(method.upper(), path, Authorization=None)
        assert stranger.status == (200 if operation.get("security") == [] else 401)
        if stranger.status != 200:
            check(stranger.json(), document["components"]["responses"]["Error"]["content"])
        if "application/json" in content:
            check(answer.json(), content)
            return answer.json()

    call("post", "/v1/urls", {"urls": [{"url": A, "priority": 1, "metadata": [1]}, A, "x",
                                       {"url": A, "metadata": "m" * 2000}]})
    [item] = call("post", "/v1/lease", {"max": 1, "seconds": 60})["urls"]
    assert call("post", "/v1/extend", {"leases": [item["lease"], "x"], "seconds": 90}) == {
        "results": ["extended", "stale"]}
    result = {"lease": item["lease"], "status": 301, "error": "", "links": ["/b"], "location": "/c",
              "address": "192.0.2.1", "retry_after": 1, "crawl_delay": 1, "response_time": 0.1, "type": "a/b",
              "bytes": 1}
    nulls = {**dict.fromkeys(result), "lease": item["lease"], "status": 200}
    assert result.keys() == document["components"]["schemas"]["Result"]["properties"].keys()
    assert call("post", "/v1/complete", {"results": [result, nulls]}) == {"results": ["completed", "stale"]}
    for url in [A, A + "b", "http://b.test/"]:
        call("get", "/v1/explain", query="?url=" + url)
    for sort in document["paths"]["/v1/hosts"]["get"]["parameters"][1]["schema"]["enum"]:
        assert call("get", "/v1/hosts", query="?search=a&offset=0&limit=1000&sort=" + sort)["total"] == 1
    call("post", "/v1/forget", {"urls": [A, A + "z", "x"]})
    call("post", "/v1/hosts/delay", {"host": "a.test", "seconds": 1.5})
    for action in ["pause", "resume", "drop", "retry"]:
        call("post", "/v1/hosts/" + action, {"host": "a.test"})
    for action in ["add", "remove"]:
        call("post", "/v1/excludes/" + action, {"pattern": "cart"})
    for method, path in sorted(untried):
        call(method, path)


@pytest.fixture
def worker(tmp_path):
    """Starts the example worker."""
    started = []

    def start(service, *args, **options):
        command = [sys.executable, TOP / "docs/examples/service/worker.py", service.url.rstrip("/"), *args]
        started.append(subprocess.Popen(command, stdout=subprocess.DEVNULL, **options))
        return started[-1]
    yield start
    for process in started:
        process.kill()
        process.wait()


def test_the_example_worker_obeys_robots_txt_and_reports_redirects(serve, server, worker):
    site = server({"/robots.txt": text("User-agent: *\nDisallow: /private"), "/": page("/private", "/old"),
                   "/old": redirect("/new"), "/new": "new"})
    service = serve()
    offer(service, site.url())
    assert worker(service).wait(60) == 0
    assert site.targets() == ["/", "/old", "/new"]
    assert service.stats()["urls"]["dropped"]["robots"] == 1


def test_the_example_worker_waits_for_the_first_seeds(serve, server, worker):
    site = server({"/": "page"})
    service = serve()
    early = worker(service, stderr=subprocess.PIPE)
    assert early.stderr.readline() == b"waiting for seeds\n"
    offer(service, site.url())
    assert early.wait(60) == 0
    assert site.targets() == ["/"]


def test_the_example_worker_asks_again_for_a_robots_txt_that_failed(serve, server, worker):
    site = server({"/robots.txt": [Reply(status=503), Reply(status=404)], "/": "page"})
    service = serve("--retries", 1)
    offer(service, site.url())
    assert worker(service).wait(60) == 0
    assert [(request.target, request.headers["user-agent"]) for request in site.log()] == [
        (target, "example-worker") for target in ("/robots.txt", "/robots.txt", "/")]


def test_no_page_is_lost_to_a_killed_worker_or_server(serve, simulator, worker, seine, tmp_path):
    web = simulator(hosts=20, pages_per_host=60, page_bytes=2000, links_per_page=8, latency="2ms")
    flags = ["--listen", free_port(), "--retries", 3]
    service = serve(*flags)
    offer(service, *web.seeds)
    victim = worker(service, "0.5")

    def stopped_with_leases():
        victim.send_signal(signal.SIGSTOP)
        os.waitpid(victim.pid, os.WUNTRACED)  # on a busy machine it may go on for a while
        if web.request_count() > 100 and service.stats()["urls"]["in_flight"] > 0:
            return True
        victim.send_signal(signal.SIGCONT)
    wait_until(stopped_with_leases)
    victim.kill()
    workers = [worker(service) for _ in range(3)]
    wait_until(lambda: "lease_expired" in (tmp_path / "crawl/crawl.jsonl").read_text()
               or service.stats()["urls"]["fetched"] > 600)
    service.stop(signal.SIGKILL)
    assert totals(seine)["urls"]["queued"] > 0
    serve(*flags)
    assert [process.wait(120) for process in workers] == [0, 0, 0]

    asked = pages_asked(web)
    assert set(asked) == pages_of(web)
    assert {line["url"] for line in logged(tmp_path) if line["status"] == 200} == pages_of(web)
    assert totals(seine)["urls"]["fetched"] == len(asked) == 1200
    # Only what was leased is fetched again: what expired, and each worker's ten at the server's end.
    expired = sum(line.get("error") == "lease_expired" for line in logged(tmp_path))
    assert asked.total() - len(asked) <= expired + 40


def test_the_manuals_commands_print_what_it_says(tmp_path, running):
    manual = (TOP / "docs/guides/frontier.md").read_text()
    assert "seine serve --dir frontier --listen 8080 --delay 0" in manual
    service = running(Listening(tmp_path, command="serve"))
    session = "".join(re.findall(r"```console\n(.*?)```", manual, re.DOTALL))
    steps = re.split(r"^\$ ", session, flags=re.MULTILINE)[1:]
    assert len(steps) >= 4
    token = r"\d+-\d{16}"
    real = ""
    for step in steps:
        command, printed = step.rstrip("\n").rsplit("\n", 1)
        command = re.sub(token, real, command).replace(":8080", f":{service.port}")
        output = subprocess.check_output(command, shell=True, text=True)
        real = next(iter(re.findall(token, output)), real)
        assert re.sub(token, "", output) == re.sub(token, "", printed), command
