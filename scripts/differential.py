#!/usr/bin/env python3
"""Check that random programs give the same table sizes and extraction costs on roe and egglog.

The programs avoid what either engine leaves open: the order of writes, and the order of ids.
"""

import argparse
import random
import shlex
import tempfile
from pathlib import Path

from engines import add_engine_options, egglog_version, run_egglog, run_roe

DECLARATIONS = """\
(sort T) (sort Ts (Vec T)) (sort Ns (Set i64))
(constructor A () T :cost {}) (constructor B () T) (constructor N (i64) T)
(constructor F (T) T :cost {}) (constructor G (T T) T) (constructor H (T T) T :cost {})
(constructor L (Ts) T) (relation edge (T T)) (relation mark (T))
(function low (T) i64 :merge (min old new)) (function seen (T) Ns :merge (set-union old new))
(ruleset one) (ruleset two) (unstable-combined-ruleset both one two)
"""


class Generator:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.globals: list[str] = []
        self.terms: list[str] = []  # The variables of the rule being made, by sort.
        self.numbers: list[str] = []
        self.pattern = ""  # What that rule matches first.
        # A program that hides rows may leave a class with no term, so it does not extract.
        self.hides = self.random.random() < 0.4

    def chance(self, odds: float) -> bool:
        return self.random.random() < odds

    def variable(self, known: list[str], prefix: str, binding: bool) -> str:
        if binding and (not known or self.chance(0.7)):
            known.append(f"{prefix}{len(known)}")
            return known[-1]
        return self.random.choice(known)

    def number(self, binding: bool) -> str:
        if (binding or self.numbers) and self.chance(0.7):
            name = self.variable(self.numbers, "n", binding)
            return name if binding or self.chance(0.6) else f"(% (+ {name} 1) 4)"
        return str(self.random.randrange(3))

    def call(self, depth: int, binding: bool = False) -> str:
        head = (
            self.random.choice("FFGGGHN" if binding else "FGGHNL")
            if depth
            else self.random.choice("ABN")
        )
        if head == "N":
            return f"(N {self.number(binding)})"
        children = " ".join(
            self.term(depth - 1, binding) for _ in range({"A": 0, "B": 0, "F": 1}.get(head, 2))
        )
        return f"(L (vec-of {children}))" if head == "L" else f"({head} {children})"

    def term(self, depth: int, binding: bool = False) -> str:
        if self.globals and self.chance(0.08):
            return self.random.choice(self.globals)
        if (binding or self.terms) and self.chance(0.6 if depth else 0.9):
            return self.variable(self.terms, "x", binding)
        return self.call(depth, binding)

    def fact(self) -> str:
        kind = self.random.randrange(7)
        known = self.random.choice(self.terms)
        if kind == 0:
            return f"(!= {known} {self.random.choice(self.terms)})"
        if kind == 1:
            return f"(edge {known} {self.term(0, True)})"
        if kind == 2:
            return f"(= {self.variable(self.numbers, 'n', True)} (low {known}))"
        if kind == 3:
            return f"(set-contains (seen {known}) {self.random.randrange(3)})"
        if kind == 4:
            vector = f"v{self.random.randrange(99)}"
            element = self.variable(self.terms, "x", True)
            index = self.random.randrange(3)
            return f"(= {known} (L {vector})) (= {element} (vec-get {vector} {index}))"
        return f"(= {known} {self.call(1, True)})" if kind == 5 else f"(mark {known})"

    def action(self) -> str:
        kind = self.random.randrange(9 if self.hides else 7)
        first = self.term(1)
        if kind < 3:
            return f"(union {self.terms[0] if self.terms else first} {self.term(2)})"
        if kind < 5:
            return f"(edge {first} {self.term(0)})" if kind == 3 else f"(mark {first})"
        if kind < 7:
            number = self.number(False)
            return (
                f"(set (low {first}) {number})"
                if kind == 5
                else f"(set (seen {first}) (set-of {number}))"
            )
        # The package's egglog drops the rest of a rule's actions when it subsumes an absent row.
        subsumed = self.pattern if self.terms else self.call(1)
        return f"(subsume {subsumed})" if kind == 7 else f"(delete {self.call(1)})"

    def rule(self, name: int) -> str:
        self.terms = ["root"]
        self.pattern = self.call(self.random.randint(1, 2), True)
        facts = [f"(= root {self.pattern})"]
        facts += [self.fact() for _ in range(self.random.choice([0, 0, 1, 2]))]
        actions = [self.action() for _ in range(self.random.randint(1, 2))]
        self.terms, self.numbers = [], []
        ruleset = self.random.choice(["one", "two"])
        return f'(rule ({" ".join(facts)}) ({" ".join(actions)}) :ruleset {ruleset} :name "{name}")'

    def program(self) -> str:
        lines = [DECLARATIONS.format(*(self.random.randrange(5) for _ in range(3)))]
        for _ in range(2):
            for _ in range(self.random.randint(2, 4)):
                lines.append(f"(let $g{len(self.globals)} {self.call(3)})")
                self.globals.append(f"$g{len(self.globals)}")
            lines += [self.action() for _ in range(self.random.randrange(5))]
            lines += [self.rule(len(lines) + index) for index in range(self.random.randint(2, 4))]
            lines.append(
                self.random.choice(
                    ["(run both 2)", "(run one 1) (run two 2)", "(run-schedule one both)"]
                )
            )
            lines.append("(print-size)")
            lines += [f"(extract {name})" for name in self.globals if not self.hides]
        return "\n".join(lines) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_engine_options(parser)
    parser.add_argument("--programs", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0, help="the first program's")
    parser.add_argument("--flags", default="", help="more flags for roe, as in --flags='-j 2'")
    args = parser.parse_args()
    print(f"egglog {egglog_version(args.python)}")

    folder = Path(tempfile.mkdtemp(prefix="roe-differential-"))
    seeds = range(args.seed, args.seed + args.programs)
    failed = 0
    for first in range(0, len(seeds), 200):
        files = [folder / f"{seed}.egg" for seed in seeds[first : first + 200]]
        for file in files:
            file.write_text(Generator(int(file.stem)).program(), encoding="utf-8")
        for file, theirs in zip(files, run_egglog(args.python, files, [], 600), strict=True):
            ours = run_roe(args.roe, file, shlex.split(args.flags), 60)
            if ours.results and ours.results == theirs.results and not (ours.error or theirs.error):
                file.unlink()
            else:
                failed += 1
                cause = ours.error or theirs.error or "the results differ"
                print(f"{file}: {cause.splitlines()[0]}", flush=True)
    print(f"{len(seeds) - failed} passed, {failed} failed")
    if failed:
        raise SystemExit(1)
    folder.rmdir()


if __name__ == "__main__":
    main()
