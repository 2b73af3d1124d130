"""roe's values and terms as egglog's."""

from typing import Any

from egglog import bindings

from .. import _patterns
from .._native import EgglogValue, Engine, Term

Value = EgglogValue


def result_value(engine: Engine, raw: _patterns.Value) -> Value:
    """A relation's result is a class of an unlisted sort in roe, and Unit in egglog."""
    sort = raw.sort if isinstance(raw, Term) else None
    is_unlisted = sort and sort.name.startswith("@") and sort not in engine.list_sorts()
    return Value(() if is_unlisted else raw)


def literal_value(literal: object) -> _patterns.Value:
    return getattr(literal, "value", ())


def term_of(engine: Engine, root: object) -> _patterns.Value:
    """One of egglog's expressions, whose variables are globals. It does not recurse."""
    done: list[_patterns.Value] = []
    pending: list[Any] = [root]  # A tuple is a call whose arguments are the last of `done`.
    while pending:
        match expr := pending.pop():
            case (str(name), int(first)):
                done[first:] = [engine.op(name)(*done[first:])]
            case bindings.Call():
                pending += ((expr.name, len(done)), *reversed(expr.args))
            case bindings.Var():
                done.append(engine.global_value(expr.name))
            case _:
                done.append(literal_value(expr.value))
    return done[0]
