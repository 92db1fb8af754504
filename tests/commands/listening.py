"""A crawl with --listen, and a client for it."""

import contextlib
import http.client
import json
import re
import signal
import ssl
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from webs import BUILD, wait_until


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def json(self):
        return json.loads(self.body)


class Listening(contextlib.AbstractContextManager):
    """Runs a crawl into cwd/crawl on a free port, without delays or retries unless `args` say so."""

    def __init__(self, cwd, *args, command="crawl", token=None, ca_file=None):
        self._tls = ca_file and ssl.create_default_context(cafile=ca_file)
        self.folder = cwd / "crawl"
        self._log = Path(tempfile.mkdtemp(dir=cwd)) / "log"
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}
        line = ["setpriv", "--pdeathsig", "KILL", BUILD / "seine", command, "--dir", self.folder,
                *([] if command == "demo" else ["--listen", 0]), "--delay", 0, "--retries", 0,
                "--retry-wait", 0.01, *([] if command == "serve" else ["--threads", 2]), *args]
        with self._log.open("wb") as sink:
            self.process = subprocess.Popen(list(map(str, line)), cwd=cwd, stdin=subprocess.DEVNULL,
                                            stdout=sink, stderr=sink)
        self.port = int(wait_until(self._port))
        self.url = f"{'https' if ca_file else 'http'}://127.0.0.1:{self.port}/"

    def _port(self):
        ended = self.process.poll() is not None
        found = re.search(r"dashboard is at https?://127\.0\.0\.1:(\d+)/", self.output())
        assert found or not ended, self.output()
        return found and found[1]

    def __exit__(self, *_):
        self.stop(signal.SIGKILL)

    def output(self):
        return self._log.read_text()

    def stop(self, how=signal.SIGINT):
        """Returns the exit status."""
        self.process.send_signal(how)
        return self.process.wait(20)

    def ask(self, method, target, body=None, **headers):
        """A header is given as Sec_Fetch_Site="none", and left out with None."""
        headers = {**self._headers, **{name.replace("_", "-"): value for name, value in headers.items()}}
        client = (http.client.HTTPSConnection("127.0.0.1", self.port, timeout=40, context=self._tls)
                  if self._tls else http.client.HTTPConnection("127.0.0.1", self.port, timeout=40))
        with contextlib.closing(client):
            client.request(method, target, body, {name: value for name, value in headers.items() if value})
            reply = client.getresponse()
            return Answer(reply.status, reply.headers, reply.read())

    def get(self, target):
        answer = self.ask("GET", target)
        assert answer.status == 200, answer.body
        return answer.json()

    def post(self, target, **body):
        answer = self.ask("POST", target, json.dumps(body) if body else None)
        assert answer.status == 200, answer.body
        return answer.json()

    def stats(self):
        return self.get("/v1/stats")

    def wait_for(self, state, fetched=0):
        """Returns the stats once the crawl is in that state, and has fetched at least so many URLs."""
        def reached():
            stats = self.stats()
            return stats["state"] == state and stats["urls"]["fetched"] >= fetched and stats
        return wait_until(reached)

    def metrics(self):
        """By name, with the labels as written."""
        lines = self.ask("GET", "/metrics").body.decode().splitlines()
        return {name: float(value) for name, value in (line.split() for line in lines if line[0] != "#")}


def report_figures(folder):
    page = (folder / "report.html").read_text()
    return json.loads(re.search(r'<script id="figures"[^>]*>(.*?)</script>', page)[1])
