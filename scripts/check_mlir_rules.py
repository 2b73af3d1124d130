#!/usr/bin/env python3
"""Have `roe verify` prove the MLIR pass's rules, and refute some that are wrong on purpose."""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

RULES = Path(__file__).resolve().parents[1] / "rules"

WIDE = """
(define-sort Word () (_ BitVec 64))
(define-sort Num () (_ BitVec 72))
(define-fun widest () (_ BitVec 64) (_ bv64 64))
(define-fun word ((n (_ BitVec 64))) Word n)
(define-fun long ((x Word)) (_ BitVec 64) x)
(define-fun value ((a Num)) Word ((_ extract 71 8) a))
"""

# Each would be proved by a meaning that overlooked what its name says.
WRONG = """
(rewrite (DivS t (Mul t a (Const t 4)) (Const t 4)) a :name "wrong/wrapping")
(rewrite (DivS t a (Const t 4)) (ShrS t a (Const t 2)) :name "wrong/rounding")
(rewrite (Add t a b) (AddFlagged t 1 a b) :name "wrong/nsw")
(rewrite (Mul t a b) (MulFlagged t 2 a b) :name "wrong/nuw")
(rewrite (Sub t (Const t 0) a) (DivS t a (Const t -1)) :name "wrong/trap")
(rewrite (Mul t (Const t 0) b) (Shl t (Const t 0) b) :name "wrong/shift")
(rewrite (RemU t a (Const t 8)) a :when ((< (hi a) 8)) :name "wrong/range")
(rewrite (Cast t u (Cast u t a)) a :name "wrong/width")
"""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("roe")
    parser.add_argument("--wide", action="store_true", help="try 64 bits, for 2 s a rule")
    arguments = parser.parse_args()
    meaning = (RULES / "mlir_arith.smt2").read_text()
    if arguments.wide:
        meaning = WIDE + meaning[meaning.index("; ---- Types and values") :]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "meaning.smt2").write_text(meaning)
        Path(folder, "wrong.egg").write_text("" if arguments.wide else WRONG)
        words = [f"{RULES}/mlir_arith.egg", f"{folder}/wrong.egg", "--json"]
        words += [
            f"--meaning={folder}/meaning.smt2",
            f"--time-limit={2 if arguments.wide else 120}",
        ]
        done = subprocess.run([arguments.roe, "verify", *words], stdout=subprocess.PIPE)
    rules = [rule for rule in json.loads(done.stdout)["rules"] if rule["unites"]]
    sound = ("proved", "unknown") if arguments.wide else ("proved",)
    faults = [
        rule
        for rule in rules
        if rule["verdict"] not in (("refuted",) if rule["name"].startswith("wrong/") else sound)
    ]
    for rule in faults:
        print("FAILED:", rule)
    print(dict(Counter(rule["verdict"] for rule in rules)))
    return 1 if faults or not rules else 0


if __name__ == "__main__":
    sys.exit(main())
