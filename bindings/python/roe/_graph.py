from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from os import PathLike
from types import MappingProxyType
from typing import Any, Unpack

from ._native import Commands, Engine, Op, Term
from ._options import Options, for_engine
from ._patterns import Match, Value, refuse_answers, refuse_text, variables_in
from ._reports import WhyNot
from ._results import Best, CommandResults, Explanation, Proof, Row, RunResult, progress_fields
from ._rules import Rules, SortLike, _Language


class Graph:
    """Terms in classes of equal ones. There is no rebuild to call, and an error leaves it usable.

    It starts from a copy of the rules, and `graph.rules` declares more. A class is a `Term`, and
    can stand wherever a term can. Threads that share a graph take turns.
    """

    # Those of the optimizer that made it.
    _options: Mapping[str, Any] = MappingProxyType({})

    def __init__(self, rules: Rules | None = None) -> None:
        self.rules = Rules() if rules is None else rules.copy()

    @classmethod
    def load(cls, path: str | PathLike[str], callbacks: Rules | None = None) -> Graph:
        """Reads a checkpoint. It takes only the language options and callbacks from the rules."""
        language: _Language = {} if callbacks is None else callbacks._language
        functions = {} if callbacks is None else dict(callbacks._engine.callbacks)
        return cls._around(Engine.from_file(path, language, functions), language)

    def save(self, path: str | PathLike[str]) -> None:
        """Writes a checkpoint, wholly or not at all."""
        self._engine.save(path)

    def copy(self) -> Graph:
        """An independent copy, in which this graph's classes are valid too."""
        graph = Graph(self.rules)
        graph._options = dict(self._options)
        return graph

    __copy__ = copy

    def add(self, term: Value) -> Term:
        """Adds a term, and returns its class; or its value, if its sort has no classes."""
        return self.add_all([term])[0]

    def add_all(self, terms: Iterable[Value]) -> list[Term]:
        """The same for many, which is faster."""
        refuse_text(terms := list(terms))
        return list(self._engine.add(terms))

    def unite(self, a: Term, b: Term, *, reason: str = "") -> bool:
        """Adds two terms and makes them equal. Returns whether the graph changed.

        Explanations and proofs give `reason` for the union.
        """
        return self._engine.unite(a, b, reason)

    def set(self, call: Term, value: Value) -> bool:
        """Writes a function's row. Returns whether the graph changed."""
        return self._engine.set(call, value)

    def subsume(self, call: Term) -> bool:
        """Hides a row from rules and extraction. Returns whether the graph changed."""
        return self._engine.subsume(call)

    def remove(self, call: Term) -> bool:
        """Deletes a row. Returns whether it was there."""
        return self._engine.remove(call)

    def find(self, term: Value) -> Value | None:
        """What `add` would return, if the term is here. This also reads a function."""
        return self._engine.find(term)

    def __contains__(self, term: Term) -> bool:
        return self.find(term) is not None

    def equal(self, a: Value, b: Value) -> bool:
        """Whether both terms are here, and are equal."""
        return self._engine.equal(a, b)

    def nodes(self, term: Term) -> list[Term]:
        """The calls in a term's class, with classes for arguments."""
        return self._engine.nodes(term)

    def classes(self, sort: SortLike) -> list[Term]:
        """The classes of a sort, oldest first."""
        return self._engine.classes(self.rules.sort(sort))

    def __iter__(self) -> Iterator[Term]:
        """Every class that has a node, a sort at a time."""
        sorts = dict.fromkeys(table.op.result for table in self.rules.list_tables())
        for sort in sorts:
            if sort is not None and sort.is_class and not sort.name.startswith("@"):
                yield from self.classes(sort)

    def table(self, op: Op | str) -> dict[Term, Value]:
        """The rows of a function, constructor or relation: each call, and its value."""
        return {row.call: row.value for row in self.table_rows(op)}

    def table_rows(self, op: Op | str) -> list[Row]:
        """The same as a list, which also tells which rows are subsumed."""
        return self._engine.table(self.rules.op(op) if isinstance(op, str) else op)

    @property
    def rows(self) -> int:
        """In all tables."""
        return self._engine.row_count()

    def query(self, *facts: Term) -> list[Match]:
        """Every match of a pattern, or of several facts at once."""
        refuse_answers(facts)
        variables = variables_in(facts)
        names = [variable.name for variable in variables]
        return [Match(root, names, values) for root, values in self._engine.query(facts, variables)]

    def data(self, term: Term) -> Any:  # noqa: ANN401 - a fact is of the caller's type.
        """What the analysis of its sort knows about a term's class."""
        return self._engine.data(term)

    def run(self, *, detailed: bool = False, **options: Unpack[Options]) -> RunResult:
        """Applies the rules until nothing changes or a limit is met.

        With `detailed`, the result's report times each rule and counts more, which slows the run.
        """
        (progress, reason, reached, which), report = self._engine.run(self._with(options), detailed)
        matches: Counter[str] = Counter()
        for tally in report.rules:
            matches[tally.rule.name] += tally.matches
        growth = tuple(step.rows for run in report.runs for step in run)
        by_rule = dict((+matches).most_common())
        fields = progress_fields(progress)
        return RunResult(*fields, reason, reached, growth, by_rule, report, alternative=which)

    def execute(self, commands: str, **options: Unpack[Options]) -> str:
        """Runs commands of the rule language, and returns what they print.

        As for the roe command, there is no limit unless one is given. Meeting one is a warning.
        """
        return self._engine.execute(commands, self._with(options))

    def run_commands(
        self, commands: str, *, detailed: bool = False, **options: Unpack[Options]
    ) -> CommandResults:
        """As `execute`, but gives objects in place of text, and a report as `run` does."""
        return self._engine.run_commands(Commands(commands), self._with(options), detailed, "")

    def cost(self, term: Value, **options: Unpack[Options]) -> float:
        """What this very term costs: as a tree, or under another `extraction`, as a DAG.

        The term must be in the graph. A class within it counts as its `best_cost`.
        """
        refuse_text([term])
        return self._engine.cost(term, self._with(options))

    def best_cost(self, term: Value, **options: Unpack[Options]) -> float:
        """The cost of the cheapest term that equals this one."""
        return self.extract(term, **options).cost

    def extract(self, *roots: Value, **options: Unpack[Options]) -> Best:
        """The cheapest terms that equal the roots."""
        refuse_text(roots)
        return Best(*self._engine.extract(roots, self._with(options)))

    def extract_top(self, root: Value, count: int, **options: Unpack[Options]) -> list[Best]:
        """The cheapest distinct terms that equal the root, which may differ at any depth."""
        refuse_text([root])
        return [Best(*best) for best in self._engine.extract_top(root, count, self._with(options))]

    def variants(self, root: Value, count: int, **options: Unpack[Options]) -> list[Best]:
        """The cheapest terms that equal the root and differ in their top node."""
        refuse_text([root])
        return [Best(*best) for best in self._engine.variants(root, count, self._with(options))]

    def sample(
        self,
        root: Value,
        count: int,
        *,
        cost_limit: float,
        seed: int = 0,
        **options: Unpack[Options],
    ) -> list[Best]:
        """Random terms that equal the root and cost at most `cost_limit`. They may repeat."""
        refuse_text([root])
        found = self._engine.sample(root, count, cost_limit, seed, self._with(options))
        return [Best(*best) for best in found]

    def explain(self, a: Term, b: Term) -> Explanation:
        """The chain of rewrites between two equal terms. The rules need `explanations`."""
        return self._engine.explain(a, b)

    def why_not(self, rule: str, term: Term | None = None) -> WhyNot:
        """Why the rule of this name has not fired, anywhere or on this term. It changes nothing."""
        refuse_text([] if term is None else [term])
        return self._engine.why_not(rule, () if term is None else (term,))

    def prove(self, *facts: Term) -> Proof:
        """Why the facts have a match. It adds no term. The rules need `explanations`."""
        refuse_answers(facts)
        return self._engine.prove(facts)

    def to_json(self, roots: Sequence[Term] = ()) -> str:
        """The graph in the egraph-serialize format. With no roots, the globals are the roots."""
        return self._engine.to_json(roots)

    def to_dot(self, roots: Sequence[Term] = (), node_limit: int | None = None) -> str:
        """For Graphviz: about `node_limit` nodes around the roots, whose best terms are marked."""
        return self._engine.to_dot(roots, node_limit)

    def __repr__(self) -> str:
        return f"<Graph of {self.rows} rows>"

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        try:
            from pygraphviz import AGraph
        except ModuleNotFoundError:
            return {"text/plain": f"{self!r}; to see it drawn, pip install 'roe-egraph[notebook]'"}
        picture = AGraph(string=self.to_dot(node_limit=150))
        return {"image/svg+xml": picture.draw(format="svg", prog="dot").decode()}

    @property
    def _engine(self) -> Engine:
        return self.rules._engine

    def _with(self, options: Options) -> dict[str, Any]:
        own = dict(self._options)
        if "cost" in options or "total_cost" in options:
            own |= {"cost": None, "total_cost": None}
        return for_engine({**own, **options})

    @classmethod
    def _around(cls, engine: Engine, language: _Language | None = None) -> Graph:
        graph = cls.__new__(cls)
        graph.rules = Rules._around(engine, language or {})
        return graph
