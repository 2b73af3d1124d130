"""egglog's commands as roe's `Syntax`, in which names and strings are data.

Each of egglog's objects is rewritten one level at a time, as a sequence of parts. A part is a name
(a `str`), a word of the language (a `_Word`), a parenthesized list of parts (a `list`), several
parts in a row (a `tuple`), or another of egglog's objects.
"""

from dataclasses import dataclass
from typing import Any

from egglog import bindings as egg

from .._native import Syntax
from ._values import literal_value


class _Word(str):
    """Never the name of a user's sort, function, ruleset or variable."""


@dataclass
class _Extension:
    """A form such as `run-schedule`, which egglog keeps as if it were a call of a function."""

    name: str
    args: list[Any]


_KEYWORDS = (
    *(":until", ":match-limit", ":ban-length", ":node-limit", ":eager-apply"),
    *(":extractor", ":variants", ":cost", ":unextractable", ":file", ":mode"),
)
_HOLD_SCHEDULES = ("run-schedule", "seq", "saturate", "repeat", "let-scheduler")
_LEFT = "@left side"
LARGEST_INTEGER = 2**63 - 1  # egglog's counts and costs are unsigned, and go further.


def syntax_of(command: object, seminaive: bool) -> Syntax:
    """Nothing here recurses, so terms may have any depth."""
    syntax = Syntax()
    pending: list[Any] = [command]  # None closes a list.
    while pending:
        part = pending.pop()
        kind = type(part)
        if part is None:
            syntax.close()
        elif kind is egg.Call and (name := part.name) != "unstable-fresh!":
            syntax.open()
            pending += (None, *reversed(part.args), name)
        elif kind is str:
            syntax.name(part)
        elif kind is egg.Var:
            syntax.name(part.name)
        elif kind is egg.Lit:
            syntax.literal(literal_value(part.value))
        elif kind is int:
            syntax.literal(min(part, LARGEST_INTEGER))
        elif kind is egg.String:
            syntax.literal(part.value)
        elif kind is _Word:
            syntax.word(part)
        elif kind is list:
            syntax.open()
            pending += (None, *reversed(part))
        elif kind is tuple:
            pending += reversed(part)
        else:
            pending.append(_inner(part) or _declaration(part) or _command(part, seminaive))
    return syntax


def _newer(node: object, field: str) -> Any:  # noqa: ANN401
    """A field that version 13 of egglog does not have."""
    return getattr(node, field, None)


def _form(word: str, *parts: object) -> list[object]:
    return [_Word(word), *parts]


def _option(keyword: str, value: object) -> tuple[object, ...]:
    """Nothing if the value is not set, and the keyword alone if it is True."""
    if value is None or value is False or value == "":
        return ()
    return (_Word(keyword),) if value is True else (_Word(keyword), value)


def _file(path: str | None) -> tuple[object, ...]:
    return _option(":file", path and egg.String(path))


def _extension_part(owner: str, part: Any) -> object:  # noqa: ANN401
    if isinstance(part, egg.Call) and (owner in _HOLD_SCHEDULES or part.name == "="):
        return _Extension(part.name, part.args)
    if not isinstance(part, egg.Var):
        return part
    # A TermDag shares subterms already, and the default ruleset has an empty name.
    if part.name in (":dag", ""):
        return ()
    return _Word(part.name) if part.name in _KEYWORDS else part


def _inner(node: object) -> object:
    """A fact, an action or a schedule; or None."""
    match node:
        case egg.Fact() | egg.Expr_():
            return node.expr
        case egg.ActionCommand():
            return node.action
        case egg.Eq():
            return _form("=", node.left, node.right)
        case egg.Let():
            return _form("let", node.lhs, node.rhs)
        case egg.Set():
            return _form("set", [node.lhs, *node.args], node.rhs)
        case egg.Change():
            word = "delete" if isinstance(node.change, egg.Delete) else "subsume"
            return _form(word, [node.sym, *node.args])
        case egg.Union():
            return _form("union", node.lhs, node.rhs)
        case egg.Panic():
            return _form("panic", egg.String(node.msg))
        case egg.Run():
            until = node.config.until
            return _form("run", node.config.ruleset or (), _option(":until", until and (*until,)))
        case egg.Repeat():
            return _form("repeat", node.length, node.schedule)
        case egg.Saturate():
            return _form("saturate", node.schedule)
        case egg.Sequence():
            return _form("seq", *node.schedules)
        case egg.UserDefined() | egg.Call() | _Extension():
            return _form(node.name, *(_extension_part(node.name, part) for part in node.args))
    return None


