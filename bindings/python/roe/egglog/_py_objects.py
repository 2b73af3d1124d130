"""egglog's sort PyObject. A value is `(PyObject "...")`, with a pickle in base 64."""

import base64
import linecache
from collections.abc import Callable
from typing import Any

import cloudpickle

from .._native import Engine, Op, Term


def load(value: Term) -> object:
    return unpickle(str(value.args[0]))


def unpickle(text: str) -> object:
    return cloudpickle.loads(base64.b64decode(text))


def _execute(code: str, globals_: dict[str, Any], locals_: dict[str, Any]) -> dict[str, Any]:
    # Tracebacks and `inspect` find the text under this name.
    name = f"<py-exec {hash(code):x}>"
    linecache.cache[name] = (len(code), None, code.splitlines(keepends=True), name)
    exec(compile(code, name, "exec"), globals_, locals_)
    return locals_


def _update(base: dict[Any, Any], *items: object) -> dict[Any, Any]:
    base.update(zip(items[::2], items[1::2], strict=False))
    return base


def _exactly(kind: type) -> Callable[[object], object]:
    def check(value: object) -> object:
        if not isinstance(value, kind):
            raise TypeError(f"expected a {kind.__name__}, not a {type(value).__name__}")
        return value

    return check


# The parameters, the result and the function. A `*` repeats the last parameter.
_PRIMITIVES: dict[str, tuple[str, str, Callable[..., Any]]] = {
    "py-eval": ("String PyObject PyObject", "PyObject", eval),
    "py-exec": ("String PyObject PyObject", "PyObject", _execute),
    "py-call": ("PyObject PyObject*", "PyObject", lambda function, *args: function(*args)),
    "py-call-extended": (
        "PyObject PyObject PyObject",
        "PyObject",
        lambda function, args, keywords: function(*args, **keywords),
    ),
    "py-dict": ("PyObject*", "PyObject", lambda *items: _update({}, *items)),
    "py-dict-update": ("PyObject PyObject*", "PyObject", _update),
    "py-to-string": ("PyObject", "String", _exactly(str)),
    "py-to-bool": ("PyObject", "bool", _exactly(bool)),
    "py-from-string": ("String", "PyObject", str),
    "py-from-int": ("i64", "PyObject", int),
}


def _on_pickles(name: str, function: Callable[..., Any], wrap: Op | None) -> Callable[..., Any]:
    def call(*arguments: object) -> object:
        try:
            result = function(*(load(x) if isinstance(x, Term) else x for x in arguments))
            return wrap(base64.b64encode(cloudpickle.dumps(result)).decode()) if wrap else result
        except Exception as error:
            error.add_note(f"While calling primitive '{name}'")
            raise

    return call


def declare(engine: Engine) -> None:
    sort = engine.add_text_sort("PyObject")
    wrap = engine.op("PyObject")
    engine.add_primitive("py-object", "", [engine.sort("String")], sort, False, False, wrap)
    for name, (parameters, result, function) in _PRIMITIVES.items():
        sorts = [engine.sort(parameter) for parameter in parameters.rstrip("*").split()]
        call = _on_pickles(name, function, wrap if result == "PyObject" else None)
        is_variadic = parameters.endswith("*")
        engine.add_primitive(name, "", sorts, engine.sort(result), False, is_variadic, call)
