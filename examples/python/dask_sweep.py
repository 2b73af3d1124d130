"""Optimizes random sums and products under three row limits, on a Dask cluster.

usage: python dask_sweep.py [SCHEDULER_ADDRESS]

With no address it starts two local workers. Each worker needs the package roe-egraph.
"""

import random
import sys

import roe
from distributed import Client


def random_terms(rules: roe.Rules, count: int) -> list[roe.Term]:
    num, var, add, mul = rules.ops("Num Var Add Mul")
    choices = random.Random(0)
    terms = []
    for _ in range(count):
        parts = [choices.choice([num(0), num(1), num(2), var("x"), var("y")]) for _ in range(8)]
        while len(parts) > 1:
            parts.insert(0, choices.choice([add, mul])(parts.pop(), parts.pop()))
        terms.append(parts[0])
    return terms


def main() -> None:
    rules = roe.Rules.shipped("arithmetic")
    optimizer, terms = roe.Optimizer(rules), random_terms(rules, 200)
    local = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with Client(sys.argv[1]) if len(sys.argv) > 1 else Client(**local) as client:
        for row_limit in (20, 200, 2000):
            results = optimizer.map(terms, client.get_executor(), row_limit=row_limit)
            print(f"{row_limit} rows: total cost {sum(result.cost for result in results)}")


if __name__ == "__main__":
    main()
