"""Facts, actions and matches, and how terms are pickled."""

import copyreg
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeAlias

from ._native import Condition, Op, Sort, Term, var, word

Value: TypeAlias = Term | bool | int | float | str | tuple[()]
"""A term or a literal. The empty tuple is the unit value."""


def eq(a: Value, b: Value) -> Term:
    """The fact that two patterns match the same value."""
    return word("=")(a, b)


def any_of(*facts: Term) -> Term:
    """For a goal: the fact that one of these holds. The result's `alternative` says which."""
    return word("any-of")(*facts)


def unite(a: Value, b: Value) -> Term:
    """The action that makes two terms equal."""
    return word("union")(a, b)


def set_value(call: Term, value: Value) -> Term:
    """The action that writes a function's row."""
    return word("set")(call, value)


def subsume(call: Term) -> Term:
    """The action that hides a row from rules and extraction."""
    return word("subsume")(call)


def remove(call: Term) -> Term:
    """The action that deletes a row."""
    return word("delete")(call)


class Match(Mapping[str | Term, Value]):
    """The values of a pattern's variables, by variable or by name.

    `root` is what the left side, or the first fact, matched.
    """

    def __init__(self, root: Value, names: Iterable[str], values: Iterable[Value]) -> None:
        self.root = root
        self._values = dict(zip(names, values, strict=True))

    def __getitem__(self, key: str | Term) -> Value:
        name = key if isinstance(key, str) else key.name
        # As in `var`, a name may be written with a leading question mark.
        return self._values[name if name in self._values else name.removeprefix("?")]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return f"Match({self._values})"


def refuse_text(roots: Iterable[Value]) -> None:
    """As a root, a string literal is almost always a term that has not been read."""
    for root in roots:
        if isinstance(root, str):
            raise TypeError(f"expected a term; `rules.parse` reads one from text such as {root!r}")


def refuse_answers(facts: Iterable[object]) -> None:
    """Python has answered such a comparison already, whatever the graph will hold."""
    for fact in facts:
        if isinstance(fact, bool):
            raise TypeError(
                f"expected a fact, not {fact}. A comparison is a fact only if a side has a "
                'variable; otherwise write `roe.eq(a, b)` or `rules.op("!=")(a, b)`'
            )


def variables_in(terms: Iterable[Term]) -> list[Term]:
    found: dict[str, Term] = {}

    def note(term: Value, _: list[None]) -> None:
        if isinstance(term, Term) and term.kind == "variable" and term.name != "_":
            found.setdefault(term.name, term)

    for term in terms:
        term.fold(note)
    return list(found.values())


# A pickled term is a flat list, so that depth and sharing cost nothing. An entry is a literal, or a
# list of a callable and the entries that are its arguments.
def _flatten(root: Term) -> tuple[Any, ...]:
    entries: list[Any] = []
    ops: dict[object, Op] = {}

    def enter(term: Value, below: list[int]) -> int:
        if not isinstance(term, Term):
            entries.append(term)
        elif term.kind == "call":
            entries.append([ops.setdefault((term.op, term.sort), term.op), *below])
        elif term.kind == "variable":
            entries.extend([term.name, term.sort, [_variable, len(entries), len(entries) + 1]])
        else:
            raise TypeError(f"cannot pickle {term}, which is a class of one graph; extract a term")
        return len(entries) - 1

    root.fold(enter)
    return _unflatten, (entries,)


def _variable(name: str, sort: Sort | None) -> Term:
    return var(name, sort)


def _unflatten(entries: list[Any]) -> Term:
    built: list[Term] = []
    for entry in entries:
        built.append(entry[0](*[built[i] for i in entry[1:]]) if isinstance(entry, list) else entry)
    return built[-1]


copyreg.pickle(Term, _flatten)
copyreg.pickle(Condition, _flatten)
