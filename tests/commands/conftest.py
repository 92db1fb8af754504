"""These tests run the built program as a user does. SEINE_BUILD names the build folder."""

import os
import subprocess
from pathlib import Path

import pytest

BUILD = Path(os.environ.get("SEINE_BUILD", Path(__file__).parents[2] / "build"))


@pytest.fixture
def seine(tmp_path):
    """Runs the program in an empty folder. Input and output are bytes."""
    def run(*args, stdin=b"", timeout=60, env=None):
        return subprocess.run([BUILD / "seine", *map(str, args)], input=stdin, capture_output=True,
                              cwd=tmp_path, timeout=timeout, env={**os.environ, **(env or {})})
    return run
