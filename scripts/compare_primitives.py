#!/usr/bin/env python3
"""Call every primitive on edge cases in roe and in egglog, and list where the two differ.

A call on which egglog panics counts as having no value. The status is 1 if there is a difference
that docs/language.md does not list.
"""

import argparse
import itertools
import json
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterator

from engines import SCRIPTS, add_engine_options, egglog_version

DECLARATIONS = (
    "(sort V (Vec i64)) (sort S (Set i64)) (sort M (Map i64 i64)) (sort B (MultiSet i64)) "
    "(sort O (Maybe i64)) (sort P (Pair i64 i64)) (sort G (UnstableFn (i64) i64)) "
    "(sort H (UnstableFn (i64 i64) i64)) (sort K (UnstableFn (i64 i64 i64) i64)) "
    "(sort U (UnstableFn (i64) Unit)) (sort N (UnstableFn () i64)) "
    "(primitive mix (i64 i64 i64) i64 (+ (* 10 _0) (/ _1 _2)))"
)
MOST = 2**63 - 1
FRACTIONS = [(0, 1), (1, 1), (-1, 1), (2, 1), (-2, 1), (1, 2), (-5, 2), (9, 4), (8, 27), (64, 1)]
VALUES = {
    "i": [str(n) for n in (0, 1, -1, 2, -7, 63, 64, 2**28, MOST, -MOST - 1)],
    "n": ["0", "1", "-1", "2", "3", "70"],
    "f": ["0.0", "1.0", "-1.0", "0.5", "-2.5", "1e-7", "1e16", "1e300", "inf", "-inf", "NaN"],
    "b": ["true", "false"],
    "s": [f'"{text}"' for text in ("", "a", "aaa", "aa", "é", "ab")],
    "d": [
        f'"{text}"'
        for text in [
            "",
            "0",
            "-0",
            "+5",
            "-5",
            "007",
            "+1_000",
            "1__0",
            "1_",
            "_1",
            "-_1",
            "+",
            "-",
            "+-1",
            "-+1",
            "++1",
            " 1",
            "1.0",
            "0x10",
            "1e3",
        ]
    ],
    "z": [f'(from-string "{n}")' for n in (0, 1, -1, 7, -7, 2**64, -(2**70) - 1)],
    "q": [f"(bigrat (bigint {a}) (bigint {b}))" for a, b in FRACTIONS],
    "r": [f"(rational {a} {b})" for a, b in [*FRACTIONS, (MOST, 1), (1, MOST), (-MOST, 2)]],
    "V": ["(vec-empty)", "(vec-of 1)", "(vec-of 2 -1 0 2)"],
    "S": ["(set-empty)", "(set-of 1)", "(set-of 2 -1 0)"],
    "M": ["(map-empty)", "(map-of 1 0)", "(map-of 2 1 -1 3 0 2)"],
    "B": ["(multiset-of)", "(multiset-of 1)", "(multiset-of 2 -1 0 2 -1)"],
    "O": ["(maybe-none)", "(maybe-some 0)"],
    "P": ["(pair 1 2)"],
    "G": ['(unstable-fn "/" 4)', '(unstable-fn "abs")'],
    "H": ['(unstable-fn "-")', '(unstable-fn "/")'],
    "K": ['(unstable-fn "mix")'],
    "U": ['(unstable-fn "<" 0)'],
    "N": ['(unstable-fn "/" 4 2)', '(unstable-fn "/" 4 0)'],
}
ORDER = "min max < > <= >="
TESTS = "bool-= bool-< bool-> bool-<= bool->="
FRACTION_OPS = "numer denom neg abs floor ceil round log sqrt cbrt to-f64"
# By the kinds of their arguments.
PRIMITIVES = {
    "i": "not-i64 log2 abs to-string to-f64 bigint",
    "ii": f"+ - * / % & | ^ << >> != bool-!= value-eq rational {ORDER} {TESTS}",
    "n": "vec-range",
    "nn": "multiset-single ordering-min ordering-max",
    "f": "neg abs exp log sqrt to-i64 to-string f64-is-finite",
    "ff": f"+ - * / % ^ != {ORDER}",
    "b": "not guard or",
    "bb": "and or xor =>",
    "ss": "+ count-matches",
    "sss": "replace",
    "d": "from-string",
    "z": "not-Z bits to-string",
    "zz": f"+ - * / % & | ^ bigrat {ORDER} {TESTS}",
    "zn": "<< >>",
    "q": f"{FRACTION_OPS} to-i64",
    "qq": f"+ - * / pow {ORDER}",
    "r": FRACTION_OPS,
    "rr": f"+ - * / pow {ORDER}",
    "V": "vec-pop vec-length",
    "VV": "vec-append",
    "Vn": "vec-push vec-contains vec-not-contains vec-get vec-remove",
    "Vnn": "vec-set",
    "S": "set-length",
    "SS": "set-union set-diff set-intersect",
    "Sn": "set-insert set-remove set-contains set-not-contains set-get",
    "M": "map-length",
    "Mn": "map-get map-remove map-contains map-not-contains",
    "Mnn": "map-insert",
    "B": "multiset-length multiset-pick multiset-pick-max multiset-reset-counts",
    "BB": "multiset-sum multiset-subtract multiset-subtract-swapped multiset-intersection",
    "Bn": "multiset-insert multiset-remove multiset-count multiset-contains multiset-not-contains",
    "nB": "multiset-remove-swapped multiset-contains-swapped multiset-not-contains-swapped",
    "O": "maybe-unwrap",
    "On": "maybe-unwrap-or",
    "P": "pair-first pair-second",
    "N": "unstable-catch unstable-app",
    "GV": "unstable-vec-map",
    "GB": "unstable-multiset-map",
    "UB": "unstable-multiset-filter unstable-multiset-filter-not",
    "HnB": "unstable-multiset-reduce",
    "KnM": "map-fold-kv",
    "OGn": "unstable-maybe-match",
}
# The differences that docs/language.md lists, as patterns of the call.
LISTED = [
    r"\(pow \(rational .*\) \(rational (-\d+ \d+|\d+ (?!1\))\d+)\)\)",
    r"\(pow \(rational 0 1\) \(rational 0 1\)\)",
    rf"\(rational .*{-MOST - 1}",
    rf"\([-+] \(rational .*{MOST}",
]


