from __future__ import annotations

import sys
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self, TypeAlias, TypedDict, Unpack

from . import _patterns
from ._errors import Error
from ._native import Engine, Op, Sort, Term, var
from ._options import WithGraph
from ._patterns import Match, Value, eq, refuse_answers, unite
from ._reports import RuleInfo, TableInfo

if TYPE_CHECKING:
    from ._graph import Graph

SortLike: TypeAlias = Sort | str | type[int] | type[float] | type[str] | type[bool] | None
Guard: TypeAlias = Callable[["Graph", Match], object]
RightSide: TypeAlias = Callable[["Graph", Match], Value | None]

_SORT_NAMES = {int: "i64", float: "f64", str: "String", bool: "bool", None: "Unit"}


class _Language(TypedDict, total=False):
    allow_files: bool
    exact_floats: bool
    explanations: bool
    short_proofs: bool
    modulo_ac: bool
    strict: bool
    naive: bool


class _RuleLabel(NamedTuple):
    name: str
    ruleset: str
    replace: bool | None
    file: str
    line: int


class _Analysis(NamedTuple):
    make: WithGraph
    join: Callable[[Any, Any], object]
    equal_to: Callable[[Any], Term | None] | None


@dataclass
class _OnMatch:
    """A guard or a right side, as a primitive of the root and the variables."""

    function: Callable[[Graph, Match], Any]
    names: list[str]
    is_guard: bool

    def __call__(self, graph: Graph, root: Value, *values: Value) -> object:
        answer = self.function(graph, Match(root, self.names, values))
        return bool(answer) if self.is_guard else root if answer is None else answer


