"""Servers on loopback for the tests to crawl. conftest.py offers each as a fixture.

Each is a context manager that is listening once it is made, and whose `log()` gives a list of `Request`.
"""

import contextlib
import ipaddress
import itertools
import json
import os
import random
import re
import shutil
import socket
import socketserver
import struct
import subprocess
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from pathlib import Path

BUILD = Path(os.environ.get("SEINE_BUILD", Path(__file__).parents[2] / "build"))
_PORT_NUMBERS = itertools.count(random.randrange(1000))


@dataclass
class Request:
    """Times are in seconds, as time.monotonic() gives them. What a server does not record is None."""

    host: str  # with its port
    target: str
    status: int | None = None
    arrived: float | None = None
    replied: float | None = None
    scheme: str = "http"
    method: str | None = None
    protocol: str | None = None  # such as "HTTP/2.0"
    connection: int | None = None  # the same for requests that shared one
    headers: dict | None = None  # by names in lower case; a repeated one has a line for each value

    @property
    def url(self):
        return f"{self.scheme}://{self.host}{self.target}"


def wait_until(condition, seconds=20):
    """Returns the first true value of condition()."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s in vain"
        time.sleep(0.01)
    return value


def free_port(address="127.0.0.1"):
    """From a range of this pytest worker's own, below the ports that the kernel gives to anyone."""
    first = 10_000 + 1000 * int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:])
    while True:
        port = first + next(_PORT_NUMBERS) % 1000
        with contextlib.suppress(OSError), socket.create_server((loopback(address), port)):
            return port


def loopback(address):
    assert ipaddress.ip_address(address).is_loopback, f"{address} is not a loopback address"
    return address


def _whole_lines(path):
    return path.read_text(errors="replace").split("\n")[:-1]


class _Server(contextlib.AbstractContextManager):
    def __exit__(self, *_):
        self.stop()

    def targets(self):
        """What was asked for, in order and with repeats, but for /robots.txt."""
        return [request.target for request in self.log() if request.target != "/robots.txt"]


