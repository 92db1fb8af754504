"""Small proxies on loopback, for what tinyproxy cannot do. They reach only 127.0.0.0/8."""

import contextlib
import select
import socket
import socketserver
import ssl
import struct
import threading

from webs import loopback, make_certificates


def _relay(client, address, port):
    with socket.create_connection((loopback(address), port), timeout=20) as site:
        while ready := select.select([client, site], [], [], 20)[0]:
            data = ready[0].recv(65536)
            if not data:
                return
            (site if ready[0] is client else client).sendall(data)


class _Relay(contextlib.AbstractContextManager):
    def __init__(self):
        serve = self._serve

        class Handler(socketserver.BaseRequestHandler):
            def handle(self):
                with contextlib.suppress(OSError):  # a crawler may hang up at any moment
                    serve(self.request)

        self._listener = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler)
        self._listener.daemon_threads = True
        self.host = f"127.0.0.1:{self._listener.server_address[1]}"
        threading.Thread(target=self._listener.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *_):
        self._listener.shutdown()
        self._listener.server_close()


class Socks(_Relay):
    """SOCKS 5 (RFC 1928), for IPv4 addresses. `credentials` is the (user, password) that it asks for."""

    def __init__(self, credentials=None):
        self._credentials = credentials
        super().__init__()

    def _serve(self, client):
        def read(size):
            data = client.recv(size, socket.MSG_WAITALL)
            if len(data) < size:
                raise ConnectionError
            return data

        method = 2 if self._credentials else 0
        if method not in read(read(2)[1]):
            return client.sendall(b"\5\xff")
        client.sendall(bytes([5, method]))
        if self._credentials:
            given = read(read(2)[1]).decode(), read(read(1)[0]).decode()
            client.sendall(bytes([1, given != self._credentials]))
            if given != self._credentials:
                return
        address, port = struct.unpack(">4x4sH", read(10))
        with socket.socket() as probe:
            refused = probe.connect_ex((loopback(socket.inet_ntoa(address)), port))
        client.sendall(bytes([5, 5 if refused else 0, 0, 1]) + bytes(6))
        if not refused:
            _relay(client, socket.inet_ntoa(address), port)


class TlsFront(_Relay):
    """Puts TLS before the proxy or site on `port`. `ca_file` is the authority of its certificate."""

    def __init__(self, folder, port):
        make_certificates(folder, ["127.0.0.1"])
        self.ca_file = folder / "ca.pem"
        self._port = port
        self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._tls.load_cert_chain(folder / "server.pem", folder / "server.key")
        super().__init__()

    def _serve(self, client):
        with self._tls.wrap_socket(client, server_side=True) as secure:
            _relay(secure, "127.0.0.1", self._port)
