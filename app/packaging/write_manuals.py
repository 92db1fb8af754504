"""write_manuals.py COMMANDS_JSON VERSION FOLDER: writes the manual pages and the completion scripts."""

import gzip
import json
import sys
from pathlib import Path

import completion
from command_tree import read_command
from man_page import man_page, page_name


def main() -> None:
    program = read_command(json.loads(Path(sys.argv[1]).read_bytes()), [])
    version, folder = sys.argv[2], Path(sys.argv[3])
    (folder / "man1").mkdir(parents=True)
    (folder / "seine").write_text(completion.bash(program), encoding="utf-8")
    (folder / "seine.fish").write_text(completion.fish(program), encoding="utf-8")
    (folder / "_seine").write_text(completion.zsh(program), encoding="utf-8")
    for command in program.walk():
        page = gzip.compress(man_page(command, version).encode(), mtime=0)
        (folder / "man1" / f"{page_name(command)}.1.gz").write_bytes(page)


if __name__ == "__main__":
    main()
