import pickle
from functools import reduce

import pytest
import roe


@pytest.fixture
def arithmetic():
    rules = roe.Rules.shipped("arithmetic", explanations=True)
    var, add, sub = rules.ops("Var Add Sub")
    others = [var(name) for name in "abcdefg"]
    return rules, var("x"), reduce(sub, others, reduce(add, others, var("x")))


def test_the_search_goes_past_one_graph(arithmetic):
    rules, x, term = arithmetic
    optimizer = roe.Optimizer(rules)
    result = optimizer.optimize(term)
    assert (result.term, result.cost, result.input_cost) == (x, 2, 44)
    assert result.gains[-1][1] == 2 and result.work > result.gains[0][0]
    assert result.explanations[0].steps[-1].term == str(x)
    assert pickle.loads(pickle.dumps(result)) == result
    single = optimizer.optimize(term, effort=1)
    assert single.graphs == 1 and single.cost > 2
    assert roe.Optimizer(rules, effort=1).optimize(term) == single


def test_goals_have_alternatives_and_guides(arithmetic):
    rules, x, term = arithmetic
    goal = [roe.any_of(roe.eq(term, rules.op("Num")(0)), roe.eq(term, x))]
    result = roe.Optimizer(rules).optimize(term, goal=goal, guides=[rules.parse("(Add _ _)")])
    assert (result.stop_reason, result.alternative, result.guides_reached) == ("goal", 1, 1)
    with pytest.raises(TypeError, match="'guides' is not an option here"):
        roe.Optimizer(rules, guides=[x])


def test_laws_are_declared_or_taken_from_rules():
    declared = roe.Rules("(datatype E (V i64))")
    add = declared.add_constructor("Add", ["E", "E"], "E", commutative=True, associative=True)
    x, y, z = (declared.op("V")(number) for number in range(3))
    graph = roe.Graph(declared)
    assert graph.add(add(add(x, y), z)) == graph.add(add(y, add(z, x)))

    text = "(datatype E (V i64) (Add E E)) (rewrite (Add a b) (Add b a))"
    graph = roe.Graph(roe.Rules(text, modulo_ac=True))
    with pytest.warns(Warning, match="`Add` is commutative"):
        first = graph.add(graph.rules.parse("(Add (V 0) (V 1))"))
    assert graph.equal(first, graph.rules.parse("(Add (V 1) (V 0))"))
