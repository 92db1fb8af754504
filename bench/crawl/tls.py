"""The work of race.py in which every request needs a TLS handshake."""

import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

from contest import compare, curl_command, measure, nginx

sys.path.append(str(Path(__file__).parents[1]))
from servers import free_port, simulated_web  # noqa: E402

HOSTS_PER_CERTIFICATE = 20
CONNECTIONS = "300"  # the most that curl 7.88 takes


def make_certificate(folder: Path, name: str, *flags: str) -> None:
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", f"{name}.key"]
    subprocess.run(["openssl", "req", "-x509", *key, "-days", "1", "-subj", f"/CN={name}", *flags,
                    "-out", f"{name}.pem"], cwd=folder, check=True, capture_output=True)


def tls_server(folder: Path, addresses: list[str], port: int, plain_port: int) -> str:
    """It passes each request on to the same address without TLS, and then closes the connection."""
    name = addresses[0]
    names = "subjectAltName=" + ",".join(f"IP:{address}" for address in addresses)
    make_certificate(folder, name, "-CA", "ca.pem", "-CAkey", "ca.key", "-addext", names,
                     "-addext", "basicConstraints=CA:false")
    return f"""server {{
        {"".join(f"listen {address}:{port} ssl;" for address in addresses)}
        ssl_certificate {name}.pem; ssl_certificate_key {name}.key;
        ssl_protocols TLSv1.3; keepalive_timeout 0;
        location / {{ proxy_pass http://$server_addr:{plain_port}; }} }}"""


def tls_hosts(build: Path, folder: Path) -> None:
    """2,000 hosts of 4 pages that take 200 ms to answer, over TLS, with the default delay and the archive"""
    flags = ["--hosts=2000", "--pages-per-host=4", "--cross-host-share=0", "--latency=0.2"]
    with simulated_web(build, folder, *flags) as origins:
        addresses = [str(urlsplit(origin).hostname) for origin in origins]
        port, plain_port = free_port(), urlsplit(origins[0]).port or 0
        make_certificate(folder, "ca")
        servers = [tls_server(folder, addresses[first:first + HOSTS_PER_CERTIFICATE], port, plain_port)
                   for first in range(0, len(addresses), HOSTS_PER_CERTIFICATE)]
        seeds = [f"https://{address}:{port}/" for address in addresses]
        (folder / "seeds.txt").write_text("\n".join(seeds))
        seine = [str(build / "seine"), "crawl", "--quiet", "--proxy", "", f"--ca-file={folder / 'ca.pem'}",
                 f"--seeds={folder / 'seeds.txt'}", f"--connections={CONNECTIONS}"]
        with nginx(folder, "\n".join(servers)):
            pages = measure(seine, folder / "access.log").pages
            curl = curl_command([*(f"{seed}robots.txt" for seed in seeds), *pages], folder, "--parallel-max",
                                CONNECTIONS, "--parallel-immediate", "--cacert", str(folder / "ca.pem"))
            compare({"curl": curl, "seine": seine}, set(pages), folder / "access.log", ["curl"])
