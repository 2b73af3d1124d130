import pickle
import sys
from xml.etree import ElementTree

import pytest
import roe

ODD = "<b>$1 &amp; $2</b>"


def cells(shown):
    """The texts of an object's table, a row at a time. Markup in a user's text would be lost."""
    page = ElementTree.fromstring(f"<div>{shown._repr_html_()}</div>")
    return [["".join(cell.itertext()) for cell in row] for row in page.iter("tr")]


@pytest.mark.parametrize("guard", [None, lambda graph, match: True])
def test_running_a_cell_again_replaces_its_named_rules(rules, guard):
    graph, (n, f), a = roe.Graph(rules), rules.ops("N F"), roe.var("a")
    root = graph.add(f(n(0)))
    for number in (1, 2, 3):
        graph.rules.add_rewrite(f(a), n(number), name="mine", guard=guard)
        graph.rules.add_rule([f(a)], [n(-number)], name="mine", ruleset="more", guard=guard)
    assert [rule.ruleset for rule in graph.rules.list_rules() if rule.name == "mine"] == [
        "",
        "more",
    ]
    graph.run(schedule="(run) more")
    assert {call.args[0] for call in graph.table(n)} == {0, 3, -3} and graph.equal(root, n(3))


def test_a_rule_that_is_refused_replaces_nothing(rules):
    f, a, before = rules.op("F"), roe.var("a"), rules.list_rules()
    with pytest.raises(roe.Error, match="unbound"):
        rules.add_rewrite(f(a), roe.var("unbound"), name="zero")
    with pytest.raises(roe.Error, match="already has a rule named `zero`"):
        rules.add_rewrite(f(a), a, name="zero", replace=False)
    assert rules.list_rules() == before


@pytest.mark.parametrize("guard", [None, lambda graph, match: True])
@pytest.mark.parametrize(
    "condition", ["i != j", "i == j", "i < j", "i <= j", "i > j", "i >= j", "i != 1", "1 < j"]
)
def test_a_comparison_is_a_condition(rules, condition, guard):
    n, s, add = rules.ops("N S Add")
    rules.remove_rule("swap")
    i, j = roe.var("i"), roe.var("j")
    rules.add_rewrite(add(n(i), n(j)), s("hit"), when=[eval(condition)], guard=guard)
    graph, pairs = roe.Graph(rules), [{"i": i, "j": j} for i in (1, 2) for j in (1, 2)]
    terms = graph.add_all(add(n(pair["i"]), n(pair["j"])) for pair in pairs)
    graph.run()
    assert [graph.equal(t, s("hit")) for t in terms] == [eval(condition, pair) for pair in pairs]


def test_comparing_classes_and_whole_patterns(rules):
    graph, (n, f, add) = roe.Graph(rules), rules.ops("N F Add")
    x, y = roe.var("x"), roe.var("y")
    graph.add_all([add(n(1), n(1)), add(n(1), n(2)), add(n(3), f(n(3)))])
    assert len(graph.query(add(x, y), x != y)) == 2
    assert len(graph.query(add(x, y), n(1) == x)) == 2
    assert len(graph.query(add(x, y), f(x) == y)) == 1
    assert pickle.loads(pickle.dumps(x != y)) == rules.parse("(!= x y)")


def test_python_still_compares_patterns_by_structure(rules):
    n, x, y = rules.op("N"), roe.var("x"), roe.var("y")
    assert x != y and x == roe.var("x") and n(x) != n(y) and x != 1
    assert [x, y].index(y) == 1 and {x: 1, y: 2}[roe.var("y")] == 2
    assert x not in (None, 2**70, 1j, "\ud800")
    assert (n(1) == n(1)) is True and (n(1) != n(1)) is False


def test_a_comparison_that_python_has_answered_is_refused(rules):
    n, i = rules.op("N"), roe.var("i")
    with pytest.raises(TypeError, match="only if a side has a variable"):
        rules.add_rewrite(n(i), n(0), when=[n(1) != n(2)])
    with pytest.raises(TypeError, match="list each fact by itself"):
        rules.add_rewrite(n(i), n(0), when=[0 < i < 9])


def test_explanations_and_proofs_show_their_steps():
    rules = roe.Rules("(datatype T (S String) (F T))", explanations=True)
    (s, f), a = rules.ops("S F"), roe.var("a")
    rules.add_rewrite(f(a), a, name=ODD)
    graph = roe.Graph(rules)
    graph.add(f(s(ODD)))
    graph.run()
    graph.unite(s(ODD), s("z"), reason="<i>trust me</i>")
    chain, proof = graph.explain(s("z"), f(s(ODD))), graph.prove(roe.eq(f(s(ODD)), s("z")))
    assert cells(chain)[1:] == [
        ["", '(S "z")', "", ""],
        ["=", f'(S "{ODD}")', "union <i>trust me</i>", ""],
        ["=", f'(F (S "{ODD}"))', f"rule {ODD}, backwards", ""],
    ]
    rows = cells(proof)[1:]
    assert [row[0] for row in rows] == [line.split(".")[0] for line in _numbered(proof)]
    [by_rule] = [row for row in rows if row[2] == f"rule {ODD}"]
    assert rows[int(by_rule[3]) - 1][1] == f'(F (S "{ODD}"))' and f'a = (S "{ODD}")' in by_rule[4]
    assert (f"{chain!r}\n", f"{proof!r}\n") == (str(chain), str(proof))


def _numbered(proof):
    return [line for line in str(proof).splitlines() if line[0].isdigit()]


def test_a_long_explanation_is_cut_short():
    rules = roe.Rules("(datatype T (N i64)) (rewrite (N n) (N (+ n 1)))", explanations=True)
    graph, n = roe.Graph(rules), rules.op("N")
    graph.add(n(0))
    graph.run(iteration_limit=250)
    chain = graph.explain(n(0), n(250))
    assert len(cells(chain)) == 201 and "Another 51 rows" in chain._repr_html_()


def test_a_run_shows_its_rules_and_its_advice(rules):
    rules.add_rewrite(rules.parse("(Add a (Add b c))"), rules.parse("(Add (Add a b) c)"), name=ODD)
    graph = roe.Graph(rules)
    graph.add(rules.parse("".join(f"(Add (N {n}) " for n in range(1, 9)) + "(N 9)" + ")" * 8))
    assert graph.copy().run(iteration_limit=1).report.runs[0].advice == ""
    result = graph.run(row_limit=2000)
    advice = pickle.loads(pickle.dumps(result)).report.runs[0].advice
    assert "reorder or regroup `Add`" in advice and advice in result._repr_html_()
    assert ODD in [row[0] for row in cells(result)]


def test_a_graph_draws_itself_with_no_program_on_the_path(rules, monkeypatch):
    monkeypatch.setenv("PATH", "")
    graph = roe.Graph(rules)
    graph.add(rules.op("S")(ODD + "é"))
    picture = ElementTree.fromstring(graph._repr_mimebundle_()["image/svg+xml"])
    assert ODD + "é" in "".join(picture.itertext())
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    assert "roe-egraph[notebook]" in graph._repr_mimebundle_()["text/plain"]