class Simulator(_Server):
    """The simulated web. Options are the flags of `simulated_web`, such as hosts=3 or quirks=True."""

    def __init__(self, folder, **options):
        self._log = folder / "requests.tsv"
        port = options.pop("port", 0)
        self._command = [BUILD / "simulated_web"]
        self._command += [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
        self._process = subprocess.Popen([*self._command, f"--port={port}", f"--log={self._log}"],
                                         stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.seeds = list(iter(lambda: self._process.stdout.readline().strip(), ""))
        assert self.seeds, "simulated_web did not start"
        self.port = int(self.seeds[0].rstrip("/").rpartition(":")[2])
        self.seed_file = folder / "seeds.txt"
        self.seed_file.write_text("".join(seed + "\n" for seed in self.seeds))

    def expected_urls(self):
        """The set of URLs that a right crawl asks for, each robots.txt among them."""
        listing = subprocess.check_output([*self._command, f"--port={self.port}", "--list"], text=True)
        return set(listing.split())

    def log(self):
        """In the order of the replies."""
        rows = (line.split("\t") for line in _whole_lines(self._log))
        return [Request(host, target, int(status), float(arrived), float(replied))
                for arrived, replied, host, target, status in rows]

    def request_count(self):
        """Much quicker than len(log())."""
        return self._log.read_bytes().count(b"\n")

    def stop(self):
        if self._process.returncode is None:
            self._process.communicate(timeout=20)


@dataclass
class Reply:
    body: str | bytes = ""
    status: int = 200
    headers: dict = field(default_factory=dict)  # a list repeats its header; None leaves a usual one out
    delay: float = 0


def page(*links):
    """An HTML page with these links."""
    return Reply("<!DOCTYPE html>\n" + "".join(f'<a href="{link}">link</a>\n' for link in links))


def text(body, status=200):
    return Reply(body, status, {"Content-Type": "text/plain"})


def redirect(location, status=302):
    return Reply(status=status, headers={"Location": location})


@dataclass
class Raw:
    """Calls handler(socket, request) to write the whole reply, or none. The connection then closes."""

    handler: object


class ScriptedServer(_Server):
    """Answers from `routes`, a dict by target (with its query) that may be changed at any time.

    A route is a Reply, HTML as str or bytes, a Raw, a function from the Request to one of these, or a list
    of them, which are used in turn and whose last repeats. Other targets get `default`, a route too.
    """

    def __init__(self, routes=None, address="127.0.0.1", port=0, default=Reply(status=404)):
        self.routes = dict(routes or {})
        self.default = default
        self.address = loopback(address)
        self.port = port
        self._requests = []
        self._turns = {}
        self._sockets = []
        self._lock = threading.Lock()
        self._listener = None
        self.start()

    @property
    def host(self):
        return f"{self.address}:{self.port}"

    def url(self, target="/"):
        return f"http://{self.host}{target}"

    def log(self):
        """In the order of arrival, across restarts. `replied` is when the reply began."""
        return list(self._requests)

    def start(self):
        """Listens again after stop(), on the same port."""
        self._listener = _Listener((self.address, self.port), _Handler)
        self._listener.script = self
        self.port = self._listener.server_address[1]
        threading.Thread(target=self._listener.serve_forever, args=[0.02], daemon=True).start()

    def stop_listening(self):
        """Refuses new connections."""
        if listener := self._listener:
            self._listener = None
            listener.shutdown()
            listener.server_close()

    def stop(self):
        """Refuses new connections, and cuts those that are open."""
        self.stop_listening()
        for connection in self._sockets:
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def _answer_to(self, request):
        route = self.routes.get(request.target, self.default)
        with self._lock:
            self._requests.append(request)
            if isinstance(route, list):
                turn = self._turns[request.target] = self._turns.get(request.target, -1) + 1
                route = route[min(turn, len(route) - 1)]
        if callable(route):
            route = route(request)
        return Reply(route) if isinstance(route, (str, bytes)) else route


class _Listener(socketserver.ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 512

    def process_request(self, request, client_address):
        self.script._sockets.append(request)
        super().process_request(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(ConnectionError):  # a crawler may hang up at any moment
            super().handle()

    def log_message(self, *_):
        pass

    def do_GET(self):
        script = self.server.script
        # self.path has lost any repeated slashes at its start.
        request = Request(script.host, self.requestline.split()[1], arrived=time.monotonic(),
                          method=self.command, protocol=self.request_version,
                          connection=id(self.connection),
                          headers={name.lower(): "\n".join(self.headers.get_all(name))
                                   for name in self.headers})
        answer = script._answer_to(request)
        if isinstance(answer, Raw):
            self.close_connection = True
            request.replied = time.monotonic()
            answer.handler(self.connection, request)
            return
        time.sleep(answer.delay)
        request.status, request.replied = answer.status, time.monotonic()
        self._send(answer)

    do_HEAD = do_GET

    def _send(self, reply):
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        headers = {"Content-Type": "text/html", "Content-Length": len(body), **reply.headers}
        self.send_response_only(reply.status)
        for name, values in headers.items():
            for value in values if isinstance(values, list) else [values]:
                if value is not None:
                    self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)
        if headers["Content-Length"] is None:
            self.close_connection = True


class NameServer(_Server):
    """DNS over UDP, at `host`. answer(name) gives the name's one IPv4 address, or a response code."""

    def __init__(self, answer, port=0):
        self.asked = asked = []

        class Handler(socketserver.BaseRequestHandler):
            def handle(self):
                query, channel = self.request
                question = query[12:query.index(b"\0", 12) + 5]
                asked.append(re.sub(rb"[\0-\x1f]", b".", question[1:-5]).decode())
                address = answer(asked[-1])
                code = address if isinstance(address, int) else 0
                found = not code and question.endswith(b"\0\1\0\1")
                reply = query[:2] + struct.pack(">5H", 0x8180 | code, 1, found, 0, 0) + question
                if found:
                    reply += struct.pack(">3HIH", 0xC00C, 1, 1, 60, 4) + socket.inet_aton(loopback(address))
                channel.sendto(reply, self.client_address)

        self._listener = socketserver.UDPServer(("127.0.0.1", port), Handler)
        self.host = f"127.0.0.1:{self._listener.server_address[1]}"
        threading.Thread(target=self._listener.serve_forever, args=[0.02], daemon=True).start()

    def stop(self):
        self._listener.shutdown()
        self._listener.server_close()


class _Daemon(_Server):
    """A packaged server in the foreground, which the kernel ends if the tests are killed."""

    def _start(self, folder, program, arguments, is_ready):
        path = shutil.which(program, path=os.environ["PATH"] + ":/usr/sbin")
        assert path, f"{program} is not installed; `./run test` installs it"
        output = folder / "output.log"
        with output.open("wb") as sink:
            self._process = subprocess.Popen(["setpriv", "--pdeathsig", "KILL", path, *arguments], cwd=folder,
                                             stdin=subprocess.DEVNULL, stdout=sink, stderr=sink)
        wait_until(lambda: self._process.poll() is not None or is_ready())
        assert self._process.poll() is None, f"{program} did not start: {output.read_text()}"

    def stop(self):
        self._process.kill()
        self._process.wait()


def make_certificates(folder, names):
    """Writes ca.pem, and server.pem with server.key, which that authority signed for `names`."""
    def make(name, *more):
        subprocess.run(["openssl", "req", "-x509", "-config", "/dev/null", "-days", "2", "-nodes",
                        "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
                        "-subj", f"/CN=seine test {name}",
                        "-keyout", f"{name}.key", "-out", f"{name}.pem", *more],
                       cwd=folder, check=True, capture_output=True)

    names = ",".join(("IP:" if re.fullmatch(r"[\d.]+", name) else "DNS:") + name for name in names)
    make("ca", "-addext", "basicConstraints=critical,CA:TRUE", "-addext", "keyUsage=critical,keyCertSign")
    make("server", "-CA", "ca.pem", "-CAkey", "ca.key", "-addext", f"subjectAltName={names}")


class Nginx(_Daemon):
    """Serves the folder `root`. `directives` go into the server block, such as "gzip on;".

    With `tls` it speaks HTTPS and HTTP/2, and `ca_file` is the throw-away authority that signed its
    certificate for `names` (by default its address).
    """

    def __init__(self, folder, root, address="127.0.0.1", tls=False, names=None, directives=""):
        self.port = free_port(address)
        self.host = f"{address}:{self.port}"
        self._scheme = "https" if tls else "http"
        self._log = folder / "access.log"
        if tls:
            make_certificates(folder, names or [address])
            self.ca_file = folder / "ca.pem"
            directives += "\nssl_certificate server.pem; ssl_certificate_key server.key;"
        temp_paths = "".join(f"{kind}_temp_path temp;"
                             for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        # A single process stays the user who started it, and so can read the test's own folders.
        (folder / "nginx.conf").write_text(f"""
            daemon off; master_process off; pid nginx.pid; error_log stderr;
            events {{ worker_connections 1000; }}
            http {{
                {temp_paths}
                types {{
                    text/html html; text/plain txt; text/css css; text/javascript js; application/xml xml;
                    image/png png; image/svg+xml svg;
                }}
                default_type application/octet-stream;
                log_format fields escape=json '["$request_uri", $status, $msec, $request_time, '
                                              '"$request_method", "$server_protocol", $connection]';
                access_log access.log fields;
                server {{
                    listen {self.host} {"ssl http2" if tls else ""};
                    root "{Path(root).resolve()}";
                    {directives}
                }}
            }}""")
        self._start(folder, "nginx", ["-p", folder, "-c", "nginx.conf", "-e", "stderr"],
                    (folder / "nginx.pid").exists)

    def url(self, target="/"):
        return f"{self._scheme}://{self.host}{target}"

    def log(self):
        """In the order of the replies, timed to the millisecond."""
        if self._process.poll() is None:
            # nginx logs a request just after its reply, and before it turns to a later connection.
            with socket.create_connection((self.host.partition(":")[0], self.port), timeout=20) as connection:
                connection.shutdown(socket.SHUT_WR)
                connection.recv(1)
        shift = time.monotonic() - time.time()
        rows = (json.loads(line) for line in _whole_lines(self._log))
        return [Request(self.host, target, status, end - took + shift, end + shift, self._scheme, *rest)
                for target, status, end, took, *rest in rows]


class Proxy(_Daemon):
    """tinyproxy, at `url`. It reaches only addresses in 127.0.0.0/8 and localhost.

    `credentials` is the (user, password) that it asks for. In its log, a tunnel has the method CONNECT.
    """

    def __init__(self, folder, credentials=None):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self._log = folder / "output.log"
        (folder / "allowed").write_text("^127\\.[0-9]*\\.[0-9]*\\.[0-9]*$\n^localhost$\n")
        (folder / "tinyproxy.conf").write_text("\n".join([
            "Listen 127.0.0.1", f"Port {self.port}", "Timeout 60", "LogLevel Info",
            f'Filter "{folder / "allowed"}"', "FilterDefaultDeny Yes",
            "BasicAuth {} {}\n".format(*credentials) if credentials else ""]))
        self._start(folder, "tinyproxy", ["-d", "-c", "tinyproxy.conf"],
                    lambda: "Accepting connections" in self._log.read_text())

    def log(self):
        found = re.findall(r"Request \(file descriptor \d+\): (\S+) (?:http://)?([^/ ]+)(\S*) ",
                           self._log.read_text(errors="replace"))
        return [Request(host, target, method=method) for method, host, target in found]


class Prometheus(_Daemon):
    """A Prometheus at `url`, with the configuration file `config`."""

    def __init__(self, folder, config):
        host = f"127.0.0.1:{free_port()}"
        self.url = f"http://{host}"
        self._start(folder, "prometheus",
                    [f"--config.file={config}", f"--web.listen-address={host}", "--storage.tsdb.path=data"],
                    lambda: "ready to receive web requests" in (folder / "output.log").read_text())
