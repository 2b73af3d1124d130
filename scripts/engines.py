"""Runs roe and egglog on rule files, with results in one form."""

import argparse
import json
import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

SCRIPTS = Path(__file__).resolve().parent
OLDEST_PACKAGE = 14


@dataclass
class Outcome:
    seconds: float
    results: list[dict[str, Any]] = field(default_factory=list)
    error: str | None = None
    timed_out: bool = False


def add_engine_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--roe", type=Path, default=SCRIPTS.parent / "build/bin/roe")
    parser.add_argument(
        "--python", required=True, help="an interpreter that has the package egglog, 14 or later"
    )


def egglog_version(python: str) -> str:
    code = "import importlib.metadata as m; print(m.version('egglog'))"
    done = subprocess.run([python, "-c", code], capture_output=True, text=True)
    if done.returncode != 0:
        raise SystemExit(f"{python} has no package egglog; install it with pip")
    version = done.stdout.strip()
    if int(version.split(".")[0]) < OLDEST_PACKAGE:
        raise SystemExit(
            f"{python} has the package egglog {version}, and egglog 3.0 is in {OLDEST_PACKAGE} or "
            "later; pip installs that only for Python 3.12 or later"
        )
    return version


def result_of(record: dict[str, Any]) -> dict[str, Any]:
    """What egglog_runner.py reports of the same command."""
    if record["command"] == "multi-extract":
        return {"variant_counts": [len(terms) for terms in record["variants"]]}
    if record["command"] == "print-table-stats":
        figures: list[float] = []
        for table in record["tables"]:
            figures += [table["size"], *(column["distinct"] for column in table["columns"])]
            for degrees in table["out_degrees"]:
                keys = ("min", "p25", "median", "mean", "p75", "max")
                figures += [round(degrees[key], 4) for key in keys]
        return {"figures": figures}
    return {key: record[key] for key in ("cost", "size", "sizes") if key in record}


def run_roe(roe: Path, file: Path, flags: list[str], timeout: float) -> Outcome:
    """Times the whole process."""
    start = time.perf_counter()
    try:
        done = subprocess.run(
            [roe, "run", "--json", *flags, file],
            capture_output=True,
            encoding="utf-8",
            timeout=timeout,
        )
    except subprocess.TimeoutExpired:
        return Outcome(timeout, timed_out=True)
    seconds = time.perf_counter() - start
    results = [each for line in done.stdout.splitlines() if (each := result_of(json.loads(line)))]
    return Outcome(seconds, results, done.stderr or "killed" if done.returncode else None)


def run_egglog(python: str, files: list[Path], flags: list[str], timeout: float) -> list[Outcome]:
    """Times the engine alone, without Python's start. All files share one process and timeout."""
    try:
        done = subprocess.run(
            [python, SCRIPTS / "egglog_runner.py", *flags, *files],
            capture_output=True,
            text=True,
            timeout=timeout,
        )
    except subprocess.TimeoutExpired:
        return [Outcome(timeout, timed_out=True) for _ in files]
    outcomes = [Outcome(**json.loads(line)) for line in done.stdout.splitlines()]
    return outcomes + [Outcome(0, error=done.stderr or "killed") for _ in files[len(outcomes) :]]
