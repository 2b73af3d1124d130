"""A graph in the egraph-serialize format. The changes that egglog makes are an export's shape."""

import json
import sys
from dataclasses import dataclass, field

from .._native import Engine, serialize
from . import _py_objects
from ._values import Value

_ROOTS = '"root_eclasses":'


@dataclass
class _Shape:
    most_tables: int | None
    most_rows: int | None
    splits_values: bool = False
    inlinings: int = 0
    split_tables: list[str] = field(default_factory=list)
    names: dict[str, str] = field(default_factory=dict)

    @staticmethod
    def show_object(op: str) -> str:
        return repr(_py_objects.unpickle(op.split('"')[1]))


class SerializedEGraph:
    def __init__(
        self, engine: Engine, roots: list[Value], max_functions: int | None, max_calls: int | None
    ) -> None:
        self._engine, self._roots = engine.copy(), roots
        self._shape = _Shape(max_functions, max_calls)
        self._json = ""  # Empty until it has been written in the present shape.
        tables = [table for table in engine.list_tables() if table.rows and not table.is_hidden]
        kept = tables[:max_functions]
        self.discarded_functions = [table.op.name for table in tables[len(kept) :]]
        self.truncated_functions = [
            table.op.name for table in kept if max_calls is not None and table.rows > max_calls
        ]

    def map_ops(self, map: dict[str, str]) -> None:
        earlier = self._shape.names.items()
        self._shape.names = map | {op: map.get(name, name) for op, name in earlier}
        self._json = ""

    def split_classes(self, egraph: object, ops: set[str]) -> None:
        self._shape.splits_values = True
        self._shape.split_tables += ops
        self._json = ""

    def inline_leaves(self) -> int:
        before = self.to_json().count('"eclass":')
        self._shape.inlinings = min(self._shape.inlinings + 1, sys.maxsize)
        self._json = ""
        return before - self.to_json().count('"eclass":')

    def saturate_inline_leaves(self) -> None:
        self._shape.inlinings = sys.maxsize
        self._json = ""

    def to_json(self) -> str:
        self._json = self._json or (self._with_roots() if self._roots else self._without_roots())
        return self._json

    def to_dot(self) -> str:
        return serialize(self._engine, self._roots, self._shape, True)

    # roe takes the globals for roots, and egglog only names their classes.
    def _without_roots(self) -> str:
        nodes, _, rest = serialize(self._engine, [], self._shape, False).rpartition(_ROOTS)
        _, end = json.JSONDecoder().raw_decode(rest, rest.index("["))
        return f"{nodes}{_ROOTS}[]{rest[end:]}"

    def _with_roots(self) -> str:
        lets = self._engine.list_globals()
        roots = [*self._roots, *map(Value, lets.values())]
        graph = json.loads(serialize(self._engine, roots, self._shape, False))
        classes, data = graph["root_eclasses"], graph["class_data"]
        for eclass in classes:
            data[eclass].pop("let", None)
        for name, eclass in zip(lets, classes[len(self._roots) :], strict=True):
            known = data[eclass].get("let")
            data[eclass]["let"] = f"{known}, {name}" if known else name
        del classes[len(self._roots) :]
        return json.dumps(graph)
