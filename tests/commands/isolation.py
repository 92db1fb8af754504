"""For tests that need a network, a resolv.conf or a disk of their own."""

import fcntl
import functools
import os
import socket
import struct
import subprocess
import sys

import pytest

UNSHARE = ["unshare", "--map-root-user", "--net", "--mount"]


def isolated(test):
    """Runs the test in namespaces where it may mount, and where loopback is the only network."""
    @functools.wraps(test)
    def run(*args, **kwargs):
        if "SEINE_ISOLATED" in os.environ:
            _bring_loopback_up()
            return test(*args, **kwargs)
        if subprocess.run([*UNSHARE, "true"], capture_output=True).returncode != 0:
            pytest.skip("needs user namespaces")
        name = os.environ["PYTEST_CURRENT_TEST"].partition("::")[2].removesuffix(" (call)")
        inner = subprocess.run(
            [*UNSHARE, sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider",
             f"--basetemp={kwargs['tmp_path'] / 'inner'}", f"{test.__code__.co_filename}::{name}"],
            env={**os.environ, "SEINE_ISOLATED": "1"}, capture_output=True, text=True, timeout=120)
        assert inner.returncode == 0, inner.stdout + inner.stderr
    return run


def _bring_loopback_up():
    set_flags, up = 0x8914, 1  # SIOCSIFFLAGS, IFF_UP
    with socket.socket() as handle:
        fcntl.ioctl(handle, set_flags, struct.pack("16sH22x", b"lo", up))


def mount(*args):
    assert "SEINE_ISOLATED" in os.environ
    subprocess.run(["mount", *args], check=True)
