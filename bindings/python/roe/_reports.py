"""What has been declared, and what each iteration and each rule did."""

from collections.abc import Iterable
from typing import NamedTuple

from ._errors import Place
from ._native import Op


class TableInfo(NamedTuple):
    """A constructor, function or relation. `print-size` and extraction leave out a hidden one."""

    op: Op
    is_function: bool
    is_hidden: bool
    is_extractable: bool
    cost: int
    rows: int


class RuleInfo(NamedTuple):
    """A rule. One without a name of its own is named by its file and line.

    Each direction of a `birewrite` is a rule, whose `arrow` is "=>" or "<=".
    """

    name: str
    is_named: bool
    arrow: str
    ruleset: str
    place: Place | None
    text: str


class Tally(NamedTuple):
    """A rule's work. Only a detailed report has its rows, unions and the `plan` of its join."""

    rule: RuleInfo
    matches: int
    rows_added: int
    unions: int
    search_seconds: float
    apply_seconds: float
    plan: list[str] | None = None


class Iteration(NamedTuple):
    """One step of one ruleset, with the rules that had anything new to search.

    `rows` and `classes` are counted afterwards, and `classes` only for a detailed report.
    """

    ruleset: str
    backend: str
    changed: bool
    matches: int
    rows: int
    classes: int
    search_seconds: float
    apply_seconds: float
    rebuild_seconds: float
    rules: list[Tally]


class Run(list[Iteration]):
    """The iterations of one run.

    `advice` is empty unless the graph grew large mostly by rules that only reorder and regroup
    operands, which `Rules(modulo_ac=True)` would replace. It is then a sentence that says so.
    """

    def __init__(self, iterations: Iterable[Iteration] = (), advice: str = "") -> None:
        super().__init__(iterations)
        self.advice = advice


class RunReport(NamedTuple):
    """Each rule's totals, and the iterations of each run. A command that runs rules is one run.

    A detailed report lists every rule. Any other lists those that searched.
    """

    rules: list[Tally]
    runs: list[Run]
