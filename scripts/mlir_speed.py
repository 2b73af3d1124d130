#!/usr/bin/env python3
"""Measure the MLIR pass: the ops that it saves, the run time of kernels, and its own time."""

import argparse
import re
import statistics
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests/mlir"))

from chains import least_products, products_in  # noqa: E402
from kernels import KERNELS, lowered, with_main  # noqa: E402
from random_programs import random_program  # noqa: E402
from tools import CLEAN_UP, attempt, op_names, opt, run  # noqa: E402


def timed(text: str, options: str = "", cwd: Path | None = None) -> tuple[str, float]:
    """The result, and the pass's own seconds on one thread."""
    done = attempt(text, f"roe{{{options}}}", "--mlir-disable-threading", "--mlir-timing", cwd=cwd)
    done.check_returncode()
    return done.stdout, float(re.findall(r"([\d.]+) \( *[\d.]+%\)  roe", done.stderr)[0])


def measure_kernels(runs: int) -> None:
    for name, kernel in KERNELS.items():
        before = opt(lowered(kernel), CLEAN_UP)
        after, seconds = timed(before)
        programs = [with_main(text, kernel, 200) for text in (before, after)]
        turns = [[float(run(program, 3).split()[1]) for program in programs] for _ in range(runs)]
        ratio = statistics.median(old / new for old, new in turns)
        ops = f"{len(op_names(before))} to {len(op_names(after))} ops"
        print(f"{name}: {ops}, {ratio:.2f} times as fast; the pass took {seconds:.4f} s")


def measure_random_programs() -> None:
    for has_algebra in (False, True):
        before = opt(random_program(100, 200, calls=0, has_algebra=has_algebra), CLEAN_UP)
        after, seconds = timed(before)
        ops = f"{len(op_names(before))} to {len(op_names(after))} ops"
        print(f"random functions, {has_algebra=}: {ops} in {seconds:.1f} s")


def measure_growth() -> None:
    for shape, small in (("many functions", (80, 30)), ("one function", (1, 2400))):
        for scale in (1, 10):
            sizes = (small[0] * scale, small[1]) if small[0] > 1 else (1, small[1] * scale)
            text = random_program(7, *sizes, calls=0)
            print(f"{shape}: {len(op_names(text))} ops in {timed(text)[1]:.1f} s")


def measure_chains(folder: Path) -> None:
    for length in (10, 20, 40, 80, 160):
        text = (folder / f"bench/nmm/{length}mm.mlir").read_text()
        options = "rules=bench/nmm/nmm.egg" + " row-limit=0" * (length == 160)
        after, seconds = timed(text, options, folder)
        costs = f"{products_in(after)} multiplications, where the least is {least_products(text)}"
        print(f"a chain of {length}: {costs}; {seconds:.3f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dialegg", type=Path, help="a checkout of DialEgg's artifact")
    parser.add_argument("--runs", type=int, default=7)
    arguments = parser.parse_args()
    if arguments.dialegg:
        measure_chains(arguments.dialegg)
    measure_kernels(arguments.runs)
    measure_random_programs()
    measure_growth()


if __name__ == "__main__":
    main()
