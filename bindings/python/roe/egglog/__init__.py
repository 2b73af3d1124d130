"""Puts roe's engine under the package egglog, version 14 or 13.2.

Call `install()` before the first `EGraph()`, or run `python -m roe.egglog SCRIPT.py`.
"""

from importlib import import_module, metadata

from .._errors import Error

__all__ = ["install"]

_REPLACED = {
    "._engine": ["EGraph"],
    "._values": ["Value"],
    "._commands": [
        "MultiExtractOutput",
        "PrintFunctionOutput",
        "UserDefinedCommandOutput",
        "UserDefinedOutput",
    ],
    "._cost_models": ["CostModel", "DagCostModel", "Extractor", "extract_best_with_dag_cost_model"],
    "._serializing": ["SerializedEGraph"],
}


def install() -> None:
    """From now on, each new e-graph of egglog's runs on roe. Raises `Error` for another version."""
    try:
        version = metadata.version("egglog")
    except metadata.PackageNotFoundError:
        raise Error("egglog is not installed: pip install 'egglog==14.*'") from None
    if not version.startswith(("14.", "13.2.")):
        raise Error(f"roe works under versions 14 and 13.2 of egglog, and this is egglog {version}")
    bindings = import_module("egglog.bindings")
    modules = {name: import_module(name, __name__) for name in _REPLACED}
    for module, names in _REPLACED.items():
        for name in names:
            setattr(bindings, name, getattr(modules[module], name))
