"""Fails if a source includes a header from a directory that is not below its own. Run it from the top."""

import re
import sys
from pathlib import Path

# The lowest first. Within a directory, its files and its subdirectories are listed apart.
LAYERS = """
    base filters/src
    storage storage/redis
    frontier/url frontier/stats frontier/model frontier/admission/blocklist frontier/admission frontier/queue
    frontier/scheduler frontier/partition frontier/runtime frontier/service frontier/library
    frontier/cluster
    crawler/robots crawler/seeds
    server server/simulator server/stats server/resp server/http server/dashboard server/grpc
    server/grpc/module
    crawler/parse crawler/parse/coding crawler/parse/sitemap crawler/parse/html crawler/warc crawler/fetch
    crawler/extract crawler/render crawler
    app app/settings app/cluster app/crawl app/serve app/dedup app/export app/check app/commands app/packaging
""".split()
PROGRAM = Path("app/main.cpp")  # above all


def may_include(source: str, header: str) -> bool:
    # The servers and the crawler lie side by side. The servers only read seed lists and robots.txt rules.
    if source.startswith("crawler") and header.startswith("server"):
        return False
    return header in LAYERS and LAYERS.index(header) <= LAYERS.index(source)


def problems(path: Path) -> list[str]:
    directory = str(path.parent)
    headers = re.findall(r'^#include "(.+/.+)"', path.read_text(), re.MULTILINE)
    if not headers or path == PROGRAM:
        return []
    if directory not in LAYERS:
        return [f"{path}: its directory is not among the layers of {sys.argv[0]}"]
    return [f"{path}: {header} is not below it" for header in headers
            if not may_include(directory, str(Path(header).parent))]


found = [problem for top in sorted({layer.split("/")[0] for layer in LAYERS} - {"filters"})
         for path in sorted(Path(top).rglob("*.[ch]pp")) for problem in problems(path)]
sys.exit("\n".join(found) or None)
