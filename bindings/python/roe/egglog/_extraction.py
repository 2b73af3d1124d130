"""What the declarations say about extraction, where roe's own extraction cannot be asked."""

from dataclasses import dataclass, field
from typing import Any

from egglog import bindings

from .. import _patterns
from .._native import Engine, arguments_of, best_by_model
from ._cost_models import DagCostModel
from ._syntax import LARGEST_INTEGER
from ._values import Value

ROUNDED_FROM = 2**53
"""roe gives DAG costs, and the costs of `Graph.extract`, as doubles."""


@dataclass
class Extraction:
    engine: Engine
    _costs: dict[str, int | None] = field(default_factory=dict)
    _redirections: dict[str, tuple[str, str | None] | None] = field(default_factory=dict)

    def note(self, command: object) -> None:
        """Takes each command that has run. A name that is declared again gets a new entry."""
        constructors: list[Any] = []
        match command:
            case bindings.Sort():
                self._redirections[command.name] = getattr(command, "uf", None)
            case bindings.Constructor():
                constructors = [command]
            case bindings.Datatype():
                self._redirections[command.name] = None
                constructors = command.variants
            case bindings.Datatypes():
                for _, name, body in command.datatypes:
                    self._redirections[name] = None
                    constructors += getattr(body, "variants", [])
        self._costs.update((constructor.name, constructor.cost) for constructor in constructors)

    def redirect(self, value: Value) -> Value:
        """After `(sort S :internal-uf U)`, a row `(U x y)` sends the extraction of x to y."""
        if (names := self._redirections.get(value.sort)) is None:
            return value
        root = Value(self.engine.find(value.raw) or value.raw)
        for table in self.engine.list_tables():
            for row in self.engine.table(table.op) if table.op.name == names[0] else ():
                first, *rest = *arguments_of(row.call), Value(row.value)
                if first == root and rest and rest[0].sort == root.sort:
                    return rest[0]
        return value

    def best_exactly(self, root: _patterns.Value, *, as_dag: bool) -> tuple[int, _patterns.Value]:
        """The cost and the term by Python's integers. As in egglog, a cost stops at 2^64 - 1."""
        tables = {table.op.name: table for table in self.engine.list_tables()}

        def row_cost(name: str, arguments: list[Value]) -> int:
            table, costs = tables[name], tables.get(f"cost_table_{name}")
            if costs is not None and costs.op.parameters == table.op.parameters:
                cost = self.engine.find(costs.op(*(argument.raw for argument in arguments)))
                if type(cost) is int and cost >= 0:
                    return cost
            is_cut = table.cost == LARGEST_INTEGER
            return (self._costs.get(name) or table.cost) if is_cut else table.cost

        model = DagCostModel(0, row_cost, lambda *_: 0, lambda *_: 1)
        best = best_by_model(self.engine, Value(root), model, "greedy-dag" if as_dag else "tree")
        assert best is not None, "the root is a term that roe has extracted"
        return min(best[0], 2**64 - 1), best[1]
