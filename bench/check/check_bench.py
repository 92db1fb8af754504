"""Checks directories of HTML with seine, lychee and LinkChecker, and compares their times and their findings.

    check_bench.py BUILD DIRECTORY...

lychee and linkchecker must be on the PATH. None of the three checks an outside link. LinkChecker checks no
fragments, since it reads a page again for each. A run is stopped after SEINE_PATIENCE (120) seconds.
"""

import csv
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from urllib.parse import unquote, urlsplit


def place_of(url: str) -> str:
    parts = urlsplit(unquote(url))
    return parts.path + (f"#{parts.fragment}" if parts.fragment else "")


def read_seine(output: str) -> set[str]:
    return {unquote(found["url"]) for found in json.loads(output)["broken"]}


def read_lychee(output: str) -> set[str]:
    return {place_of(found["url"]) for errors in json.loads(output)["error_map"].values() for found in errors}


def read_linkchecker(output: str) -> set[str]:
    rows = csv.DictReader((line for line in output.splitlines() if not line.startswith("#")), delimiter=";")
    return {place_of(row["url"]) for row in rows if row["valid"] == "False"}


def compare(build: Path, site: Path) -> None:
    tools: dict[str, tuple[list[str | Path], Callable[[str], set[str]]]] = {
        "seine": ([build / "seine", "check", site, "--offline", "--format", "json"], read_seine),
        "lychee": (
            [
                "lychee",
                "--offline",
                "--include-fragments",
                "--no-progress",
                "--format",
                "json",
                "--extensions",
                "html",
                "--root-dir",
                site,
                site,
            ],
            read_lychee,
        ),
        "LinkChecker": (
            ["linkchecker", "--no-status", "--output", "csv", site / "index.html"],
            read_linkchecker,
        ),
    }
    patience = float(os.environ.get("SEINE_PATIENCE", 120))
    ours: set[str] = set()
    print(site)
    for name, (command, read) in tools.items():
        start = time.monotonic()
        try:
            output = subprocess.run(command, capture_output=True, text=True, timeout=patience).stdout
        except subprocess.TimeoutExpired:
            print(f"  {name:12} more than {patience:.0f} s", flush=True)
            continue
        seconds, broken = time.monotonic() - start, read(output)
        # A missing page counts once, whatever fragments the links to it have.
        broken = {url if Path(url.partition("#")[0]).exists() else url.partition("#")[0] for url in broken}
        ours = broken if name == "seine" else ours
        print(f"  {name:12} {seconds:6.1f} s  {len(broken)} broken", flush=True)
        for label, urls in [("only it finds", broken - ours), ("only seine finds", ours - broken)]:
            if urls:
                print(f"    {label} {len(urls)}, such as", *sorted(urls)[:8], sep="\n      ")


if __name__ == "__main__":
    for directory in sys.argv[2:]:
        compare(Path(sys.argv[1]), Path(directory).resolve())
