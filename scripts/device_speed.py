#!/usr/bin/env python3
"""Times whole saturations on a device, beside the host on 1, 2 and 16 threads.

The workloads are sums of some numbers of variables, and any rule files that are given. "work" is
the time of all iterations in one run, so the upload is in it and the start of CUDA is not.
"process" is the time of the whole command, without a report. The exit status is 1 if the back ends
print different results.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

PHASES = ("search_seconds", "apply_seconds", "rebuild_seconds")
HOST_THREADS = (1, 2, 16)
SECONDS_WORTH_REPEATING = 2.5
WORK_PER_ROW = 4


@dataclass
class Timing:
    printed: str
    seconds: float
    process_seconds: float
    start_seconds: float
    matches: int
    rows: int
    placements: set[str]
    # For each iteration, its work in the unit of `--backend auto`, and its seconds.
    iterations: list[tuple[int, float]]


def sum_program(variables: int) -> str:
    term = "(V 0)"
    for index in range(1, variables):
        term = f"(Add (V {index}) {term})"
    return f"""(datatype E (V i64) (Add E E))
(rewrite (Add a b) (Add b a))
(rewrite (Add a (Add b c)) (Add (Add a b) c))
(let $sum {term}) (run 100) (print-size) (extract $sum)"""


def time_process(command: list[str], runs: int) -> float:
    times: list[float] = []
    while len(times) < runs and min(times, default=0) < SECONDS_WORTH_REPEATING:
        start = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


# A report searches the last graph for its advice, so it gets a run of its own.
def time_command(command: list[str], repeats: int) -> Timing:
    with tempfile.NamedTemporaryFile(suffix=".json") as report:
        reporting = [*command, "--report", report.name]
        printed = subprocess.run(reporting, check=True, stdout=subprocess.PIPE, text=True).stdout
        runs = json.loads(Path(report.name).read_text())["runs"]
    steps = [step for run in runs for step in run["iterations"]]
    seconds = [sum(step[phase] for phase in PHASES) for step in steps]
    rows = [0] + [step["rows"] for step in steps]
    work = [
        step["matches"] + WORK_PER_ROW * max(0, rows[i + 1] - rows[i])
        for i, step in enumerate(steps)
    ]
    return Timing(
        printed,
        sum(seconds),
        time_process(command, repeats),
        sum(step.get("device", {}).get("start_seconds", 0) for step in steps),
        sum(step["matches"] for step in steps),
        rows[-1],
        {step["placement"] for step in steps},
        list(zip(work, seconds, strict=True)),
    )


def winning_work(pairs: list[tuple[Timing, Timing]]) -> str:
    """The least work from which every iteration was faster on the device."""
    results = [
        (work, on_device < on_host)
        for host, device in pairs
        for (work, on_host), (_, on_device) in zip(host.iterations, device.iterations, strict=True)
    ]
    lost = max((work for work, won in results if not won), default=-1)
    return str(min((work for work, _ in results if work > lost), default="none"))


def compare(roe: Path, file: Path, backend: str, runs: int) -> list[Timing]:
    """Prints a workload's row. Returns the host's timings, the device's and that of `auto`."""
    sides = [("cpu", threads) for threads in HOST_THREADS]
    sides += [(backend, 1), ("auto", 1)]
    timings = [
        time_command([str(roe), str(file), "--backend", name, "-j", str(threads)], runs)
        for name, threads in sides
    ]
    if len({timing.printed for timing in timings}) != 1:
        sys.exit(f"{file.name}: the back ends print different results")
    one, two, cores, device, auto = timings
    print(
        f"{file.stem:8}{device.rows:9}{one.seconds:8.3f}{two.seconds:8.3f}{cores.seconds:8.3f}"
        f"{device.seconds:8.3f}{cores.seconds / device.seconds:7.1f}"
        f"{device.matches / device.seconds / 1e6:8.0f}{device.start_seconds:7.2f} |"
        + "".join(f"{each.process_seconds:8.2f}" for each in (one, two, cores, auto, device))
        + ("  auto used it" if auto.placements != {"host"} else "")
        + ("" if device.placements == {"resident"} else "  not resident")
    )
    return timings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("roe", type=Path)
    parser.add_argument("files", type=Path, nargs="*")
    parser.add_argument("--backend", default="cuda")
    parser.add_argument("--sums", type=int, nargs="*", default=[11, 13], help="their variables")
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()

    print(f"{'':17}{'work, s':>32}{'':22} |{'process, s':>40}")
    print(
        "workload     rows   cpu 1   cpu 2  cpu 16  device  ratio M mat/s  start |"
        "   cpu 1   cpu 2  cpu 16    auto  device"
    )
    with tempfile.TemporaryDirectory() as scratch:
        sums = {Path(scratch) / f"sum{n}.egg": n for n in arguments.sums}
        for file, variables in sums.items():
            file.write_text(sum_program(variables))
        timed = [
            compare(arguments.roe, file, arguments.backend, arguments.runs)
            for file in [*sums, *arguments.files]
        ]
    print(
        f"The device wins from work {winning_work([(each[0], each[3]) for each in timed])}"
        f" against 1 thread, and {winning_work([(each[2], each[3]) for each in timed])} against 16"
    )


if __name__ == "__main__":
    main()
