"""What commands print, as objects; see `Graph.run_commands`."""

from dataclasses import dataclass
from typing import Any, TypeAlias

from . import _html
from ._patterns import Value
from ._reports import WhyNot
from ._results import Explanation


@dataclass
class BestTerm:
    """From `extract`. With a DAG cost comes a bound, below which no term's cost can be."""

    term: Value
    cost: int
    lower_bound: int | None


@dataclass
class Variants:
    """From `extract` with a number, and from `extract-top`."""

    terms: list[Value]


@dataclass
class VariantLists:
    """From `multi-extract`. With `:dag`, a variable `t0` in a term stands for `lets[0]`."""

    lists: list[list[Value]]
    lets: list[Value]


@dataclass
class Size:
    """From `print-size` with a table's name."""

    function: str
    rows: int


@dataclass
class Sizes:
    """From `print-size` with no name."""

    rows: dict[str, int]


@dataclass
class Rows:
    """From `print-function`: each row's arguments and value.

    A value that has no term is the variable `Unextractable`.
    """

    function: str
    rows: list[tuple[list[Value], Value]]


@dataclass
class Record:
    """From `print-stats`, `print-table-stats` and `prove`: the text, and the same as JSON data."""

    text: str
    data: dict[str, Any]

    def _repr_html_(self) -> str:
        return _html.text(self.text)


Output: TypeAlias = (
    BestTerm | Variants | VariantLists | Size | Sizes | Rows | Record | Explanation | WhyNot
)
