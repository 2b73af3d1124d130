from __future__ import annotations

import math
from dataclasses import dataclass, field
from itertools import chain
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

from . import _html
from ._errors import Place
from ._native import Term
from ._patterns import Value
from ._reports import RunReport

if TYPE_CHECKING:
    from .printed import Output

StopReason: TypeAlias = Literal[
    "saturated", "finished", "row_limit", "time_limit", "memory_limit", "cancelled", "goal"
]


class Timings(NamedTuple):
    """In seconds."""

    search: float
    apply: float
    rebuild: float
    extract: float
    total: float


@dataclass
class Progress:
    """A run so far. Comparing two leaves out their timings."""

    iterations: int
    matches: int
    rows: int
    timings: Timings = field(compare=False, repr=False)


@dataclass
class _Ended(Progress):
    stop_reason: StopReason
    reached_goal: bool
    alternative: int = field(default=0, kw_only=True, repr=False)

    def _summary(self) -> str:
        figures = (self.stop_reason, self.iterations, self.matches, self.rows, self.timings.total)
        return _html.table(("Stop reason", "Iterations", "Matches", "Rows", "Seconds"), [figures])


@dataclass
class RunResult(_Ended):
    """How `Graph.run` went, with the rows after each step and each rule's matches, most first."""

    growth: tuple[int, ...] = field(repr=False)
    rule_matches: dict[str, int] = field(repr=False)
    report: RunReport = field(compare=False, repr=False)

    def _repr_html_(self) -> str:
        return (
            self._summary()
            + "".join(_html.text(run.advice) for run in self.report.runs if run.advice)
            + _html.table(("Rule", "Matches"), list(self.rule_matches.items())[:15])
            + _html.table(("Step", "Rows"), list(enumerate(self.growth, 1))[-15:])
        )


@dataclass
class CommandResults:
    """What some commands gave, in order. Each command that ran rules has a stop reason."""

    outputs: list[Output]
    warnings: list[str]
    stop_reasons: list[StopReason]
    report: RunReport = field(compare=False, repr=False)


class Row(NamedTuple):
    """A row of a table. Its call has classes for arguments."""

    call: Term
    value: Value
    is_subsumed: bool


@dataclass
class Best:
    """A term for each root, their cost, and whether the graph is known to hold nothing cheaper."""

    terms: tuple[Value, ...]
    cost: float
    is_optimal: bool

    @property
    def term(self) -> Value:
        """The first of `terms`."""
        return self.terms[0]


@dataclass
class Result(_Ended, Best):
    """What `Optimizer` found. `iterations`, `matches` and `rows` are of the input's own graph.

    `gains` has the work so far and the cost for each time that the best cost fell. With the rules'
    `explanations`, there is a chain from each input to its result, and then one for each equation
    without variables that the goal has reached.
    """

    input_cost: float = math.inf
    graphs: int = 1
    work: int = 0
    guides_reached: int = field(default=0, repr=False)
    gains: tuple[tuple[int, float], ...] = field(default=(), repr=False)
    explanations: tuple[Explanation, ...] = field(default=(), repr=False)

    def _repr_html_(self) -> str:
        best = _html.table(("Term", "Cost"), [("\n".join(map(repr, self.terms)), self.cost)])
        return best + self._summary()


@dataclass
class Step:
    """Replaces the subterm at `position`, which has a child's number for each level."""

    term: str
    position: list[int]
    reason: Literal["rule", "union", "reordering", "analysis"]
    rule: str
    place: Place | None
    is_reversed: bool
    facts: list[str]
    substitution: dict[str, str]

    def _row(self) -> tuple[str, ...]:
        is_backwards = self.is_reversed and self.reason == "rule"
        why = _why(self.reason, self.rule, self.place) + ", backwards" * is_backwards
        return "=", self.term, why, "\n".join(self.facts)


@dataclass(repr=False)
class Explanation:
    """A chain of equal terms, as the rule language writes them."""

    start: str
    steps: list[Step]
    _text: str

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return self._text.rstrip("\n")

    def _repr_html_(self) -> str:
        rows = chain([("", self.start, "", "")], map(Step._row, self.steps))
        return _html.long_table(("", "Term", "By", "Given"), rows, len(self.steps) + 1)


@dataclass
class ProofStep:
    """A claim that follows from earlier steps, whose positions are its `premises`.

    `name` is that of a rule, or the reason that `Graph.unite` was given. `assumptions` are what no
    premise can show, such as a callback's result: the step follows only if they hold.
    """

    reason: Literal[
        "rule",
        "command",
        "merge",
        "chain",
        "congruence",
        "reordering",
        "transport",
        "goal",
        "asserted",
    ]
    claim: Value
    name: str
    place: Place | None
    substitution: dict[str, Value]
    premises: list[int]
    assumptions: tuple[Value, ...]

    def _row(self, number: int) -> tuple[object, ...]:
        """Steps count from 1 here, as in the proof's text."""
        claim = "the goal" if self.reason == "goal" else repr(self.claim)
        premises = " ".join(str(premise + 1) for premise in self.premises)
        notes = [f"{name} = {value!r}" for name, value in self.substitution.items()]
        notes += (f"assuming {assumption!r}" for assumption in self.assumptions)
        return number, claim, _why(self.reason, self.name, self.place), premises, "\n".join(notes)


@dataclass(repr=False)
class Proof:
    """Why some facts hold. The last step is the goal, and `str` gives what `prove` prints."""

    steps: list[ProofStep]
    _text: str

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return self._text.rstrip("\n")

    def _repr_html_(self) -> str:
        rows = (step._row(number) for number, step in enumerate(self.steps, 1))
        return _html.long_table(("Step", "Claim", "By", "From", "With"), rows, len(self.steps))


def _why(reason: str, name: str, place: Place | None) -> str:
    """A notebook's cell has a long file name, so a place is shown only for want of a name."""
    if name or place is None:
        return f"{reason} {name}" if name else reason
    return f"{reason} at {place.file}:{place.line}"


def progress_fields(fields: tuple[int, int, int, Any]) -> tuple[int, int, int, Timings]:
    return (*fields[:3], Timings(*fields[3]))
