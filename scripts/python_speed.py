#!/usr/bin/env python3
"""Measure the Python package: the optimizer beside C++, and egglog's programs beside its engine."""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import roe


def terms_a_second(threads: int, count: int = 4000) -> float:
    """The work of roe_bench's `optimize`: building a random term of 21 nodes is timed too."""
    rules = roe.Rules.shipped("arithmetic")
    optimizer = roe.Optimizer(rules, row_limit=200, effort=1)
    num, var, *ops = rules.ops("Num Var Add Sub Mul")

    def work(seed: int) -> None:
        draw = random.Random(seed).random
        for _ in range(count):
            parts = [
                num(int(draw() * 5)) if draw() < 1 / 3 else var("abcdef"[int(draw() * 6)])
                for _ in range(11)
            ]
            while len(parts) > 1:
                at = int(draw() * (len(parts) - 1))
                parts[at] = ops[int(draw() * 3)](parts[at], parts.pop(at + 1))
            optimizer.optimize(parts[0])

    start = time.perf_counter()
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(work, range(threads)))
    return threads * count / (time.perf_counter() - start)


def cpp_terms_a_second(bench: str) -> float:
    name = "optimize/shipped:1/real_time/threads:1"
    words = [bench, f"--benchmark_filter={name}", "--benchmark_format=json"]
    printed = subprocess.run(words, capture_output=True, check=True).stdout
    return float(json.loads(printed)["benchmarks"][0]["terms"])


def polynomials() -> None:
    from egglog import EGraph
    from egglog.exp import array_api as api
    from egglog.exp import polynomials

    term = polynomials.symbolic_bending_examples()[0]
    for schedule in (
        polynomials.remove_subtraction.saturate() + polynomials.distribute.saturate(),
        api.to_polynomial_ruleset.saturate()
        + api.factor_ruleset.saturate()
        + api.from_polynomial_ruleset.saturate(),
    ):
        graph = EGraph(term)
        graph.run(schedule)
        term = graph.extract(term)


def array_api() -> None:
    from egglog.exp import array_api as api
    from egglog.exp.array_api_jit import jit
    from sklearn import config_context
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

    def lda(x: api.NDArray, y: api.NDArray) -> api.NDArray:
        api.assume_dtype(x, api.float64)
        api.assume_shape(x, (150, 4))
        api.assume_isfinite(x)
        api.assume_dtype(y, api.int64)
        api.assume_shape(y, (150,))
        api.assume_value_one_of(y, (0, 1, 2))
        with config_context(array_api_dispatch=True):
            return LinearDiscriminantAnalysis().fit_transform(x, y)

    jit(lda)


SUMS = """(datatype T (N i64) (Add T T))
(rewrite (Add a b) (Add b a)) (rewrite (Add a (Add b c)) (Add (Add a b) c))
(let $sum (Add (N 1) (Add (N 2) (Add (N 3) (Add (N 4) (Add (N 5) (Add (N 6) (Add (N 7)
  (Add (N 8) (Add (N 9) (N 10)))))))))))
(run 20)"""


def on_large_graph(name: str) -> tuple[float, float]:
    """Seconds to serialize 57,000 rows as egglog's Python does, or to extract by a cost model."""
    from egglog import bindings

    graph = bindings.EGraph()
    graph.run_program(*graph.parse_program(SUMS))
    sort, root = graph.eval_expr(bindings.Var(bindings.RustSpan("", 1, 1), "$sum"))
    start = time.perf_counter()
    if name == "serializing":
        serialized = graph.serialize([])
        serialized.split_classes(graph, set())
        serialized.map_ops({"Add": "+"})
        serialized.to_json()
    else:
        model = bindings.CostModel(
            lambda _, own, below: own + sum(below), lambda *_: 1, lambda *_: 0, lambda *_: 1
        )
        bindings.Extractor([sort], graph, model).extract_best(graph, bindings.TermDag(), root, sort)
    return (seconds := time.perf_counter() - start), seconds


def time_program(program: Callable[[], None]) -> tuple[float, float]:
    """Seconds in all, and in calls of the engine. The first run loads modules and declarations."""
    from egglog import egraph, egraph_state

    program()
    in_engine = 0.0
    call = egraph_state.call_with_current_trace

    def timed(*arguments: object, **keywords: object) -> object:
        nonlocal in_engine
        start = time.perf_counter()
        try:
            return call(*arguments, **keywords)
        finally:
            in_engine += time.perf_counter() - start

    egraph.call_with_current_trace = egraph_state.call_with_current_trace = timed
    start = time.perf_counter()
    program()
    return time.perf_counter() - start, in_engine


PROGRAMS = {
    "polynomials": partial(time_program, polynomials),
    "array_api": partial(time_program, array_api),
    "serializing": partial(on_large_graph, "serializing"),
    "cost_model": partial(on_large_graph, "cost_model"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bench", default="build/bin/roe_bench")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--only", choices=PROGRAMS, help="time one program in this process")
    arguments = parser.parse_args()
    if arguments.only:
        os.environ["SCIPY_ARRAY_API"] = "1"  # scikit-learn asks for it.
        print(*PROGRAMS[arguments.only]())
        return
    rounds = range(arguments.runs)
    rates = [
        (cpp_terms_a_second(arguments.bench), terms_a_second(1), terms_a_second(2)) for _ in rounds
    ]
    cpp, one, two = map(statistics.median, zip(*rates, strict=True))
    print(f"terms a second: C++ {cpp:.0f}, Python {one:.0f}, two Python threads {two:.0f}")
    for name in PROGRAMS:
        seconds: dict[str, list[list[float]]] = {"egglog": [], "roe": []}
        for _ in rounds:
            for engine, flags in (("egglog", []), ("roe", ["-m", "roe.egglog"])):
                words = [sys.executable, *flags, __file__, "--only", name]
                printed = subprocess.run(words, stdout=subprocess.PIPE, check=True).stdout
                seconds[engine].append([float(word) for word in printed.split()])
        for engine, runs in seconds.items():
            whole, inside = map(statistics.median, zip(*runs, strict=True))
            print(f"{name} on {engine}: {whole:.3f} s, of which the engine {inside:.3f} s")


if __name__ == "__main__":
    main()
