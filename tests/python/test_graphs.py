import json
import pickle
from functools import partial

import pytest
import roe
from roe import printed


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


def test_a_proof_has_rules_reasons_and_terms():
    text = '(datatype T (A) (B) (C) (F T)) (rewrite (F x) x :name "strip")'
    graph = roe.Graph(roe.Rules(text, explanations=True))
    a, b, c, f = graph.rules.ops("A B C F")
    graph.unite(f(a()), b(), reason="measured")
    graph.add(c())
    graph.run()
    proof = graph.prove(roe.eq(a(), b()))
    by_reason = {step.reason: step for step in proof.steps}
    assert (by_reason["rule"].name, by_reason["rule"].substitution) == ("strip", {"x": a()})
    assert by_reason["rule"].place.line == 1
    assert any(step.name == "measured" and b() in step.claim.args for step in proof.steps)
    assert proof.steps[-1].reason == "goal"
    assert all(premise < at for at, step in enumerate(proof.steps) for premise in step.premises)
    assert "strip" in str(proof) and pickle.loads(pickle.dumps(proof)) == proof
    steps = graph.explain(b(), a()).steps
    assert [(s.rule, s.substitution) for s in steps] == [("measured", {}), ("strip", {"x": "(A)"})]
    with pytest.raises(roe.Error):
        graph.prove(roe.eq(a(), c()))


@pytest.mark.parametrize(("short_proofs", "steps"), [(False, 3), (True, 1)])
def test_short_proofs_take_a_later_shortcut(short_proofs, steps):
    text = """(datatype T (A) (B) (C) (D)) (ruleset late) (rewrite (A) (D) :ruleset late)
        (rewrite (A) (B)) (rewrite (B) (C)) (rewrite (C) (D)) (A) (run 5) (run late 1)"""
    graph = roe.Graph(roe.Rules(text, explanations=True, short_proofs=short_proofs))
    a, d = graph.rules.ops("A D")
    assert len(graph.explain(a(), d()).steps) == steps


def test_strict_and_naive():
    with pytest.raises(roe.Error, match=r"\$"):
        roe.Rules("(let x 1)", strict=True)
    text = "(relation R (i64)) (R 1) (rule ((R n) (< n 4)) ((R (+ n 1))))"
    assert roe.Graph(roe.Rules(text)).run().matches == 3
    assert roe.Graph(roe.Rules(text, naive=True)).run().matches == 1 + 2 + 3 + 3


def test_listing(rules):
    rules.load_text("(function size (T) i64 :merge old) (let $one (N 1)) (let $two 2)")
    twice = rules.add_primitive("twice", [int], int, lambda n: 2 * n)
    n, size = rules.ops("N size")
    assert rules.sort("T") in rules.list_sorts()
    assert {n, size, twice} < set(rules.list_ops())
    tables = {table.op.name: table for table in rules.list_tables()}
    assert list(tables) == ["N", "R", "S", "F", "Add", "size"]
    assert tables["N"] == roe.TableInfo(n, False, False, True, 1, 1)
    assert tables["size"].is_function
    swap, zero = rules.list_rules()
    assert (swap.name, swap.is_named, swap.ruleset, zero.place.line) == ("swap", True, "", 4)
    assert "(Add b a)" in swap.text
    graph = roe.Graph(rules)
    assert graph.rules.list_globals() == {"$one": graph.find(n(1)), "$two": 2}
    graph.subsume(n(2))
    rows = [roe.Row(n(i), graph.find(n(i)), i == 2) for i in (1, 2)]
    assert graph.table_rows("N") == rows


def test_the_cost_of_a_term_and_of_its_class(rules):
    graph, (n, add) = roe.Graph(rules), rules.ops("N Add")
    term = add(n(0), n(0))
    root = graph.add(term)
    graph.run()
    assert (graph.cost(term), graph.best_cost(term), graph.cost(root)) == (5, 2, 2)
    assert graph.cost(term, extraction="greedy") == 3
    assert graph.cost(term, cost=lambda *_: 10) == 30
    assert graph.best_cost(term, cost=lambda *_: 10) == 10


def test_removing_and_replacing_rules(rules):
    n, f, add = rules.ops("N F Add")
    a = roe.var("a")
    rules.remove_rule("swap")
    rules.add_rewrite(add(a, n(0)), f(a), name="zero", replace=True)
    rules.add_rule([f(a)], [n(7)], name="mark", ruleset="more")
    rules.add_rule([f(a)], [n(8)], name="mark", ruleset="more", replace=True, guard=lambda *_: True)
    assert [(r.name, r.ruleset) for r in rules.list_rules()] == [("zero", ""), ("mark", "more")]
    graph = roe.Graph(rules)
    root = graph.add(add(n(1), n(0)))
    graph.run(schedule="(run) more")
    assert sorted(node.name for node in graph.nodes(root)) == ["Add", "F"]
    assert n(8) in graph and n(7) not in graph
    with pytest.raises(roe.Error, match="swap"):
        rules.remove_rule("swap")
    with pytest.raises(roe.Error, match="other"):
        rules.add_rewrite(f(a), a, name="other", replace=True)


