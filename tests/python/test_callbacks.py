import gc
import os
import pickle
import signal
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import released
import roe


def constant_of(graph, node):
    match node:
        case roe.Term("N", (n,)):
            return n
        case roe.Term("Add", (a, b)) if None not in (graph.data(a), graph.data(b)):
            return graph.data(a) + graph.data(b)
    return None


def either(a, b):
    return b if a is None else a


def is_even(graph, match):
    return match["n"] % 2 == 0


def half(n):
    return n // 2


def with_callbacks(rules):
    n, f = rules.ops("N F")
    rules.add_analysis("T", constant_of, either)
    halve = rules.add_primitive("half", [int], int, half)
    rules.add_rewrite(f(n(roe.var("n"))), n(halve(roe.var("n"))), guard=is_even)
    return rules


def test_guards_right_sides_tests_and_analyses(rules):
    n, f, s, add = rules.ops("N F S Add")
    rules.add_analysis("T", constant_of, either, lambda fact: None if fact is None else n(fact))
    is_long = rules.add_primitive("long?", [str], None, lambda text: len(text) > 2)
    text = roe.var("text")
    rules.add_rewrite(s(text), lambda _, m: n(len(m[text])), when=[is_long(text)])
    rules.add_rewrite(f(roe.var("_")), lambda _, m: None)
    seen = rules.add_relation("seen", [str])
    rules.add_rule([s(text)], [seen(text)], guard=lambda graph, m: graph.data(m.root) is None)
    graph = roe.Graph(rules)
    root, *_ = graph.add_all([add(s("four"), n(1)), f(s("no"))])
    graph.run()
    assert (graph.data(root), graph.extract(root).term) == (5, n(5))
    assert len(graph.nodes(s("no"))) == len(graph.nodes(f(s("no")))) == 1
    assert seen("no") in graph


def test_pickles_and_checkpoints_keep_callbacks(rules, tmp_path):
    blank = rules.copy()
    graph, (n, f, add) = roe.Graph(with_callbacks(rules)), rules.ops("N F Add")
    graph.add_all([add(f(n(8)), n(1)), f(n(3))])
    graph.save(tmp_path / "saved")
    loaded = roe.Graph.load(tmp_path / "saved", with_callbacks(blank))
    for later in (pickle.loads(pickle.dumps(graph)), loaded, graph.copy()):
        later.run()
        assert later.data(add(f(n(8)), n(1))) == 5
        assert later.data(f(n(3))) is None
    with pytest.raises(roe.Error, match="needs an analysis of sort T"):
        roe.Graph.load(tmp_path / "saved")


@pytest.mark.parametrize("error", [KeyError("mine"), roe.Error("mine"), KeyboardInterrupt()])
def test_an_exception_comes_out_unchanged_and_leaves_the_graph_usable(rules, error):
    errors = [error]

    def guard(graph, match):
        if errors:
            raise errors.pop()
        return True

    rules.add_rewrite(rules.parse("(F a)"), roe.var("a"), guard=guard)
    graph, term = roe.Graph(rules), rules.parse("(F (N 1))")
    graph.add(term)
    with pytest.raises(BaseException) as caught:  # noqa: B017
        graph.run()
    assert caught.value is error
    assert graph.extract(term).term == term
    graph.run()
    assert graph.extract(term).term == term.args[0]


def test_handles_that_outlive_their_graph(rules):
    kept = []
    graph = roe.Graph(rules)
    root = graph.add(rules.parse("(F (N 1))"))
    graph.extract(root, cost=lambda lent, node: kept.append(lent) or 1)
    with pytest.raises(roe.Error, match="cannot change"):
        graph.extract(root, cost=lambda _, node: graph.add(node))  # noqa: F821
    its_rules = graph.rules
    del graph
    gc.collect()
    with pytest.raises(roe.Error, match="until it returns"):
        kept[0].find(root)
    with pytest.raises(roe.Error, match="another graph"):
        roe.Graph(rules).find(root)
    assert its_rules.op("F").name == "F"


def test_a_cycle_through_callbacks_is_collected():
    class Owner:
        def __init__(self):
            self.rules = roe.Rules("(datatype T (N i64))")
            self.rules.add_primitive("p", [int], int, self.anything)
            self.rules.add_analysis("T", self.anything, self.anything)
            self.rules.add_rewrite(self.rules.parse("(N n)"), self.nothing, guard=self.anything)
            self.graph = roe.Graph(self.rules)
            self.optimizer = roe.Optimizer(self.rules, cost=self.anything)
            self.optimizer.optimize(self.rules.parse("(N 1)"))

        def anything(self, *_):
            return 1

        def nothing(self, *_):
            return None

    owner = weakref.ref(Owner())
    gc.collect()
    assert owner() is None


