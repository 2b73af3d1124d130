import ast
import importlib.metadata
import json
import subprocess
import sys
from pathlib import Path

import pytest
import roe
import roe.egglog

egglog = importlib.import_module("egglog") if sys.version_info >= (3, 12) else None
pytestmark = pytest.mark.skipif(egglog is None, reason="egglog 14 needs Python 3.12")

PROGRAM = """
from __future__ import annotations
from fractions import Fraction
from egglog import *

class M(Expr):
    def __init__(self, n: i64Like) -> None: ...
    def __add__(self, other: M) -> M: ...
    @classmethod
    def wrap(cls, thing: PyObject) -> M: ...

@function
def items(m: M) -> Vec[M]: ...
@function
def ratio(m: M) -> BigRat: ...
@function
def action(m: M) -> UnstableFn[M, M]: ...
@function
def neg(m: M) -> M: ...

graph = EGraph()
a, b, n = var("a", M), var("b", M), var("n", i64)
root = graph.let("root", M(1) + M(2) + M(0))
double = PyObject(lambda x: x * 2)
graph.register(
    birewrite(a + b).to(b + a),
    rewrite(a + M(0)).to(a),
    rule(eq(a).to(M(n)), eq(n).to(2)).then(union(a).with_(M.wrap(double(PyObject.from_int(n))))),
    set_(items(root)).to(Vec(M(1), root)),
    set_(ratio(root)).to(BigRat(BigInt(2), BigInt(6))),
    set_(action(root)).to(UnstableFn(neg)),
)
report = graph.run(10)
seen = [report.updated, graph.run(1).can_stop, sum(report.num_matches_per_rule.values()) > 3]
seen += [graph.extract(root, include_cost=True)[1], len(graph.extract_multiple(root, 2))]
seen += [sorted(map(str, graph.extract_multiple(M(2), 5)))]
seen += [graph.check_bool(root == M(2) + M(1)), graph.check_bool(root == M(3))]
seen += [len(graph.lookup_function_value(items(root)).value)]
seen += [graph.lookup_function_value(ratio(root)).value == Fraction(1, 3)]
seen += [str(graph.extract(action(root))), graph.function_size(M)]
by_pairs = lambda _, e, below: (max([d for d, _ in below], default=0) + 1, str(type(e)))
seen += [graph.extract(root, include_cost=True, cost_model=by_pairs)[1][0]]
once = DagCostModel(lambda _, e: 1, 0)
seen += [graph.extract(root + root, True, once, extractor="greedy-dag")[1]]
with graph:
    graph.register(M(9))
seen += [graph.function_size(M), "items" in graph._serialize(n_inline_leaves=1).to_json()]
seen += [str(graph.freeze()).count("set_")]
seen += [graph.extract(String("a\\r\\nb")).value]
try:
    graph.extract(PyObject(lambda: 1 / 0)())
except ZeroDivisionError:
    seen += ["unchanged"]
print([type(graph._egraph).__module__.startswith("roe"), seen])
"""


def output_of(script, *flags, cwd=None):
    command = [sys.executable, *flags, script]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, cwd=cwd).stdout


def test_a_program_sees_what_it_does_on_egglogs_engine(tmp_path):
    script = tmp_path / "program.py"
    script.write_text(PROGRAM)
    on_roe = ast.literal_eval(output_of(script, "-m", "roe.egglog"))
    assert on_roe == [True, ast.literal_eval(output_of(script))[1]]


def test_every_command_and_odd_names_get_egglogs_answers(tmp_path_factory):
    script = Path(__file__).with_name("egglog_cases.py")
    stock, on_roe = (
        json.loads(output_of(script, *flags, cwd=tmp_path_factory.mktemp("cases")))
        for flags in ([], ["-m", "roe.egglog"])
    )
    assert on_roe == stock
    named = [answers for case, answers in on_roe.items() if case.startswith("name of")]
    assert len(named) > 100 and not any("error" in answers for answers in named)


def test_a_term_deeper_than_pythons_stack():
    from roe.egglog._engine import EGraph

    bindings, graph, depth = egglog.bindings, EGraph(), sys.getrecursionlimit() + 100
    at = bindings.RustSpan("test", 1, 1)
    graph.parse_and_run_program("(datatype T (Z) (S T))")
    term = bindings.Call(at, "Z", [])
    for _ in range(depth):
        term = bindings.Call(at, "S", [term])
    [best] = graph.run_program(bindings.Extract(at, term, bindings.Lit(at, bindings.Int(0))))
    assert best.cost == graph.extract_value(graph.eval_expr(term)[1], "T")[2] == depth + 1


def test_what_is_missing_says_so():
    from roe.egglog._engine import EGraph

    with pytest.raises(NotImplementedError, match="roe gives egglog's Python no"):
        EGraph().parse_and_run_program("(prove (= 1 1))")


def test_egglogs_examples_run():
    examples = sorted(Path(egglog.__file__).parent.glob("examples/[!_]*.py"))
    assert len(examples) == 12
    same = [output_of(e, "-m", "roe.egglog") == output_of(e) for e in examples]
    assert sum(same) >= 10


def test_another_version_is_refused(monkeypatch):
    monkeypatch.setattr(importlib.metadata, "version", lambda _: "13.1.0")
    with pytest.raises(roe.Error, match="this is egglog 13.1.0"):
        roe.egglog.install()


def test_a_split_gives_each_other_row_a_class_with_a_copy():
    from roe.egglog._engine import EGraph

    graph = EGraph()
    graph.parse_and_run_program("(datatype T (A) (B) (C)) (union (A) (B)) (union (A) (C))")
    written = graph.serialize([])
    written.split_classes(graph, {"B"})
    classes = {}
    for node in json.loads(written.to_json())["nodes"].values():
        classes.setdefault(node["eclass"], []).append(node["op"])
    assert sorted(classes.values()) == [["B"], ["B", "A"], ["B", "C"]]
    assert written.to_dot().count("subgraph") == 3