def _declaration(node: object) -> object:
    """A declaration of a sort, a table or a ruleset; or None."""
    match node:
        case egg.Sort():
            container = node.presort_and_args
            body = _form(container[0], *container[1]) if container else ()
            table, *_ = _newer(node, "uf") or [None]
            return _form("sort", node.name, body, _option(":internal-uf", table))
        case egg.Variant():
            flag = _option(":unextractable", node.unextractable)
            return [node.name, *node.types, _option(":cost", node.cost), flag]
        case egg.Datatype():
            return _form("datatype", node.name, *node.variants)
        case egg.Datatypes():
            members = [
                _form("sort", name, _form(body.name, *body.args))
                if isinstance(body, egg.NewSort)
                else [name, *body.variants]
                for _, name, body in node.datatypes
            ]
            return _form("datatype*", *members)
        case egg.Constructor():
            return _table("constructor", node, _option(":cost", node.cost))
        case egg.FunctionCommand():
            merge = _option(":merge", node.merge) or _Word(":no-merge")
            view = _option(":internal-term-constructor", _newer(node, "term_constructor"))
            return _table("function", node, merge, view)
        case egg.Relation():
            return _form("relation", node.name, node.inputs)
        case egg.AddRuleset():
            return _form("ruleset", node.name)
        case egg.UnstableCombinedRuleset():
            return _form("unstable-combined-ruleset", node.name, *node.rulesets)
    return None


def _table(word: str, table: egg.Constructor | egg.FunctionCommand, *options: object) -> object:
    hidden = _option(":internal-hidden", _newer(table, "hidden") or _newer(table, "let_binding"))
    flags = (hidden, _option(":unextractable", _newer(table, "unextractable")))
    return _form(word, table.name, table.schema.input, table.schema.output, options, flags)


def _command(node: object, seminaive: bool) -> object:
    match node:
        case egg.RuleCommand():
            return _rule(node, seminaive)
        case egg.RewriteCommand() | egg.BiRewriteCommand():
            return _rewrite(node, seminaive)
        case egg.RunSchedule():
            return _form("run-schedule", node.schedule)
        case egg.Check():
            return _form("check", *node.facts)
        case egg.Extract():
            return _form("extract", node.expr, node.variants)
        case egg.PrintSize():
            return _form("print-size", node.name or ())
        case egg.PrintFunction():
            is_csv = isinstance(node.mode, egg.CSVPrintFunctionMode)
            options = (_file(node.filename), _option(":mode", is_csv and _Word("csv")))
            length = () if node.length is None else node.length
            return _form("print-function", node.name, length, options)
        case egg.PrintOverallStatistics():
            return _form("print-stats", _file(node.file))
        case egg.Input():
            return _form("input", node.name, egg.String(node.file))
        case egg.Output():
            return _form("output", egg.String(node.file), *node.exprs)
        case egg.Include():
            return _form("include", egg.String(node.path))
        case egg.Push() | egg.Pop():
            return _form("push" if isinstance(node, egg.Push) else "pop", node.length)
        case egg.Fail():
            return _form("fail", node.command)
        case egg.Prove() | egg.ProveExists():
            raise NotImplementedError("roe gives egglog's Python no proofs")
    raise TypeError(f"expected one of egglog's commands, not {type(node).__name__}")


def _label(name: str, ruleset: str) -> tuple[object, ...]:
    return _Word(":name"), egg.String(name), _option(":ruleset", ruleset)


def _default_name(command: object) -> str:
    """What egglog's reports call a rule that has no name."""
    return str(command).replace('"', "'")


def _rule(command: egg.RuleCommand, seminaive: bool) -> object:
    rule = command.rule
    mode = type(_newer(rule, "eval_mode")).__name__
    is_naive = mode == "Naive" or not seminaive
    # Version 13 has no modes, and lets every rule's actions read functions.
    is_unsafe = mode in ("UnsafeSeminaive", "NoneType") and not is_naive
    options = (
        _label(rule.name or _default_name(command), rule.ruleset),
        _option(":naive", is_naive),
        _option(":unsafe-seminaive", is_unsafe),
        _option(":internal-include-subsumed", _newer(rule, "include_subsumed")),
    )
    return _form("rule", rule.body, rule.head, options)


def _rewrite(command: egg.RewriteCommand | egg.BiRewriteCommand, seminaive: bool) -> object:
    rewrite, ruleset = command.rewrite, command.name
    left, right, conditions = rewrite.lhs, rewrite.rhs, rewrite.conditions
    name = rewrite.name or _default_name(command)
    is_one_way = isinstance(command, egg.RewriteCommand)
    subsumes = is_one_way and command.subsume
    if seminaive:
        options = (_option(":when", conditions or None), _option(":subsume", subsumes))
        word = "rewrite" if is_one_way else "birewrite"
        return _form(word, left, right, options, _label(name, ruleset))

    # Only a `rule` can be naive, which also lets its actions read functions.
    def naive_rule(source: object, target: object, arrow: str) -> object:
        facts = [_form("=", _LEFT, source), *conditions]
        actions = [_form("union", _LEFT, target), _form("subsume", source) if subsumes else ()]
        return _form("rule", facts, actions, _label(name + arrow, ruleset), _Word(":naive"))

    if is_one_way:
        return naive_rule(left, right, "")
    return naive_rule(left, right, "=>"), naive_rule(right, left, "<=")
