"""These tests run the built program as a user does. SEINE_BUILD names the build folder."""

import contextlib
import fcntl
import os
import shutil
import subprocess

import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service

import python_package
import redises
import spiders
import urlfrontier
import webs
from listening import Listening
from redis_serving import FilterServer
from tabs import Tab
from webs import BUILD


@pytest.fixture(autouse=True)
def no_outside_proxy(monkeypatch):
    """The tests talk to loopback alone, whatever proxy their user has set."""
    for name in list(os.environ):
        if name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)


@pytest.fixture
def seine(tmp_path):
    """Runs the program in an empty folder. Input and output are bytes."""
    def run(*args, stdin=b"", timeout=60, env=None):
        return subprocess.run([BUILD / "seine", *map(str, args)], input=stdin, capture_output=True,
                              cwd=tmp_path, timeout=timeout, env={**os.environ, **(env or {})})
    return run


@pytest.fixture(scope="session")
def package(tmp_path_factory):
    """The Python package, as a python_package.Installed."""
    folder = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        folder = folder.parent  # which all workers share, so that one builds for all
    with open(folder / "python.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        return python_package.Installed(folder / "python")


@pytest.fixture(scope="module")
def chromium():
    options = webdriver.ChromeOptions()
    # Its sandbox does not start as root. It can reach no address but this one.
    for flag in ["--headless=new", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage",
                 "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]:
        options.add_argument(flag)
    options.ignore_local_proxy_environment_variables()
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as driver:
        yield driver


@pytest.fixture
def tab(chromium):
    """Fails the test if a script throws, or breaks the page's security policy."""
    tab = Tab(chromium)
    tab.emulate()
    tab.requests()
    yield tab
    chromium.get("about:blank")
    assert [entry for entry in chromium.get_log("browser")
            if entry["level"] == "SEVERE" and entry["source"] != "network"] == []


@pytest.fixture
def running():
    """running(context) enters it until the test ends."""
    with contextlib.ExitStack() as stack:
        yield stack.enter_context


@pytest.fixture
def listening(running, tmp_path):
    """listening(url, "--stay") starts a listening.Listening."""
    return lambda *args, **options: running(Listening(tmp_path, *args, **options))


@pytest.fixture
def grpc_server(listening, running):
    """grpc_server("--delay", 5) starts `seine serve`, and gives its Listening and an urlfrontier.Client."""
    def start(*args, **options):
        service = listening("--grpc-listen", 0, *args, command="serve", **options)
        return service, running(urlfrontier.Client(service, **options))
    return start


@pytest.fixture
def filter_server(running, tmp_path):
    """filter_server("--token", "sesame") starts a redis_serving.FilterServer."""
    return lambda *args, **options: running(FilterServer(tmp_path, *args, **options))


@pytest.fixture
def simulator(running, tmp_path_factory):
    """simulator(hosts=3, pages_per_host=50, quirks=True) starts a webs.Simulator."""
    return lambda **options: running(webs.Simulator(tmp_path_factory.mktemp("simulator"), **options))


@pytest.fixture
def server(running):
    """server({"/": webs.page("/a"), "/a": [webs.Reply(status=503), "ok"]}) starts a webs.ScriptedServer."""
    return lambda *args, **options: running(webs.ScriptedServer(*args, **options))


@pytest.fixture
def nginx(running, tmp_path_factory):
    """nginx(folder, tls=True) starts a webs.Nginx."""
    return lambda root, **options: running(webs.Nginx(tmp_path_factory.mktemp("nginx"), root, **options))


@pytest.fixture
def redis_server(running, tmp_path_factory):
    """redis_server(appendonly="no") starts a redises.Redis."""
    return lambda **options: running(redises.Redis(tmp_path_factory.mktemp("redis"), **options))


@pytest.fixture
def proxy(running, tmp_path_factory):
    """proxy() starts a webs.Proxy."""
    return lambda **options: running(webs.Proxy(tmp_path_factory.mktemp("proxy"), **options))


@pytest.fixture
def spider(package, running, tmp_path):
    """spider(site, JOBDIR="job") starts a spiders.Spider."""
    return lambda *args, **settings: running(spiders.Spider(package, tmp_path, *args, **settings))


@pytest.fixture
def dupe_filter(package, tmp_path, monkeypatch):
    """dupe_filter(SEINE_CAPACITY=10) makes a spiders.dupe_filter, whose JOBDIR is the test's folder."""
    monkeypatch.syspath_prepend(package.site)
    return lambda **settings: spiders.dupe_filter(**{"JOBDIR": str(tmp_path), **settings})
