import os
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import Any

from egglog import bindings
from egglog.bindings import EGraph as StockEGraph

from .._errors import Error
from .._native import Engine, add_to_dag, arguments_of
from . import _contents, _py_objects
from ._commands import Commands, as_egglog_error
from ._extraction import ROUNDED_FROM, Extraction
from ._serializing import SerializedEGraph
from ._values import Value, result_value, term_of


@cache
def _blank_engine() -> Engine:
    engine = Engine.empty({"allow_files": True, "no_opaque_leaves": True})
    _py_objects.declare(engine)
    return engine


@contextmanager
def _egglog_errors(command: object = None) -> Iterator[None]:
    try:
        yield
    except Error as error:
        raise as_egglog_error(error, command) from None


class EGraph:
    """Stands for `egglog.bindings.EGraph`. Tracing keywords are taken, and roe adds no spans."""

    def __init__(
        self,
        *,
        fact_directory: str | Path | None = None,
        seminaive: bool = True,
        record: bool = False,
        num_threads: int = 1,
        no_decomp: bool = False,
    ) -> None:
        self.engine = _blank_engine().copy()
        self.extraction = Extraction(self.engine)
        facts = Path(fact_directory or "")
        self._commands = Commands(self.engine, self.extraction, seminaive, facts, num_threads)
        self._recorded: list[str] | None = [] if record else None
        self._no_decomp = no_decomp
        self._parser: Any = None

    def parse_program(self, text: str, /, filename: str | None = None) -> list[Any]:
        """The commands are egglog's own objects, so its parser makes them."""
        self._parser = self._parser or StockEGraph()
        return list(self._parser.parse_program(text, filename))

    def parse_and_run_program(
        self, text: str, /, filename: str | None = None, **_tracing: object
    ) -> list[Any]:
        return self.run_program(*self.parse_program(text, filename))

    def run_program(self, *commands: object, **_tracing: object) -> list[Any]:
        outputs = [output for command in commands for output in self._run(command)]
        if self._recorded is not None:
            self._recorded += (f"{command}\n" for command in commands)
        return outputs

    def _run(self, command: object) -> list[Any]:
        # An included file's rules get egglog's names, and each of its runs gets an output.
        if isinstance(command, bindings.Include) and Path(command.path).is_file():
            included = self.parse_program(Path(command.path).read_text("utf-8"), command.path)
            return [output for inner in included for output in self._run(inner)]
        with _egglog_errors(command):
            return self._commands.run(command)

    def commands(self) -> str | None:
        return None if self._recorded is None else "".join(self._recorded)

    def num_threads(self) -> int:
        return self._commands.threads or len(os.sched_getaffinity(0))

    def set_num_threads(self, num_threads: int) -> None:
        self._commands.threads = num_threads

    def no_decomp(self) -> bool:
        return self._no_decomp

    def set_no_decomp(self, no_decomp: bool) -> None:
        """It is only remembered: roe has one planner."""
        self._no_decomp = no_decomp

    @staticmethod
    def set_report_level(level: object) -> None:
        if not isinstance(level, bindings.TimeOnly):
            raise NotImplementedError("roe's reports have no plans of egglog's; use TimeOnly")

    def eval_expr(self, expr: object, **_tracing: object) -> tuple[str, Value]:
        with _egglog_errors():
            value = result_value(self.engine, self.engine.add([term_of(self.engine, expr)])[0])
        return value.sort, value

    def lookup_function(self, name: str, key: list[Value]) -> Value | None:
        with _egglog_errors():
            found = self.engine.find(self.engine.op(name)(*(value.raw for value in key)))
        return None if found is None else result_value(self.engine, found)

    def extract_value(self, value: Value, sort: str, **_tracing: object) -> tuple[Any, int, int]:
        with _egglog_errors():
            self.engine.sort(sort)
            (term,), cost, _ = self.engine.extract([value.raw], {})
        if cost >= ROUNDED_FROM:
            cost, term = self.extraction.best_exactly(term, as_dag=False)
        dag = bindings.TermDag()
        return dag, add_to_dag(dag, term), int(cost)

    def serialize(
        self,
        root_eclasses: list[object],
        *,
        max_functions: int | None = None,
        max_calls_per_function: int | None = None,
        include_temporary_functions: bool = False,
        **_tracing: object,
    ) -> SerializedEGraph:
        roots = [self.eval_expr(root)[1] for root in root_eclasses]
        return SerializedEGraph(self.engine, roots, max_functions, max_calls_per_function)

    def freeze(self) -> _contents.FrozenEGraph:
        return _contents.freeze(self.engine)

    @staticmethod
    def value_to_i64(v: Value) -> object:
        return v.raw

    value_to_f64 = value_to_string = value_to_bool = value_to_i64

    @staticmethod
    def value_to_bigint(v: Value) -> int:
        return int(v.raw.args[0])

    @staticmethod
    def value_to_rational(v: Value) -> Fraction:
        return Fraction(*v.raw.args)

    @staticmethod
    def value_to_bigrat(v: Value) -> Fraction:
        return Fraction(*(int(part.args[0]) for part in v.raw.args))

    @staticmethod
    def value_to_pyobject(v: Value) -> object:
        return _py_objects.load(v.raw)

    @staticmethod
    def value_to_vec(v: Value) -> list[Value]:
        return arguments_of(v.raw)

    value_to_multiset = value_to_vec

    @staticmethod
    def value_to_set(v: Value) -> set[Value]:
        return set(arguments_of(v.raw))

    @staticmethod
    def value_to_map(v: Value) -> dict[Value, Value]:
        items = arguments_of(v.raw)
        return dict(zip(items[::2], items[1::2], strict=True))

    @staticmethod
    def value_to_function(v: Value) -> tuple[str, list[Value]]:
        return v.raw.args[0], v.elements()
