#!/usr/bin/env python3
"""Time roe and egglog in turn on .egg files, and print a Markdown table of medians.

egglog runs with each of its two planners, and the faster counts. A run of it that passes the
timeout is not repeated, and its ratio is given as a lower bound. Paths inside the files are
relative to the working directory.
"""

import argparse
import math
import statistics
from dataclasses import dataclass
from html import escape
from pathlib import Path

from engines import Outcome, add_engine_options, egglog_version, run_egglog, run_roe


@dataclass
class Comparison:
    name: str
    roe: Outcome
    egglog: Outcome

    @property
    def ratio(self) -> float | None:
        if self.roe.error or self.roe.timed_out or self.egglog.error:
            return None
        return self.egglog.seconds / self.roe.seconds

    @property
    def ratio_text(self) -> str:
        return "" if self.ratio is None else f"{'> ' * self.egglog.timed_out}{self.ratio:.1f}"

    def row(self) -> str:
        same = "" if self.ratio is None or self.egglog.timed_out else "no"
        if same and self.roe.results == self.egglog.results:
            same = "yes" if self.roe.results else "none printed"
        cells = [
            self.name.replace("|", "\\|"),
            time_text(self.roe),
            time_text(self.egglog),
            self.ratio_text,
            same,
        ]
        return f"| {' | '.join(cells)} |"


def time_text(outcome: Outcome) -> str:
    if outcome.error:
        return "fails"
    return f"> {outcome.seconds:.0f}" if outcome.timed_out else f"{outcome.seconds:.3f}"


def median(runs: list[Outcome]) -> Outcome:
    return sorted(runs, key=lambda run: run.seconds)[len(runs) // 2]


def compare(file: Path, args: argparse.Namespace) -> Comparison:
    ours: list[Outcome] = []
    planners: dict[tuple[str, ...], list[Outcome]] = {(): [], ("--no-decomp",): []}
    for _ in range(args.runs):
        ours.append(run_roe(args.roe, file, ["--backend", "cpu", "-j", str(args.j)], args.timeout))
        for flags, theirs in planners.items():
            if not any(outcome.timed_out or outcome.error for outcome in theirs):
                theirs += run_egglog(
                    args.python, [file], [f"--threads={args.j}", *flags], args.timeout
                )
    best = min(map(median, planners.values()), key=lambda run: (bool(run.error), run.seconds))
    return Comparison(file.stem, median(ours), best)


def plot(comparisons: list[Comparison], title: str) -> str:
    """A bar for each ratio on a logarithmic axis, as SVG. Lower bounds are paler."""
    bars = sorted((each.ratio, index) for index, each in enumerate(comparisons) if each.ratio)
    low = min(0, math.floor(math.log10(bars[0][0])))
    high = max(1, math.ceil(math.log10(bars[-1][0])))
    bottom = 40 + 22 * len(bars)

    def x_of(ratio: float) -> int:
        return round(190 + 470 * (math.log10(ratio) - low) / (high - low))

    parts = [
        f'<rect width="100%" height="100%" fill="white"/><text x="10" y="22">{escape(title)}</text>'
    ]
    for power in range(low, high + 1):
        x = x_of(10**power)
        parts.append(f'<path d="M{x} 36V{bottom}" stroke="#ccc"/>')
        parts.append(f'<text x="{x}" y="{bottom + 16}" text-anchor="middle">{10**power}</text>')
    for line, (ratio, index) in enumerate(bars):
        each, y = comparisons[index], 49 + 22 * line
        colour = "#9cc3e0" if each.egglog.timed_out else "#2b6ca3"
        parts.append(f'<text x="182" y="{y + 4}" text-anchor="end">{escape(each.name)}</text>')
        parts.append(
            f'<path d="M{x_of(1)} {y}H{x_of(ratio)}" stroke="{colour}" stroke-width="15"/>'
        )
        parts.append(
            f'<text x="{x_of(max(1, ratio)) + 5}" y="{y + 4}">{escape(each.ratio_text)}</text>'
        )
    size = f'width="740" height="{bottom + 26}" font-family="sans-serif" font-size="13"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {size}>', *parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", type=Path, nargs="+", help=".egg files, or folders of them")
    add_engine_options(parser)
    parser.add_argument("-j", type=int, default=1, help="threads for both engines")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--timeout", type=float, default=60, help="seconds for one run")
    parser.add_argument("--plot", type=Path, help="an SVG file to write")
    args = parser.parse_args()
    peer = f"egglog package {egglog_version(args.python)}"

    print(f"| File | roe, s | {peer}, s | Ratio | Same sizes and costs |\n|---|--:|--:|--:|---|")
    comparisons = []
    for path in args.paths:
        for file in sorted(path.rglob("*.egg")) if path.is_dir() else [path]:
            comparisons.append(compare(file, args))
            print(comparisons[-1].row(), flush=True)
    finished = [each.ratio for each in comparisons if each.ratio and not each.egglog.timed_out]
    if not finished:
        raise SystemExit("no file ran to its end on both engines")
    mean = statistics.geometric_mean(finished)
    print(f"\nGeometric mean {mean:.1f} on the {len(finished)} files that both finished.")
    if args.plot:
        args.plot.write_text(
            plot(comparisons, f"Times faster than {peer}, at -j {args.j}"), encoding="utf-8"
        )


if __name__ == "__main__":
    main()
