"""egglog's commands as text. Their `str` serves, but for what it leaves out."""

from pathlib import Path
from typing import Any, TypeAlias

from egglog import bindings

_Rewrite: TypeAlias = bindings.RewriteCommand | bindings.BiRewriteCommand


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _with(command: object, options: str) -> str:
    return f"{str(command).rstrip()[:-1]} {options})"


def _variant(variant: bindings.Variant) -> str:
    cost = "" if variant.cost is None else f":cost {variant.cost}"
    flag = ":unextractable" if variant.unextractable else ""
    return f"({variant.name} {' '.join(variant.types)} {cost} {flag})"


def _datatype(entry: tuple[object, str, Any]) -> str:
    _, name, body = entry
    if isinstance(body, bindings.NewSort):
        return f"(sort {name} ({body.name} {' '.join(map(str, body.args))}))"
    return f"({name} {' '.join(map(_variant, body.variants))})"


def _naive_rule(command: _Rewrite, left: object, right: object, name: str) -> str:
    """A rewrite cannot say that it is naive."""
    conditions = " ".join(map(str, command.rewrite.conditions))
    subsume = f"(subsume {left})" if getattr(command, "subsume", False) else ""
    ruleset = f":ruleset {command.name}" if command.name else ""
    return (
        f"(rule ((= @left {left}) {conditions}) ((union @left {right}) {subsume}) "
        f"{ruleset} :name {_quoted(name)} :naive)"
    )


def _rewrite(command: _Rewrite, seminaive: bool) -> str:
    rewrite = command.rewrite
    name = rewrite.name or str(command).replace('"', "'")
    if seminaive:
        return _with(command, f":name {_quoted(name)}")
    if isinstance(command, bindings.RewriteCommand):
        return _naive_rule(command, rewrite.lhs, rewrite.rhs, name)
    forward = _naive_rule(command, rewrite.lhs, rewrite.rhs, name + "=>")
    return forward + _naive_rule(command, rewrite.rhs, rewrite.lhs, name + "<=")


def _rule(command: bindings.RuleCommand, seminaive: bool) -> str:
    rule, text = command.rule, str(command)
    if not rule.name:
        text = _with(text, ":name " + _quoted(text.replace('"', "'")))
    is_plain = isinstance(rule.eval_mode, bindings.Seminaive)
    return _with(text, ":naive") if is_plain and not seminaive else text


def text_of(command: object, seminaive: bool, fact_directory: Path) -> str:
    fails = 0
    while isinstance(command, bindings.Fail):
        command, fails = command.command, fails + 1
    match command:
        case bindings.RewriteCommand() | bindings.BiRewriteCommand():
            text = _rewrite(command, seminaive)
        case bindings.RuleCommand():
            text = _rule(command, seminaive)
        case bindings.Datatype():
            text = f"(datatype {command.name} {' '.join(map(_variant, command.variants))})"
        case bindings.Datatypes():
            text = f"(datatype* {' '.join(map(_datatype, command.datatypes))})"
        case bindings.Input():
            text = f"(input {command.name} {_quoted(str(fact_directory / command.file))})"
        case bindings.Output():
            values = " ".join(map(str, command.exprs))
            text = f"(output {_quoted(str(fact_directory / command.file))} {values})"
        case _:
            text = str(command)
    return "(fail " * fails + text + ")" * fails
