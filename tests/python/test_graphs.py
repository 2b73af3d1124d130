import json
import pickle
import subprocess
import sysconfig
from pathlib import Path

import pytest
import roe


def test_execute_returns_what_is_printed_and_warns_at_a_limit(endless):
    assert roe.Graph().execute("(extract (+ 1 2))") == "3\n"
    assert roe.Graph(endless).execute("(run 20000) (print-size N)") == "20001\n"
    with pytest.warns(UserWarning, match="row limit"):
        roe.Graph(endless).execute("(run 100)", row_limit=5)


def test_changing_and_reading(rules):
    graph, (n, f, add) = roe.Graph(rules), rules.ops("N F Add")
    size = graph.rules.add_function("size", ["T"], int, merge="min")
    root = graph.add(add(f(n(1)), n(0)))
    assert graph.set(size(root), 5) and not graph.set(size(root), 7)
    run = graph.run()
    assert (run.stop_reason, set(run.rule_matches)) == ("saturated", {"swap", "zero"})
    assert graph.equal(root, f(n(1))) and n(2) not in graph
    assert graph.find(size(f(n(1)))) == 5
    assert list(graph.table("size").values()) == [5]
    assert [node.name for node in graph.nodes(root)] == ["F", "Add", "Add"]
    assert len(list(graph)) == 3
    assert sorted(match["i"] for match in graph.query(n(roe.var("i")))) == [0, 1]
    assert len(json.loads(graph.to_json([root]))["root_eclasses"]) == 1
    assert graph.subsume(f(n(1))) and graph.remove(size(root))
    with pytest.raises(roe.Error, match="unknown function `size`"):
        rules.op("size")


def test_extraction(rules):
    graph, (n, f, add) = roe.Graph(rules), rules.ops("N F Add")
    wide, deep = add(n(1), n(1)), f(f(n(2)))
    graph.unite(wide, deep)
    assert graph.extract(wide) == roe.Best((deep,), 4, True)
    assert graph.extract(wide, extraction="exact") == roe.Best((wide,), 3, True)
    assert graph.extract(deep, cost=lambda _, node: 9 if node.name == "F" else 1).term == wide
    assert graph.extract(deep, total_cost=lambda _, node, below: 1 + max(below)).cost == 2
    assert [best.term for best in graph.extract_top(wide, 5)] == [deep, wide]
    assert [best.cost for best in graph.variants(wide, 5)] == [4, 5]
    assert {best.term for best in graph.sample(wide, 30, cost_limit=5)} == {deep, wide}


def test_explanations_survive_pickling_of_rules_alone():
    rules = roe.Rules('(datatype T (A) (B)) (rewrite (A) (B) :name "step")', explanations=True)
    graph, (a, b) = roe.Graph(pickle.loads(pickle.dumps(rules))), rules.ops("A B")
    graph.add(a())
    graph.run()
    [step] = graph.explain(a(), b()).steps
    assert (step.term, step.rule, step.place.line) == ("(B)", "step", 1)
    with pytest.raises(TypeError, match="history"):
        pickle.dumps(graph)


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"row_limt": 1}, TypeError, "did you mean 'row_limit'"),
        ({"row_limit": -1}, ValueError, "row_limit cannot be -1"),
        ({"time_limit": float("nan")}, ValueError, "time_limit"),
        ({"extraction": "best"}, ValueError, "'greedy'"),
        ({"cost": 3}, TypeError, "callable"),
    ],
)
def test_a_wrong_option_is_named(options, error, words):
    with pytest.raises(error, match=words):
        roe.Graph().run(**options)


def test_limits_goals_hooks_and_schedulers(endless):
    n = endless.op("N")
    optimizer = roe.Optimizer(endless, iteration_limit=7)
    assert optimizer.optimize(n(0)).iterations == 7
    assert optimizer.optimize(n(0), iteration_limit=None, row_limit=50).stop_reason == "row_limit"
    assert optimizer.optimize(n(0), goal=[n(3)]).reached_goal
    assert optimizer.optimize(n(0), on_iteration=lambda graph, _: graph.rows < 3).iterations == 2
    assert roe.Graph(endless).run(scheduler=lambda backlog: backlog.iteration < 4).rows == 5
    assert roe.Graph(endless).run(scheduler=roe.BackOff(), iteration_limit=2).rows == 3
    assert optimizer.make_graph().rows == 1


def test_a_notebook_shows_users_text_as_text(rules):
    rules.add_rewrite(rules.parse("(S s)"), rules.parse("(N 1)"), name="<b>")
    graph = roe.Graph(rules)
    graph.add(rules.op("S")("<i>"))
    assert "&lt;b&gt;" in graph.run()._repr_html_()
    assert "&lt;i&gt;" in graph._repr_mimebundle_()["image/svg+xml"]


def test_the_command_is_installed_and_both_find_the_solver(tmp_path):
    # All but one of the points are needed, which only branching proves.
    pairs = [(i, j) for i in range(9) for j in range(i)]
    program = "(datatype T (P i64 :cost 9) (Pair i64 i64 :cost 99)) (sort V (Vec T))"
    program += "".join(
        f"(union (Pair {i} {j}) (In{i}{j} (P {k})))" for i, j in pairs for k in (i, j)
    )
    declarations = "".join(f"(constructor In{i}{j} (T) T)" for i, j in pairs)
    program = program.replace("(sort V", declarations + "(sort V")
    program += f"(extract (vec-of {' '.join(f'(Pair {i} {j})' for i, j in pairs)}))"
    command = [Path(sysconfig.get_path("scripts"), "roe"), "--extractor=exact", "--json"]
    done = subprocess.run(command, input=program, capture_output=True, text=True, cwd=tmp_path)
    assert (done.stderr, json.loads(done.stdout)["optimal"]) == ("", True)
    printed = roe.Graph().execute(program, extraction="exact")
    assert printed == json.loads(done.stdout)["term"] + "\n"
