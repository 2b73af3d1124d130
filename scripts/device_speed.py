#!/usr/bin/env python3
"""Times whole saturations on a device, beside the host on one thread and on all cores.

The workloads are the sums of more and more variables, and any rule files that are given. A time is
that of all iterations and of bringing the host's tables up to date, so transfers are in it.
Starting CUDA is listed apart. The exit status is 1 if the back ends print different results.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

PHASES = ("search_seconds", "apply_seconds", "rebuild_seconds")


@dataclass
class Timing:
    printed: str
    seconds: float
    start_seconds: float
    matches: int
    rows: int
    resident: bool
    # For each iteration, its work as `--backend auto` counts it, and its seconds.
    iterations: list[tuple[int, float]]


def sum_program(variables: int) -> str:
    term = "(V 0)"
    for index in range(1, variables):
        term = f"(Add (V {index}) {term})"
    return f"""(datatype E (V i64) (Add E E))
(rewrite (Add a b) (Add b a))
(rewrite (Add a (Add b c)) (Add (Add a b) c))
(let $sum {term}) (run 100) (print-size) (extract $sum)"""


def time_once(roe: Path, file: Path, flags: list[str], report: Path) -> Timing:
    command = [str(roe), str(file), "--report", str(report), *flags]
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    runs = json.loads(report.read_text())["runs"]
    steps = [step for run in runs for step in run["iterations"]]
    seconds = [sum(step[phase] for phase in PHASES) for step in steps]
    rows = [0] + [step["rows"] for step in steps]
    work = [0] + [step["matches"] + max(0, rows[i + 1] - rows[i]) for i, step in enumerate(steps)]
    return Timing(
        printed,
        sum(seconds) + sum(run.get("write_back", {}).get("download_seconds", 0) for run in runs),
        sum(step.get("device", {}).get("start_seconds", 0) for step in steps),
        sum(step["matches"] for step in steps),
        rows[-1],
        all(step["placement"] == "resident" for step in steps),
        list(zip(work, seconds, strict=False)),
    )


def time_median(roe: Path, file: Path, flags: list[str], report: Path, runs: int) -> Timing:
    timings = [time_once(roe, file, flags, report) for _ in range(runs)]
    return sorted(timings, key=lambda timing: timing.seconds)[runs // 2]


def winning_work(pairs: list[tuple[Timing, Timing]]) -> str:
    """The least work from which every iteration was faster on the device."""
    results = [
        (work, on_device < on_host)
        for host, device in pairs
        for (work, on_host), (_, on_device) in zip(host.iterations, device.iterations, strict=True)
    ]
    lost = max((work for work, won in results if not won), default=-1)
    return str(min((work for work, _ in results if work > lost), default="none"))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("roe", type=Path)
    parser.add_argument("files", type=Path, nargs="*")
    parser.add_argument("--backend", default="cuda")
    parser.add_argument("--variables", type=int, default=13, help="in the largest sum")
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    sides = [["--backend", "cpu"], ["--backend", "cpu", "-j", "0"]]
    sides.append(["--backend", arguments.backend, "-j", "0"])

    print("workload         rows  1 thread s  all cores s  device s  ratio  M matches/s  start s")
    timed = []
    with tempfile.TemporaryDirectory() as scratch:
        sums = {Path(scratch) / f"sum{n}.egg": n for n in range(6, arguments.variables + 1)}
        for file, variables in sums.items():
            file.write_text(sum_program(variables))
        for file in [*sums, *arguments.files]:
            report = Path(scratch) / "report.json"
            one, cores, device = (
                time_median(arguments.roe, file, flags, report, arguments.runs) for flags in sides
            )
            if not one.printed == cores.printed == device.printed:
                print(f"{file.name}: the back ends print different results")
                return 1
            timed.append((one, cores, device))
            print(
                f"{file.stem:10} {device.rows:10} {one.seconds:11.4f} {cores.seconds:12.4f}"
                f" {device.seconds:9.4f} {cores.seconds / device.seconds:6.2f}"
                f" {device.matches / device.seconds / 1e6:12.1f} {device.start_seconds:8.3f}"
                f"{'' if device.resident else '  not resident'}"
            )
    print(
        f"The device wins from work {winning_work([(one, device) for one, _, device in timed])}"
        f" against 1 thread, and {winning_work([(cores, device) for _, cores, device in timed])}"
        " against all cores"
    )
    return 0


if __name__ == "__main__":
    sys.exit(main())