def test_facts_go_with_their_graph(rules):
    facts = weakref.WeakSet()

    def make(graph, node):
        facts.add(fact := frozenset([node.name, len(facts)]))
        return fact

    rules.add_analysis("T", make, frozenset.union)
    graph = roe.Graph(rules)
    graph.add(rules.parse("(F (N 1))"))
    assert len(facts) == 2
    del graph
    assert len(facts) == 0


def test_facts_that_refer_to_their_graph_are_collected(rules):
    class Owner:
        def __init__(self):
            self.graph = roe.Graph(rules)
            self.graph.rules.add_analysis("T", lambda *_: [], lambda a, b: a)
            self.graph.data(self.graph.add(rules.parse("(N 1)"))).append(self)

    owner = weakref.ref(strong := Owner())
    copy = strong.graph.copy()
    del strong
    gc.collect()
    assert copy.data(rules.parse("(N 1)")) == [owner()]
    assert owner().graph.rows == 2
    del copy
    gc.collect()
    assert owner() is None


def test_in_a_guard_a_class_equals_the_terms_in_it(rules):
    n, f = rules.ops("N F")
    x = roe.var("x")
    rules.add_rewrite(f(x), n(1), guard=lambda _, match: match[x] == n(7))
    rules.add_rewrite(f(x), n(2), guard=lambda _, match: n(7) != match[x])
    graph = roe.Graph(rules)
    graph.add_all([f(n(7)), f(n(8))])
    graph.run()
    assert graph.equal(f(n(7)), n(1))
    assert graph.equal(f(n(8)), n(2))
    assert not graph.equal(n(1), n(2))


def test_an_optimizers_graph_has_its_options(endless):
    graph = roe.Optimizer(endless, row_limit=9, cost=lambda *_: 5).make_graph()
    assert graph.copy().run().stop_reason == "row_limit"
    assert graph.run(iteration_limit=2).stop_reason == "finished"
    assert graph.extract(endless.parse("(N 0)")).cost == 5


def test_threads_that_share_a_graph_take_turns(rules):
    graph, (n, f) = roe.Graph(with_callbacks(rules)), rules.ops("N F")

    def work(i):
        root = graph.add(f(n(2 * i)))
        graph.run()
        return graph.extract(root).term

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(work, range(200))) == [n(i) for i in range(200)]


@pytest.mark.parametrize("call", ["run", "execute", "optimize"])
def test_ctrl_c_stops_a_run(endless, call):
    """The timer's thread can only do its work if the run has let go of the GIL."""
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    graph = roe.Graph(endless)
    limits = {"iteration_limit": None, "row_limit": None, "memory_limit": 4 << 30}
    calls = {
        "run": lambda: graph.run(**limits),
        "execute": lambda: graph.execute("(run-schedule (saturate (run)))", **limits),
        "optimize": lambda: roe.Optimizer(endless).optimize(endless.op("N")(0), **limits),
    }
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.05, os.kill, [os.getpid(), signal.SIGINT]).start()
        calls[call]()
    assert graph.rows < 10_000_000
    assert graph.run(iteration_limit=3, row_limit=None).iterations == 3


def test_another_thread_stops_a_run(endless):
    stop = roe.Stop()
    threading.Timer(0.05, stop.request).start()
    run = roe.Graph(endless).run(iteration_limit=None, row_limit=None, stop=stop)
    assert run.stop_reason == "cancelled"


def test_what_the_last_release_pickled_and_saved_still_loads():
    folder = Path(__file__).with_name("released")
    values, rules, graph, optimizer = pickle.loads((folder / "objects.pickle").read_bytes())
    assert values == released.make_objects()[0]
    n, s, f = rules.ops("N S F")
    term, fresh = f(f(s("four"))), roe.Graph(rules)
    fresh.add_all([term, f(n(3)), values[6]])
    for loaded in (
        fresh,
        graph,
        roe.Graph.load(folder / "graph.checkpoint", released.make_rules()),
    ):
        loaded.run()
        assert (loaded.extract(term).term, loaded.data(term)) == (n(1), 1)
        assert loaded.data(f(n(3))) == 2
    assert optimizer.optimize(f(f(f(n(4))))).terms == (f(n(1)),)


def test_primitives_that_share_a_name_keep_their_own_functions(tmp_path):
    def with_overloads(*overloads):
        rules = roe.Rules()
        for sort, function in overloads:
            rules.add_primitive("size", [sort], int, function)
        return rules

    graph = roe.Graph(with_overloads((int, abs), (str, len)))
    graph.save(tmp_path / "graph")
    loaded = roe.Graph.load(tmp_path / "graph", with_overloads((str, len), (int, abs)))
    for each in (graph, loaded, pickle.loads(pickle.dumps(graph))):
        assert each.execute('(extract (size -7)) (extract (size "ab"))') == "7\n2\n"
    with pytest.raises(roe.Error, match="which the rules that were given do not have"):
        roe.Graph.load(tmp_path / "graph", with_overloads((int, abs)))
