"""The whole program with a long queue: memory, disk, and the time from a restart to the next request.

    python3 bench/crawl/seed_list_bench.py build 10000000

The seeds lie on 1,000 hosts of the simulated web, so the build folder needs its tests built. They are about
75 bytes each, of random words. The second run is killed, and the third is the restart after that.
"""

import os
import random
import string
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))
from servers import simulated_web  # noqa: E402


def write_seeds(path: Path, origins: list[str], count: int) -> None:
    dice = random.Random(1)
    words = ["".join(dice.choices(string.ascii_lowercase, k=dice.randint(4, 9))) for _ in range(20_000)]
    with path.open("w") as seeds:
        for number in range(count):
            seeds.write("{}{}/{}/{}-{}-{}-{}.html\n".format(
                dice.choice(origins), *dice.choices(words, k=5), number))


def peak_megabytes(process: subprocess.Popen[bytes]) -> float:
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) > 0:
        sys.exit("the crawl failed")
    return float(usage.ru_maxrss) * 1024 / 1e6


def measure(build: Path, folder: Path, count: int) -> None:
    log = folder / "requests.tsv"
    command = [str(build / "seine"), "crawl", "--quiet", "--proxy", "", f"--dir={folder / 'crawl'}",
               f"--seeds={folder / 'seeds.txt'}"]
    with simulated_web(build, folder, "--hosts=1000", f"--log={log}") as origins:
        write_seeds(folder / "seeds.txt", origins, count)

        start = time.monotonic()
        subprocess.run(["sort", "-u", folder / "seeds.txt"], stdout=subprocess.DEVNULL, check=True,
                       env={**os.environ, "LC_ALL": "C"})
        sorting, start = time.monotonic() - start, time.monotonic()
        peak = peak_megabytes(subprocess.Popen([*command, "--max-pages=1"]))
        seconds = time.monotonic() - start
        disk = sum(file.stat().st_size for file in (folder / "crawl").rglob("*") if file.is_file())
        print(f"intake: {seconds:.1f} s, which is {seconds / sorting:.1f} times the time of sort -u, "
              f"peak {peak:.0f} MB, {disk / count:.1f} bytes a URL")

        for after in ("a clean stop", "kill -9"):
            size, start = log.stat().st_size, time.monotonic()
            crawl = subprocess.Popen(command)
            while log.stat().st_size == size and time.monotonic() < start + 60:
                time.sleep(0.01)
            waited = time.monotonic() - start
            time.sleep(10)
            crawl.kill()
            print(f"after {after}: a request in {waited:.2f} s, peak {peak_megabytes(crawl):.0f} MB")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        measure(Path(sys.argv[1]).resolve(), Path(scratch), int(sys.argv[2]))
