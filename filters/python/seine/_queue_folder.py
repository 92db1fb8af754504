"""The files of Scrapy's disk queue.

Scrapy writes their counts and their list only at a clean stop, and cuts requests off them as it goes. What a
kill leaves of them is of no use.
"""

import hashlib
import os
import shutil
from pathlib import Path


class QueueFolder:
    def __init__(self, job: Path) -> None:
        self._path = job / "requests.queue"
        self._backup = job / "seine.queue-backup"
        self._draft = job / "seine.queue-draft"

    def stamp(self) -> str:
        """Changes when the files do."""
        files = ((file.relative_to(self._path), file.stat()) for file in sorted(self._path.rglob("*"))
                 if file.is_file())
        listing = [(os.fsencode(name), status.st_size, status.st_mtime_ns) for name, status in files]
        return hashlib.sha256(repr(listing).encode()).hexdigest()

    def sync(self) -> None:
        _sync_tree(self._path)

    def clear(self) -> None:
        _remove(self._path)
        self._path.mkdir()

    def back_up(self) -> None:
        _remove(self._draft)
        shutil.copytree(self._path, self._draft)
        _sync_tree(self._draft)
        self._draft.rename(self._backup)
        _sync(self._backup.parent)

    def restore_backup(self) -> None:
        """If there is one."""
        if self._backup.exists():
            _remove(self._path)
            self._backup.rename(self._path)

    def drop_backup(self) -> None:
        _remove(self._backup)


def _remove(folder: Path) -> None:
    if folder.exists():
        shutil.rmtree(folder)


def _sync_tree(folder: Path) -> None:
    for path in (*folder.rglob("*"), folder):
        _sync(path)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
