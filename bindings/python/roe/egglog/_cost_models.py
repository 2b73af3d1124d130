"""Extraction by egglog's cost models, whose costs are any Python objects that compare."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from egglog import bindings

from .._native import add_to_dag, best_by_model, variants_by_model
from ._values import Value

if TYPE_CHECKING:
    from ._engine import EGraph


@dataclass
class CostModel:
    fold: Callable[[str, Any, list[Any]], Any]
    enode_cost: Callable[[str, list[Value]], Any]
    container_cost: Callable[[str, Value, list[Any]], Any]
    base_value_cost: Callable[[str, Value], Any]


@dataclass
class DagCostModel:
    identity: Any
    enode_cost: Callable[[str, list[Value]], Any]
    container_cost: Callable[[str, Value], Any]
    base_value_cost: Callable[[str, Value], Any]


class Extractor:
    def __init__(
        self,
        rootsorts: list[str] | None,
        egraph: "EGraph",
        cost_model: CostModel,
        **_tracing: object,
    ) -> None:
        self._model = cost_model

    def extract_best(
        self,
        egraph: "EGraph",
        termdag: bindings.TermDag,
        value: Value,
        sort: str,
        **_tracing: object,
    ) -> tuple[Any, int]:
        best = best_by_model(egraph.engine, egraph.extraction.redirect(value), self._model, "fold")
        if best is None:
            raise ValueError("Unextractable root")
        return best[0], add_to_dag(termdag, best[1])

    def extract_variants(
        self,
        egraph: "EGraph",
        termdag: bindings.TermDag,
        value: Value,
        nvariants: int,
        sort: str,
        **_tracing: object,
    ) -> list[tuple[Any, int]]:
        found = variants_by_model(egraph.engine, egraph.extraction.redirect(value), self._model)
        cheapest = sorted(found, key=lambda variant: variant[0])[:nvariants]
        return [(cost, add_to_dag(termdag, term)) for cost, term in cheapest]


def extract_best_with_dag_cost_model(
    egraph: "EGraph",
    roots: list[tuple[str, Value]],
    cost_model: DagCostModel,
    *,
    extractor: str = "tree",
    **_tracing: object,
) -> tuple[bindings.TermDag, list[tuple[Any, int] | None]]:
    if extractor not in ("tree", "greedy-dag"):
        raise ValueError(f"unknown extractor {extractor!r}; expected 'tree' or 'greedy-dag'")
    # egglog's greedy extraction does not follow `:internal-uf`.
    values = (
        egraph.extraction.redirect(value) if extractor == "tree" else value for _, value in roots
    )
    found = [best_by_model(egraph.engine, value, cost_model, extractor) for value in values]
    dag = bindings.TermDag()
    return dag, [best and (best[0], add_to_dag(dag, best[1])) for best in found]
