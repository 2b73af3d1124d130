#!/usr/bin/env python3
"""Save and load in the middle of each rule file, and compare what is printed with a plain run."""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path

TOKEN = re.compile(r';[^\n]*|"(?:[^"\\]|\\.)*"|[()]', re.DOTALL)
SECONDS = re.compile(r"\d+\.\d+(?:e-\d+)? ?s\b")


def command_ends(text: str) -> list[int]:
    ends = []
    depth = 0
    for token in TOKEN.finditer(text):
        depth += {"(": 1, ")": -1}.get(token[0], 0)
        if token[0] == ")" and depth == 0:
            ends.append(token.end())
    return ends


def printed(roe: Path, text: str, folder: Path, *flags: str) -> str | None:
    """What the commands print, without timings, or None if they fail."""
    with tempfile.NamedTemporaryFile("w", suffix=".egg", encoding="utf-8") as file:
        file.write(text)
        file.flush()
        run = subprocess.run([roe, file.name, *flags], cwd=folder, capture_output=True, text=True)
    return SECONDS.sub("", run.stdout) if run.returncode == 0 else None


def check(roe: Path, program: Path, folder: Path, cuts: int) -> bool | None:
    """Whether the output is the same, or None for a program that fails by itself."""
    text = program.read_text(encoding="utf-8") + "\n(print-size)"
    expected = printed(roe, text, folder)
    if expected is None:
        return None
    ends = command_ends(text)
    places = [0, *(ends[(len(ends) - 1) * (i + 1) // (cuts + 1)] for i in range(cuts)), len(text)]
    with tempfile.TemporaryDirectory() as scratch:
        load, save = (f"--{verb}={scratch}/checkpoint" for verb in ("load", "save"))
        parts = [
            printed(roe, text[begin:end], folder, *([load, save] if begin else [save]))
            for begin, end in zip(places, places[1:], strict=False)
        ]
    return None not in parts and "".join(part or "" for part in parts) == expected


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("roe", type=Path)
    parser.add_argument("folders", type=Path, nargs="+", help="its programs run in each")
    parser.add_argument("--cuts", type=int, default=1, help="checkpoints in each program")
    arguments = parser.parse_args()
    verdicts = []
    for folder in arguments.folders:
        for program in sorted(folder.rglob("*.egg")):
            verdicts.append(check(arguments.roe.resolve(), program, folder, arguments.cuts))
            if verdicts[-1] is False:
                print(f"{program}: FAILED", flush=True)
    same, different, skipped = (verdicts.count(verdict) for verdict in (True, False, None))
    print(f"checkpoints: {same} print the same, {different} do not, {skipped} fail without one")
    return 0 if same and not different else 1


if __name__ == "__main__":
    sys.exit(main())
