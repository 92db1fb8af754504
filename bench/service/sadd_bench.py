"""Sends the same URLs to seine as BF.ADD and to Redis as SADD. Both sync before they reply.

    python3 bench/service/sadd_bench.py build/seine FOLDER [URLS [CLIENTSxDEPTH...]]

Each client sends a pipeline of so many commands, and waits for all their replies. The folder must be on a
real disk. Redis never rewrites its append-only file here, while seine takes its snapshots as usual.
"""

import random
import selectors
import socket
import statistics
import string
import sys
import tempfile
import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))
from servers import DURABLE_REDIS, Server, resident_bytes, serving  # noqa: E402

ROUNDS = 3
NEW, SEEN = b":1\r\n", b":0\r\n"


@dataclass
class Peer:
    name: str
    launch: list[str]
    prepare: bytes
    command: bytes


@dataclass
class Run:
    per_second: float
    bytes_per_url: float  # by which the resident memory grew
    megabytes: float
    taken_for_seen: int
    restart_seconds: float  # after a kill


def make_urls(count: int) -> list[bytes]:
    """Of about 70 bytes, all different."""
    chance = random.Random(1)
    words = ["".join(chance.choices(string.ascii_lowercase, k=chance.randint(4, 9))) for _ in range(20_000)]
    return ["https://www.{}.example/{}/{}/{}-{}-{}.html".format(*chance.choices(words, k=5), i).encode()
            for i in range(count)]


def ask(port: int, line: bytes) -> bytes:
    with socket.create_connection(("127.0.0.1", port)) as client:
        client.sendall(line + b"\r\n")
        return client.recv(1000)


def has_loaded(server: Server) -> bool:
    return ask(server.port, b"PING") == b"+PONG\r\n"


def send_all(port: int, pipelines: list[bytes], depth: int, clients: int) -> bytes:
    """Returns the replies, in any order."""
    waiting = iter(pipelines)
    replies = []
    due: dict[socket.socket, int] = {}
    with ExitStack() as stack, selectors.DefaultSelector() as selector:
        def send_next(client: socket.socket) -> None:
            if pipeline := next(waiting, None):
                client.sendall(pipeline)
                due[client] = depth * len(NEW)
            else:
                selector.unregister(client)

        for _ in range(clients):
            client = stack.enter_context(socket.create_connection(("127.0.0.1", port)))
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            selector.register(client, selectors.EVENT_READ, client)
            send_next(client)
        while selector.get_map():
            for key, _ in selector.select():
                replies.append(key.data.recv(due[key.data]))
                if not replies[-1]:
                    sys.exit("the server hung up")
                due[key.data] -= len(replies[-1])
                if due[key.data] == 0:
                    send_next(key.data)
    return b"".join(replies)


def measure(peer: Peer, parent: str, pipelines: list[bytes], depth: int, clients: int) -> Run:
    urls = len(pipelines) * depth
    with tempfile.TemporaryDirectory(dir=parent) as folder:
        with serving(peer.launch, folder, has_loaded) as server:
            before = resident_bytes(server)
            ask(server.port, peer.prepare)
            start = time.perf_counter()
            replies = send_all(server.port, pipelines, depth, clients)
            seconds = time.perf_counter() - start
            after = resident_bytes(server)
        if replies.count(b"1") + replies.count(b"0") != urls:
            sys.exit(f"{peer.name} did not answer every URL with 0 or 1")
        start = time.perf_counter()
        with serving(peer.launch, folder, has_loaded) as server:
            restart = time.perf_counter() - start
            if set(send_all(server.port, pipelines[-1:], depth, 1)) != set(SEEN):
                sys.exit(f"{peer.name} has lost URLs")
    return Run(urls / seconds, (after - before) / urls, after / 1e6, replies.count(b"0"), restart)


def pipelines_of(command: bytes, urls: list[bytes], depth: int) -> list[bytes]:
    head = b"*3\r\n$%d\r\n%s\r\n$4\r\nseen\r\n" % (len(command), command)
    return [b"".join(b"%s$%d\r\n%s\r\n" % (head, len(url), url) for url in urls[start:start + depth])
            for start in range(0, len(urls) - depth + 1, depth)]


def main(program: str, folder: str, count: str = "1000000", *shapes: str) -> None:
    peers = [
        Peer("seine", [str(Path(program).resolve()), "serve", "--quiet", "--dir=.", "--redis-listen={port}"],
             b"BF.RESERVE seen 0.000001 1000000", b"BF.ADD"),
        Peer("Redis", [*DURABLE_REDIS, "--auto-aof-rewrite-percentage", "0"], b"PING", b"SADD"),
    ]
    urls = make_urls(int(count))
    for shape in shapes or ("1x100", "1x1000", "16x100"):
        clients, depth = map(int, shape.split("x"))
        pipelines = [pipelines_of(peer.command, urls, depth) for peer in peers]
        rounds = [[measure(peer, folder, its, depth, clients) for peer, its in zip(peers, pipelines)]
                  for _ in range(ROUNDS)]
        print(f"{len(urls):,} URLs, {clients} clients, pipelines of {depth}")
        for i, peer in enumerate(peers):
            run = sorted([runs[i] for runs in rounds], key=lambda one: one.per_second)[ROUNDS // 2]
            print(f"  {peer.name}: {run.per_second:,.0f} a second, {run.bytes_per_url:.1f} bytes a URL, "
                  f"{run.megabytes:.0f} MB in all, {run.taken_for_seen} wrongly seen, "
                  f"restart in {run.restart_seconds:.2f} s")
        ratios = [ours.per_second / theirs.per_second for ours, theirs in rounds]
        print(f"  speed ratio {statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
