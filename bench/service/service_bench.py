"""URLs a second through the HTTP API of `seine serve`, beside a queue in Redis that is as durable.

    python3 bench/service/service_bench.py build/seine [URLS [ROUNDS]]

Four client processes offer new URLs on 10,000 hosts. Then they lease each, and complete it with ten links,
which are all repeats. Redis syncs before each reply (appendfsync always), and runs each batch as one script:
SADD and RPUSH for an offer, LPOP and HSET for a lease, HDEL and an offer of the links for a completion.
It has no canonical form, rules or politeness to keep. Both sides' times include their Python clients.
"""

import http.client
import json
import multiprocessing
import socket
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

sys.path.append(str(Path(__file__).parents[1]))
from servers import DURABLE_REDIS, serving  # noqa: E402

CLIENTS = 4
HOSTS = 10_000
LINKS = 10

OFFER = """local results = {}
for i, url in ipairs(ARGV) do
  results[i] = redis.call('SADD', 'seen', url)
  if results[i] == 1 then redis.call('RPUSH', 'queue', url) end
end
return cjson.encode(results)"""
LEASE = """local urls = redis.call('LPOP', 'queue', ARGV[1]) or {}
for _, url in ipairs(urls) do redis.call('HSET', 'leased', url, ARGV[2]) end
return cjson.encode(urls)"""
COMPLETE = "for _, url in ipairs(KEYS) do redis.call('HDEL', 'leased', url) end\n" + OFFER


def url(number: int) -> str:
    return f"https://www.host{number % HOSTS}.example/articles/2026/some-words-of-a-title-{number}.html"


class Seine:
    def __init__(self, port: int) -> None:
        self.connection = http.client.HTTPConnection("127.0.0.1", port)

    @staticmethod
    def launch() -> list[str]:
        program = str(Path(sys.argv[1]).resolve())
        return [program, "serve", "--quiet", "--delay=0", "--dir=.", "--listen={port}"]

    def post(self, path: str, body: dict[str, Any]) -> Any:
        self.connection.request("POST", path, json.dumps(body).encode())
        return json.load(self.connection.getresponse())

    def offer(self, urls: list[str]) -> int:
        return int(self.post("/v1/urls", {"urls": urls})["results"].count("accepted"))

    def lease(self, most: int) -> list[str]:
        return [item["lease"] for item in self.post("/v1/lease", {"max": most})["urls"]]

    def complete(self, leases: list[str], links: list[list[str]]) -> None:
        results = [{"lease": lease, "status": 200, "links": found} for lease, found in zip(leases, links)]
        assert set(self.post("/v1/complete", {"results": results})["results"]) == {"completed"}


class Redis:
    def __init__(self, port: int) -> None:
        self.stream = socket.create_connection(("127.0.0.1", port)).makefile("rwb")

    @staticmethod
    def launch() -> list[str]:
        return DURABLE_REDIS

    def run(self, script: str, keys: list[str], values: list[str]) -> Any:
        words = ["EVAL", script, str(len(keys)), *keys, *values]
        self.stream.write("".join([f"*{len(words)}\r\n", *[f"${len(w)}\r\n{w}\r\n" for w in words]]).encode())
        self.stream.flush()
        return json.loads(self.stream.read(int(self.stream.readline()[1:]) + 2))

    def offer(self, urls: list[str]) -> int:
        return int(sum(self.run(OFFER, [], urls)))

    def lease(self, most: int) -> list[str]:
        return list(self.run(LEASE, [], [str(most), str(time.time() + 60)]))

    def complete(self, leases: list[str], links: list[list[str]]) -> None:
        self.run(COMPLETE, leases, [link for found in links for link in found])


Side = type[Seine] | type[Redis]


def offer_share(side: Side, port: int, client: int, count: int, batch: int) -> int:
    service = side(port)
    return sum(service.offer([url(n) for n in range(first, min(first + batch, count))])
               for first in range(client * batch, count, CLIENTS * batch))


def work_off(side: Side, port: int, client: int, count: int, batch: int) -> int:
    service = side(port)
    done = 0
    while leases := service.lease(batch):
        links = [[url((page * LINKS + link) * (7919 + client) % count) for link in range(LINKS)]
                 for page in range(done, done + len(leases))]
        service.complete(leases, links)
        done += len(leases)
    return done


def rates(side: Side, count: int, batch: int) -> list[float]:
    found = []
    with (tempfile.TemporaryDirectory() as folder,
          serving(side.launch(), folder, lambda started: side(started.port).lease(1) == []) as server,
          multiprocessing.Pool(CLIENTS) as pool):
        for stage in (offer_share, work_off):
            start = time.monotonic()
            shares = [(side, server.port, client, count, batch) for client in range(CLIENTS)]
            done = sum(pool.starmap(stage, shares))
            found.append(done / (time.monotonic() - start))
            assert count * 0.9999 <= done <= count, f"{done} of {count} URLs"
    return found


def main() -> None:
    most = int(sys.argv[2]) if len(sys.argv) > 2 else 200_000
    rounds = int(sys.argv[3]) if len(sys.argv) > 3 else 3
    print("| work | batch | seine, URLs a second | Redis | ratio |\n|---|---|---|---|---|")
    for batch, count in ((1000, most), (100, most // 2), (1, most // 50)):
        runs = [(rates(Seine, count, batch), rates(Redis, count, batch)) for _ in range(rounds)]
        for stage, name in enumerate(("offer", "lease and complete")):
            ours, theirs = (statistics.median(run[side][stage] for run in runs) for side in (0, 1))
            print(f"| {name} | {batch:,} | {ours:,.0f} | {theirs:,.0f} | {ours / theirs:.2f} |", flush=True)


if __name__ == "__main__":
    main()
