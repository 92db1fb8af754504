"""Times the extractor beside Readability, each in one process on one core.

    npm install --prefix PEERS @mozilla/readability jsdom
    extract_bench.py BUILD PAGES.jsonl.xz PEERS [EVERY]

With EVERY, it takes only one page in so many. For seine's F1 see train.py: the model has seen these pages.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from labelled_pages import print_scores, unpack


def main(build: Path, path: Path, peers: Path, every: int, folder: Path) -> None:
    pages = unpack(path, folder, every)
    ours = float(subprocess.check_output([build / "extract_stages", "time", folder]).split()[0])
    start = time.monotonic()
    for number in range(len(pages)):
        with (folder / f"{number}.html").open() as page:
            subprocess.check_output(
                [build / "seine", "extract", "--base", "https://example.org/"], stdin=page
            )
    as_commands = time.monotonic() - start
    parsing, extracting = map(float, subprocess.check_output(
        ["node", "--max-old-space-size=4096", Path(__file__).with_name("readability.js"), folder],
        env={**os.environ, "NODE_PATH": str(peers / "node_modules")}).split())
    for name, seconds in [
        ("seine", ours),
        ("seine, a process for each page", as_commands),
        ("Readability with jsdom", parsing + extracting),
        ("Readability alone", extracting),
    ]:
        print(f"{name:32} {1000 * seconds / len(pages):7.1f} ms a page  {seconds / ours:6.1f} times seine's")
    print("Readability's scores:")
    print_scores(pages, (folder / "texts").read_text().split("\0"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(sys.argv[2]), Path(sys.argv[3]).resolve(),
             int(sys.argv[4]) if len(sys.argv) > 4 else 1, Path(scratch))
