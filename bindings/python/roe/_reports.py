"""What has been declared, and what each iteration and each rule did."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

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


@dataclass(repr=False)
class WhyNot:
    """Why a rule has not fired. `str` gives what the command `why-not` prints.

    `part` is the text that `cause` is about, at `place`. `matched` is the largest part of the left
    side that matches, with `bindings`. `instead` is what the graph has in the place of `part`.
    """

    reason: Literal[
        "no_match", "condition_fails", "never_run", "banned", "subsumed", "not_reached", "fired"
    ]
    rule: str
    cause: str
    part: str
    place: Place | None
    matched: str
    bindings: dict[str, str]
    instead: list[str]
    _text: str

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return self._text.rstrip("\n")


class Tally(NamedTuple):
    """A rule's work. Only a detailed report has its rows, unions and the `plan` of its join.

    Its totals also have its `searches`; its matches with those that its conditions refuse, unless
    it has both and the report is not detailed; and in a detailed one `why_not`, if it never fired.
    """

    rule: RuleInfo
    matches: int
    rows_added: int
    unions: int
    search_seconds: float
    apply_seconds: float
    plan: list[str] | None = None
    searches: int = 1
    matches_before_conditions: int | None = None
    why_not: WhyNot | None = None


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
    In a detailed report of a run that blew up, each rule in one of `cycles` feeds the next.
    """

    def __init__(
        self,
        iterations: Iterable[Iteration] = (),
        advice: str = "",
        cycles: Iterable[list[RuleInfo]] = (),
    ) -> None:
        super().__init__(iterations)
        self.advice = advice
        self.cycles = list(cycles)


class RunReport(NamedTuple):
    """Each rule's totals, and the iterations of each run. A command that runs rules is one run."""

    rules: list[Tally]
    runs: list[Run]