def calls() -> Iterator[str]:
    for kinds, names in PRIMITIVES.items():
        for name in names.split():
            for arguments in itertools.product(*(VALUES[kind] for kind in kinds)):
                yield f"({name} {' '.join(arguments)})"


def ask_roe(roe: str, commands: str) -> list[str | None]:
    done = subprocess.run(
        [roe, "--mode=interactive"], input=commands, capture_output=True, encoding="utf-8"
    )
    answers = re.findall(r"(.*?)^\((done|error)\)\n", done.stdout, re.M | re.S)
    return [text if end == "done" else None for text, end in answers]


def ask_egglog(python: str, commands: str) -> list[str | None]:
    done = subprocess.run(
        [python, SCRIPTS / "egglog_runner.py", "--lines"],
        input=commands,
        capture_output=True,
        encoding="utf-8",
    )
    return [json.loads(line) for line in done.stdout.splitlines()]


def as_value(text: str | None) -> str | float | None:
    """The engines spell large and small floats differently."""
    return float(text) if text and re.fullmatch(r"-?\d+(\.\d+|\d{15}000)\n", text) else text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_engine_options(parser)
    args = parser.parse_args()
    print(f"egglog {egglog_version(args.python)}")

    asked = list(calls())
    commands = DECLARATIONS + "\n" + "".join(f"(extract {call})\n" for call in asked)
    ours = ask_roe(args.roe, commands)[-len(asked) :]
    theirs = ask_egglog(args.python, commands)
    differences: dict[bool, list[str]] = defaultdict(list)
    for call, mine, other in zip(asked, ours, theirs, strict=True):
        if as_value(mine) != as_value(other):
            is_listed = any(re.match(pattern, call) for pattern in LISTED)
            differences[is_listed].append(f"{call}: {mine!r} in roe, {other!r} in egglog")
    for line in differences[False]:
        print(line)
    print(
        f"{len(asked)} calls, of which {sum(map(bool, ours))} have a value; "
        f"{len(differences[True])} differ as listed, and {len(differences[False])} otherwise"
    )
    raise SystemExit(bool(differences[False]))


if __name__ == "__main__":
    main()
