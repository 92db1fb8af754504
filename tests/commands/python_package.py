"""The Python package as a user gets it: built by pip from a source archive, for the Python of these tests."""

import os
import re
import subprocess
import sys
from pathlib import Path

TOP = Path(__file__).parents[2]
PIP = [sys.executable, "-m", "pip", "--disable-pip-version-check", "--no-cache-dir"]
OFFLINE = ["--no-index", "--no-build-isolation"]


def run(*command, **options):
    result = subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                            text=True, timeout=600, **options)
    assert result.returncode == 0, result.stdout
    return result.stdout


def blocks(language, page):
    return re.findall(rf"```{language}\n(.*?)```", (TOP / "docs/guides" / page).read_text(), re.DOTALL)


class Installed:
    def __init__(self, folder):
        """Builds it, unless that was done in this folder before."""
        self.site = folder / "site"
        if not self.site.exists():
            folder.mkdir(exist_ok=True)
            # The list of files that an earlier build left in the checkout would hide a gap in MANIFEST.in.
            run(sys.executable, "setup.py", "egg_info", "--egg-base", folder, "sdist", "--dist-dir", folder,
                cwd=TOP)
            run(*PIP, "wheel", *OFFLINE, "--wheel-dir", folder, *folder.glob("*.tar.gz"))
            run(*PIP, "install", *OFFLINE, "--target", self.site, *folder.glob("*.whl"))
        self.archive = next(folder.glob("*.tar.gz"))
        self.wheel = next(folder.glob("*.whl"))

    def env(self, **more):
        """For a Python process that is to find the package."""
        return {**os.environ, "PYTHONPATH": str(self.site), **more}
