"""usage: run_guide.py PAGE FOLDER ROE

Runs, in a copy of the folder, the `$ ` lines of a page's indented blocks, and
checks the lines that it shows under each.

Times differ from run to run, so in both any number with a point stands for any other. A shown line
need only be the start of a printed one, and `...` skips lines.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path


def plain(line: str) -> str:
    return " ".join(re.sub(r"\d+\.\d+", "T", line).split())


def commands(page: str) -> Iterator[tuple[str, list[str]]]:
    for block in re.findall(r"(?m)^    \$ .*\n(?:    (?!\$ ).*\n)*", page):
        command, *shown = block.splitlines()
        yield (
            command.removeprefix("    $ "),
            [plain(line) for line in shown if line.strip() != "..."],
        )


def check(page: str, folder: Path) -> None:
    ran = 0
    for command, shown in commands(page):
        result = subprocess.run(
            ["bash", "-c", command],
            cwd=folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        printed = [plain(line) for line in result.stdout.splitlines()]
        missing = [line for line in shown if not any(other.startswith(line) for other in printed)]
        may_fail = any("error:" in line or "warning:" in line or "_limit" in line for line in shown)
        if missing or (result.returncode != 0 and not may_fail):
            sys.exit(
                f"$ {command}\nexit status {result.returncode}, missing {missing}\n{result.stdout}"
            )
        ran += 1
    if ran == 0:
        sys.exit("the page has no commands")


os.environ["PATH"] = f"{Path(sys.argv[3]).parent}:{os.environ['PATH']}"
with tempfile.TemporaryDirectory() as scratch:
    check(Path(sys.argv[1]).read_text(), shutil.copytree(sys.argv[2], Path(scratch) / "guide"))
