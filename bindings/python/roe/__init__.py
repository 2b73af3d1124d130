"""roe, an equality-saturation optimizer.

`Optimizer` finds the cheapest equal term in one call, and `Graph` is an e-graph to drive by hand.
Both start from `Rules`. `roe.tensor` compiles tensor programs, and `roe.egglog` puts roe's engine
under the package egglog.
"""

from . import printed
from ._compare import Comparison, Trial, compare
from ._errors import Error, Place
from ._graph import Graph
from ._native import Op, Sort, Stop, Term, var
from ._native import version as __version__
from ._optimizer import Optimizer
from ._options import Backlog, BackOff, Budget, Options
from ._patterns import Match, Value, any_of, eq, remove, set_value, subsume, unite
from ._reports import Iteration, RuleInfo, Run, RunReport, TableInfo, Tally, WhyNot
from ._results import (
    Best,
    CommandResults,
    Explanation,
    Progress,
    Proof,
    ProofStep,
    Result,
    Row,
    RunResult,
    Step,
    Timings,
)
from ._rules import Rules

__all__ = [
    "BackOff",
    "Backlog",
    "Best",
    "Budget",
    "CommandResults",
    "Comparison",
    "Error",
    "Explanation",
    "Graph",
    "Iteration",
    "Match",
    "Op",
    "Optimizer",
    "Options",
    "Place",
    "Progress",
    "Proof",
    "ProofStep",
    "Result",
    "Row",
    "RuleInfo",
    "Rules",
    "Run",
    "RunReport",
    "RunResult",
    "Sort",
    "Step",
    "Stop",
    "TableInfo",
    "Tally",
    "Term",
    "Timings",
    "Trial",
    "Value",
    "WhyNot",
    "__version__",
    "any_of",
    "compare",
    "eq",
    "printed",
    "remove",
    "set_value",
    "subsume",
    "unite",
    "var",
]
