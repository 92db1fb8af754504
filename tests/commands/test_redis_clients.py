"""redis-cli, redis-py and node-redis, and the examples of docs/guides/redis-protocol.md."""

import re
import shlex
import subprocess
import sys
from pathlib import Path
from urllib.request import urlopen

import pytest
import redis

from redis_serving import encoded

DOCS = (Path(__file__).parents[2] / "docs/guides/redis-protocol.md").read_text()
NODE_REDIS = Path(__file__).parent / "node_redis"
# redis-py speaks RESP3 from its release 5 on.
PROTOCOLS = [{"protocol": 2}, {"protocol": 3}] if redis.VERSION[0] >= 5 else [{}]


def run(*line, stdin=b"", cwd=None):
    result = subprocess.run(list(map(str, line)), input=stdin, capture_output=True, timeout=60, cwd=cwd)
    assert result.returncode == 0, (result.stdout + result.stderr).decode()
    return result.stdout.decode()


def example(language):
    return re.search(f"```{language}\n(.*?)```", DOCS, re.DOTALL)[1]


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_redis_py(filter_server, protocol):
    client = filter_server("--token", "sesame").client(password="sesame", db=2, client_name="a", **protocol)
    assert (client.client_info()["name"], client.client_info()["db"]) == ("a", 2)
    bf, cf = client.bf(), client.cf()
    key, every_byte = b"\x00\xff\r\n/../key", bytes(range(256))
    assert bf.create(key, 1e-9, 1000, expansion=4) is True
    assert [bf.add(key, every_byte), bf.add(key, every_byte), bf.exists(key, every_byte[:-1])] == [1, 0, 0]
    assert bf.madd(key, "", "b", "") == [1, 1, 0]
    assert bf.insert(key, ["b", "c"], noCreate=True) == [0, 1]
    assert bf.mexists(key, "c", "d") == [1, 0]
    info = bf.info(key)
    assert (info[b"Number of items inserted"] if isinstance(info, dict) else info.insertedNum) == 4
    assert bf.insert("fixed", ["a"], capacity=1, error=1e-9, noScale=True) == [1]
    with pytest.raises(redis.ResponseError, match="non scaling filter is full"):
        bf.add("fixed", "b")

    assert cf.create("jobs", 100, expansion=2, bucket_size=4, max_iterations=50) is True
    assert [cf.add("jobs", "a"), cf.add("jobs", "a"), cf.addnx("jobs", "a")] == [1, 1, 0]
    assert [cf.delete("jobs", "a"), cf.count("jobs", "a"), cf.exists("jobs", "b")] == [1, 1, 0]
    assert cf.insert("jobs", ["b"]) + cf.insertnx("jobs", ["b", "c"]) == [1, 0, 1]
    info = cf.info("jobs")
    assert (info[b"Bucket size"] if isinstance(info, dict) else info.bucketSize) == 4

    for transaction in (True, False):
        pipeline = client.pipeline(transaction)
        for i in range(4000):
            pipeline.bf().add(key, f"{transaction} {i % 2000}")
        assert pipeline.execute() == [1] * 2000 + [0] * 2000

    assert client.info()["db2"]["keys"] == 3
    assert [(other["name"], other["db"]) for other in client.client_list()] == [("a", "2")]
    assert sorted(client.scan_iter()) == [key, b"fixed", b"jobs"]
    assert (client.delete(key, "none"), client.exists(key, "jobs")) == (1, 1)


def test_a_batch_of_a_quarter_million_urls(filter_server):
    bf = filter_server().client().bf()
    urls = [f"https://example.org/{'long/' * 20}{i}" for i in range(200_000)]
    assert bf.insert("k", urls + urls[:50_000], error=1e-12) == [1] * 200_000 + [0] * 50_000


@pytest.mark.parametrize("protocol", [2, 3])
def test_node_redis(filter_server, protocol):
    assert (NODE_REDIS / "node_modules").exists(), "node-redis is not installed; `./run test` installs it"
    server = filter_server("--token", "sesame")
    run("node", NODE_REDIS / "use.js", f"redis://:sesame@127.0.0.1:{server.port}/5", protocol)
    assert server.client(password="sesame", db=5).keys() == [b"seen"]


def test_redis_cli(filter_server):
    cli = ["redis-cli", "-p", filter_server("--token", "sesame").port, "--no-auth-warning", "-a", "sesame"]
    assert run(*cli, "-3", "--no-raw", "BF.MADD", "k", "a", "a") == "1) (true)\n2) (false)\n"
    assert run(*cli, "-3", "INFO", "keyspace").split() == ["#", "Keyspace", "db0:keys=1,expires=0,avg_ttl=0"]
    assert run(*cli, stdin=b"MULTI\nCF.ADD c a\nCF.COUNT c a\nEXEC\n") == "OK\nQUEUED\nQUEUED\n1\n1\n"
    mass = b"".join(encoded("CF.ADDNX", "c", i) for i in range(50_000))
    assert "errors: 0, replies: 50000" in run(*cli, "--pipe", stdin=mass)
    assert run(*cli, "--scan") == "c\nk\n"


def test_the_examples_in_the_docs(filter_server):
    server = filter_server()
    session = re.findall(r"^\$ (redis-cli .*)\n([^$]*)", example("console"), re.MULTILINE)
    assert len(session) >= 3
    for line, shown in session:
        assert run("redis-cli", "-p", server.port, "--no-raw", *shlex.split(line)[1:]) == shown
    for language, program in [("python", [sys.executable]), ("js", ["node", "--input-type=module"])]:
        code = example(language).replace("6379", str(server.port))
        shown = re.findall(r"  (?:#|//) (.*)", code)
        assert shown and run(*program, stdin=code.encode(), cwd=NODE_REDIS).splitlines() == shown


def test_each_filter_is_in_the_metrics_whatever_its_name(filter_server):
    server = filter_server("--listen", 0)
    client = server.client()
    client.bf().madd("seen", "a", "b", "a")
    server.client(db=1).cf().insertnx("seen", ["a", "a", "a"])
    for name in [b'"} 1\n', b"\xff", b"\\xFF", "é".encode(), b""]:
        client.bf().add(name, "a")
    with urlopen(f"http://127.0.0.1:{server.http_port}/metrics") as reply:
        scrape = reply.read()
    run("promtool", "check", "metrics", stdin=scrape)

    def series(name):
        return dict(re.findall(rf"^seine_named_filter_{name}{{(.*)}} (\S+)$", scrape.decode(), re.MULTILINE))
    for labels, figures in [('db="0",type="bloom"', ["2", "1"]), ('db="1",type="cuckoo"', ["1", "2"])]:
        found = [series(name)[f'filter="seen",{labels}'] for name in ["accepted_total", "skipped_total"]]
        assert found == figures
    assert [labels.split(",")[0] for labels in series("items")][2:] == [
        r'filter="\"} 1\\x0A"', r'filter="\\xFF"', r'filter="\\\\xFF"', 'filter="é"', 'filter=""']
    served = set(re.findall(r"# TYPE (seine_named\w+)", scrape.decode()))
    assert set(re.findall(r"seine_named\w+", DOCS)) == served