class Rules:
    """Sorts, operators, rules and analyses, from text and from Python alike.

    `allow_files` lets rule text read and write files, `exact_floats` has `!=` tell 0.0 from -0.0,
    and `explanations` records what `Graph.explain` and `Graph.prove` need. With `short_proofs` too,
    they look for short answers. Under `strict`, globals alone have names that start with `$`. With
    `naive`, each rule takes all its matches in every iteration. With `modulo_ac`, rewrites of
    commutativity and associativity are taken as laws, and a warning says which.

    Wherever a sort is taken, its name will do, and so will int, float, str, bool, or None for Unit.
    """

    def __init__(
        self,
        text: str = "",
        *,
        allow_files: bool = False,
        exact_floats: bool = False,
        explanations: bool = False,
        short_proofs: bool = False,
        modulo_ac: bool = False,
        strict: bool = False,
        naive: bool = False,
    ) -> None:
        self._language: _Language = {
            "allow_files": allow_files,
            "exact_floats": exact_floats,
            "explanations": explanations,
            "short_proofs": short_proofs,
            "modulo_ac": modulo_ac,
            "strict": strict,
            "naive": naive,
        }
        self._engine = Engine.empty(self._language)
        self.load_text(text)

    @classmethod
    def from_file(cls, path: str | PathLike[str], **language: Unpack[_Language]) -> Self:
        """The rules of a file in egglog's language."""
        rules = cls(**language)
        rules.load_file(path)
        return rules

    @classmethod
    def shipped(cls, name: str, **language: Unpack[_Language]) -> Self:
        """The rules "arithmetic", "boolean", "bitvector" or "relational", which come with roe."""
        rules = cls(**language)
        rules.load_shipped(name)
        return rules

    def load_text(self, text: str, name: str = "<text>") -> None:
        """Runs more commands, with no limits. After an error, those before it stay in effect."""
        self._engine.load_text(text, name)

    def load_file(self, path: str | PathLike[str]) -> None:
        """As `load_text`, from a file."""
        self._engine.load_file(path)

    def load_shipped(self, name: str) -> None:
        """As `load_text`, from rules that come with roe."""
        self._engine.load_shipped(name)

    def sort(self, sort: SortLike) -> Sort:
        """Finds a sort."""
        if isinstance(sort, Sort):
            return sort
        if not isinstance(sort, str) and sort not in _SORT_NAMES:
            raise TypeError(f"expected a Sort, its name, int, float, str, bool or None: {sort!r}")
        return self._engine.sort(sort if isinstance(sort, str) else _SORT_NAMES[sort])

    def op(self, name: str) -> Op:
        """Finds a constructor, function, relation or primitive."""
        return self._engine.op(name)

    def ops(self, names: str) -> tuple[Op, ...]:
        """Finds several, whose names are separated by spaces."""
        return tuple(map(self.op, names.split()))

    def parse(self, text: str) -> Term:
        """Reads a term or pattern. A global stands for its value; any other name is a variable."""
        return self._engine.parse(text)

    def list_sorts(self) -> list[Sort]:
        """Every sort, oldest first."""
        return self._engine.list_sorts()

    def list_ops(self) -> list[Op]:
        """The tables, oldest first, and then the primitives by name."""
        return self._engine.list_ops()

    def list_tables(self) -> list[TableInfo]:
        """Every constructor, function and relation, oldest first."""
        return self._engine.list_tables()

    def list_rules(self) -> list[RuleInfo]:
        """Every rule, oldest first."""
        return self._engine.list_rules()

    def list_globals(self) -> dict[str, Value]:
        """The value of each name that `let` has bound, oldest first."""
        return self._engine.list_globals()

    def add_sort(
        self,
        name: str,
        container: Literal["Vec", "Set", "MultiSet", "Map", "Pair"] | None = None,
        elements: Sequence[SortLike] = (),
    ) -> Sort:
        """Declares a sort whose terms can be united, or a sort of containers."""
        if container is None:
            return self._engine.add_sort(name)
        return self._engine.add_container(name, container, self._sorts(elements))

    def add_constructor(
        self,
        name: str,
        parameters: Sequence[SortLike],
        result: SortLike,
        *,
        cost: int = 1,
        extractable: bool = True,
        commutative: bool = False,
        associative: bool = False,
    ) -> Op:
        """Declares a constructor. Only one that is `commutative` can be `associative`."""
        sorts = self._sorts(parameters)
        return self._engine.add_constructor(
            name, sorts, self.sort(result), cost, extractable, commutative, associative
        )

    def add_relation(self, name: str, parameters: Sequence[SortLike]) -> Op:
        """Declares a relation."""
        return self._engine.add_relation(name, self._sorts(parameters))

    def add_function(
        self,
        name: str,
        parameters: Sequence[SortLike],
        result: SortLike,
        *,
        merge: Op | str | None = None,
    ) -> Op:
        """Declares a function. Without `merge`, a second value for one key is an error."""
        merging = self.op(merge) if isinstance(merge, str) else merge
        return self._engine.add_function(name, self._sorts(parameters), self.sort(result), merging)

    def add_primitive(
        self,
        name: str,
        parameters: Sequence[SortLike],
        result: SortLike,
        function: Callable[..., Value | None],
        *,
        reads_graph: bool = False,
    ) -> Op:
        """Declares a pure function that rules can call. It returns None where it has no value.

        With the result None it is a test, and returns a bool. With `reads_graph` it gets the graph
        first, and a rule that uses it takes all its matches again in each iteration. Several
        primitives may have one name if the sorts of their parameters differ.
        """
        sorts, call = self._sorts(parameters), WithGraph(function) if reads_graph else function
        return self._engine.add_primitive(
            name, "", sorts, self.sort(result), reads_graph, False, call
        )

    def add_rewrite(
        self,
        left: Term,
        right: Value | RightSide,
        *,
        when: Sequence[Term] = (),
        guard: Guard | None = None,
        name: str = "",
        ruleset: str = "",
        subsume: bool = False,
        replace: bool | None = None,
    ) -> None:
        """Unites each match of `left` and the facts in `when` with `right`, if `guard` agrees.

        `guard`, and `right` if it is a function, get the graph and the match. `right` may return
        None to pass a match over. `subsume` hides the left side from rules and extraction.

        The rule takes the place of the ruleset's rule of the same name, if there is one. With
        `replace=True` there must be one, and with `replace=False` there must be none.
        """
        refuse_answers(when)
        label = _label(name, ruleset, replace)
        if guard is None and not callable(right):
            self._add(partial(self._engine.add_rewrite, left, right, when, subsume), label)
            return
        if callable(right) and subsume:
            raise Error("a rewrite with a callback cannot subsume, since it may give no term")
        root, facts = _with_root([left, *when])
        if callable(right):
            right = self._call_on_match("right side", right, root, facts, label)
        if guard is not None:
            facts.append(self._call_on_match("guard", guard, root, facts, label))
        actions = [unite(root, right), *([_patterns.subsume(left)] if subsume else [])]
        self._add(partial(self._engine.add_rule, facts, actions), label)

    def add_rule(
        self,
        facts: Sequence[Term],
        actions: Sequence[Term],
        *,
        guard: Guard | None = None,
        name: str = "",
        ruleset: str = "",
        replace: bool | None = None,
    ) -> None:
        """For each match of all facts, adds the terms and takes the actions, such as `unite`.

        The keywords are those of `add_rewrite`.
        """
        refuse_answers(facts)
        label = _label(name, ruleset, replace)
        if guard is not None:
            root, facts = _with_root(facts)
            facts.append(self._call_on_match("guard", guard, root, facts, label))
        self._add(partial(self._engine.add_rule, facts, actions), label)

    def remove_rule(self, name: str, ruleset: str = "") -> None:
        """Takes the rules that `list_rules` shows with this name out of the ruleset.

        What they have added to the graph stays. Raises `Error` if there is no such rule.
        """
        self._engine.remove_rule(name, ruleset)

    def add_analysis(
        self,
        sort: SortLike,
        make: Callable[[Graph, Term], object],
        join: Callable[[Any, Any], object],
        equal_to: Callable[[Any], Term | None] | None = None,
    ) -> None:
        """Keeps a fact about each class of the sort, which `Graph.data` reads. A sort can have one.

        `make` gives one node's fact, and can read those of its arguments. `join` combines two; it
        must be commutative, associative and idempotent, and change a fact only finitely often.
        `equal_to` may name a term that every class with the fact equals.
        """
        sort, callbacks = self.sort(sort), self._engine.callbacks
        key = ("analysis", sort.name)
        if key in callbacks:
            raise Error(f"sort {sort.name} already has an analysis; give one a tuple for a fact")
        callbacks[key] = _Analysis(WithGraph(make), join, equal_to)
        self._engine.add_analysis(sort)

    def copy(self) -> Rules:
        """An independent copy."""
        return Rules._around(self._engine.copy(), self._language)

    __copy__ = copy

    def __getstate__(self) -> tuple[bytes, _Language, dict[object, Any]]:
        if self._language.get("explanations") and self._engine.row_count():
            raise TypeError("cannot pickle rows with `explanations`: their history would be lost")
        return self._engine.to_bytes(), self._language, dict(self._engine.callbacks)

    def __setstate__(self, state: tuple[bytes, _Language, dict[object, Any]]) -> None:
        self._engine, self._language = Engine.from_bytes(*state), state[1]

    @staticmethod
    def _around(engine: Engine, language: _Language) -> Rules:
        rules = Rules.__new__(Rules)
        rules._engine, rules._language = engine, language
        return rules

    def _sorts(self, sorts: Sequence[SortLike]) -> list[Sort]:
        return [self.sort(sort) for sort in sorts]

    # Listing the rules takes long, so it waits until a rule has been refused.
    def _add(self, add: Callable[[_RuleLabel], None], label: _RuleLabel) -> None:
        try:
            return add(label)
        except Error:
            taken = ((rule.name, rule.ruleset) for rule in self.list_rules() if rule.is_named)
            if label.replace is not None or (label.name, label.ruleset) not in taken:
                raise
        add(label._replace(replace=True))

    # The primitive's name comes from the rule, so that a checkpoint finds it in another process.
    def _call_on_match(
        self, role: str, function: Guard, root: Term, facts: list[Term], label: _RuleLabel
    ) -> Term:
        root_sort, variables = self._engine.infer_sorts(facts, label)
        variables = [variable for variable in variables if variable != _ROOT]
        rule = label.name
        description = f"the {role} of the rule {rule and f'{rule!r} '}on `{facts[0]!r}`"
        name = f"callback@{zlib.crc32(description.encode()):08x}"
        while name in self._engine.callbacks:
            name += "+"
        is_guard = role == "guard"
        sorts = [root_sort, *self._sorts([variable.sort for variable in variables])]
        result = self.sort(None if is_guard else root_sort)
        call = WithGraph(_OnMatch(function, [variable.name for variable in variables], is_guard))
        op = self._engine.add_primitive(name, description, sorts, result, True, False, call)
        self._engine.callbacks[name] = call  # The name is now taken, whatever the sorts.
        return op(root, *variables)


_ROOT = var("@root")


def _label(name: str, ruleset: str, replace: bool | None) -> _RuleLabel:
    """The rule's place is the line that called the caller of this function."""
    frame = sys._getframe(2)
    return _RuleLabel(name, ruleset, replace, frame.f_code.co_filename, frame.f_lineno)


def _with_root(facts: Sequence[Term]) -> tuple[Term, list[Term]]:
    """The same facts, and a variable for what the first of them matches."""
    if not facts:
        raise Error("a guard needs a fact to look at")
    first, *rest = facts
    if first.kind == "variable":
        return first, [first, *rest]
    sides = first.args if first.name == "=" else [first]
    return _ROOT, [*(eq(_ROOT, side) for side in sides), *rest]
