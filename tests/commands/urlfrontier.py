"""A client of URLFrontier's interface, made of Python's gRPC and the protocol's definition alone."""

import contextlib
import functools
import queue
import re
import subprocess
import tempfile
from pathlib import Path

import grpc
from google.protobuf import descriptor_pb2, json_format, message_factory

PROTO = Path(__file__).parents[2] / "server/grpc/module/urlfrontier.proto"
OK, SKIPPED, FAIL = range(3)


@functools.cache
def _protocol():
    """The methods and the message classes, by their names."""
    with tempfile.NamedTemporaryFile() as compiled:
        subprocess.run(["protoc", f"-I{PROTO.parent}", f"-o{compiled.name}", PROTO], check=True)
        [file] = descriptor_pb2.FileDescriptorSet.FromString(compiled.read()).file
    return {method.name: method for method in file.service[0].method}, message_factory.GetMessages([file])


def discovered(url, **info):
    return {"discovered": {"info": {"url": url, **info}}}


def known(url, due=0, **info):
    return {"known": {"info": {"url": url, **info}, "refetchable_from_date": int(due)}}


def code_of(call):
    """The name of the status that the call ends with."""
    try:
        call()
    except grpc.RpcError as error:
        return error.code().name
    return "OK"


class Client(contextlib.AbstractContextManager):
    """Of a listening.Listening with --grpc-listen. client.GetStats(key="a") makes a call.

    A call takes an iterable of dicts if it streams its requests, and gives one if it streams its replies.
    """

    def __init__(self, service, token=None, ca_file=None):
        self.address = re.search(r"gRPC interface is at (\S+),", service.output())[1]
        self._headers = [("authorization", f"Bearer {token}")] if token else []
        options = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)]
        target = "ipv4:" + self.address
        trust = ca_file and grpc.ssl_channel_credentials(ca_file.read_bytes())
        self.channel = (grpc.secure_channel(target, trust, options) if trust
                        else grpc.insecure_channel(target, options))

    def __exit__(self, *_):
        self.channel.close()

    def __getattr__(self, name):
        methods, classes = _protocol()
        method = methods[name]
        request, reply = classes[method.input_type[1:]], classes[method.output_type[1:]]
        kind = "_".join("stream" if is_stream else "unary"
                        for is_stream in (method.client_streaming, method.server_streaming))
        call = getattr(self.channel, kind)(f"/urlfrontier.URLFrontier/{name}", request.SerializeToString,
                                           reply.FromString)

        def message(fields):
            return json_format.ParseDict(fields, request())
        return lambda many=None, **fields: call(message(fields) if many is None else map(message, many), 90,
                                                self._headers)

    def put(self, *items):
        return [ack.status for ack in self.PutURLs(items)]

    def put_batches(self, urls, **info):
        """Returns their statuses."""
        batches = ({"items": [{"url": url, **info} for url in urls[first:first + 500]]}
                   for first in range(0, len(urls), 500))
        return [status for ack in self.PutDiscovered(batches) for status in ack.statuses]

    def get(self, **asked):
        return sorted(info.url for info in self.GetURLs(**asked))

    def listed(self, **asked):
        return [item.known.info.url for item in self.ListURLs(**asked)]


class Spout:
    """Crawls as StormCrawler does: it asks for 10 queues of 10 URLs at a time, and has one stream of PutURLs.

    `links_of(url)` stands for the web. What has no ack yet is sent again after `connect`.
    """

    def __init__(self, links_of, lease_seconds=30):
        self.fetched = []
        self.acknowledged = set()  # URLs whose completion is durable
        self._links_of = links_of
        self._lease_seconds = lease_seconds
        self._waiting = {}

    def connect(self, client):
        self._client = client
        self._outgoing = queue.SimpleQueue()
        self._acks = client.PutURLs(iter(self._outgoing.get, None))
        for item in self._waiting.values():
            self._outgoing.put(item)

    def close(self):
        self._outgoing.put(None)

    def _send(self, name, item):
        if name not in self._waiting:
            self._waiting[name] = {**item, "ID": name}
            self._outgoing.put(self._waiting[name])

    def fetch_some(self):
        """Returns how many URLs it got."""
        given = list(self._client.GetURLs(max_queues=10, max_urls_per_queue=10,
                                          delay_requestable=self._lease_seconds))
        for info in given:
            assert info.url not in self.acknowledged
            self.fetched.append(info.url)
            for link in self._links_of(info.url):
                self._send("link " + link, discovered(link))
            self._send("done " + info.url, known(info.url, key=info.key))
        return len(given)

    def read_acks(self, leave=0):
        while len(self._waiting) > leave:
            ack = next(self._acks)
            if ack.status == FAIL:
                self._outgoing.put(self._waiting[ack.ID])
            elif self._waiting.pop(ack.ID) and ack.ID.startswith("done "):
                self.acknowledged.add(ack.ID.removeprefix("done "))


def tree(pages, hosts):
    """The URL of each page, and a `links_of` for them: a binary tree, with links back to the root."""
    urls = [f"https://h{number % hosts}.test/{number}" for number in range(pages)]

    def links_of(url):
        number = int(url.rpartition("/")[2])
        return [urls[0], *urls[2 * number + 1:2 * number + 3]]
    return urls, links_of
