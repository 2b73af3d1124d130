"""A graph's rows, as egglog's `freeze` gives them."""

from dataclasses import dataclass

from .._native import Engine, arguments_of
from ._values import Value, result_value


@dataclass(frozen=True)
class FrozenRow:
    subsumed: bool
    inputs: list[Value]
    output: Value


@dataclass(frozen=True)
class FrozenFunction:
    input_sorts: list[str]
    output_sort: str
    is_let_binding: bool
    rows: list[FrozenRow]


@dataclass(frozen=True)
class FrozenEGraph:
    functions: dict[str, FrozenFunction]


def freeze(engine: Engine) -> FrozenEGraph:
    functions = {}
    for op, *_ in engine.list_tables():
        rows = [
            FrozenRow(subsumed, arguments_of(node), result_value(engine, value))
            for node, value, subsumed in engine.table(op)
        ]
        sorts = [sort.name for sort in op.parameters]
        functions[op.name] = FrozenFunction(sorts, op.result.name if op.result else "", False, rows)
    for name, raw in engine.list_globals().items():
        value = result_value(engine, raw)
        functions[name] = FrozenFunction([], value.sort, True, [FrozenRow(False, [], value)])
    return FrozenEGraph(functions)