def test_commands_give_objects(rules):
    graph, (n, f, add) = roe.Graph(rules), rules.ops("N F Add")
    results = graph.run_commands("""
        (let $e (Add (N 1) (N 0))) (run 1) (run 9)
        (extract $e) (extract $e :extractor greedy-dag) (extract $e 2) (multi-extract 1 $e 7)
        (print-size N) (print-size) (print-function N) (print-stats) (print-table-stats N)
        (push) (constructor Gone () T) (extract (F (Gone))) (pop)""")
    assert (results.stop_reasons, results.warnings) == (["finished", "saturated"], [])
    *outputs, statistics, tables, gone = results.outputs
    assert outputs == [
        printed.BestTerm(n(1), 2, None),
        printed.BestTerm(n(1), 2, 2),
        printed.Variants([n(1), add(n(0), n(1))]),
        printed.VariantLists([[n(1)], [7]], []),
        printed.Size("N", 2),
        printed.Sizes({"N": 2, "R": 0, "S": 0, "F": 0, "Add": 2, "T.opaque": 0}),
        printed.Rows("N", [([0], n(0)), ([1], n(1))]),
    ]
    assert "swap" in statistics.text and "swap" in json.dumps(statistics.data)
    assert tables.text == graph.execute("(print-table-stats N)")
    assert (gone.term.op, gone.term.args[0].name) == (f, "Gone")
    assert [len(run) for run in results.report.runs] == [1, 1]
    assert pickle.loads(pickle.dumps(results)) == results
    with pytest.raises(roe.Error, match="check failed"):
        graph.run_commands("(check (N 5))")
    assert graph.run().iterations == 1


def test_commands_keep_sharing_and_report_limits(rules, endless):
    lets = "".join(f"(let $t{i + 1} (Add $t{i} $t{i}))" for i in range(50))
    [best] = roe.Graph(rules).run_commands(f"(let $t0 (N 1)) {lets} (extract $t50)").outputs
    assert best.term.fold(lambda _, below: 1 + sum(below)) == best.cost == 3 * 2**50 - 1
    with pytest.warns(UserWarning, match="row limit") as caught:
        results = roe.Graph(endless).run_commands("(run 100)", row_limit=5)
    assert (results.stop_reasons, results.warnings) == (["row_limit"], [str(caught[0].message)])


def test_a_run_reports_each_iteration_and_rule(endless):
    report = roe.Graph(endless).run(iteration_limit=3, detailed=True).report
    [total], [steps] = report
    assert (total.rule, total.matches, total.rows_added) == (endless.list_rules()[0], 3, 3)
    assert total.plan and total.search_seconds > 0
    assert [(s.matches, s.rows, s.classes) for s in steps] == [(1, 2, 2), (1, 3, 3), (1, 4, 4)]
    assert [tally.matches for step in steps for tally in step.rules] == [1, 1, 1]


def test_a_hook_that_tries_to_run_leaves_the_report_whole(endless):
    def hook(lent, _):
        with pytest.raises(roe.Error):
            lent.run()

    assert roe.Graph(endless).run(iteration_limit=3, on_iteration=hook).growth == (2, 3, 4)


def is_five(name, graph, match):
    return match[name] == 5


@pytest.mark.parametrize("name", ["a b", "f(x)", "0", "true", "union", ":cost", '"', "?x", "é;"])
def test_any_text_is_a_name(name):
    rules = roe.Rules()
    sort = rules.add_sort(name + " sort")
    odd = rules.add_constructor(name, [int], sort)
    rules.add_rewrite(
        odd(roe.var(name)), odd(0), ruleset=name + " set", guard=partial(is_five, name)
    )
    graph = pickle.loads(pickle.dumps(roe.Graph(rules)))
    graph.add_all([odd(5), odd(6)])
    graph.run()
    assert graph.equal(odd(5), odd(0)) and not graph.equal(odd(6), odd(0))
    assert (odd.name, roe.var(name).name) == (name, name.removeprefix("?"))
    assert rules.parse(str(odd(1))) == odd(1)
    assert pickle.loads(pickle.dumps(roe.var(name))) == roe.var(name)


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
