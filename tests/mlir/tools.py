"""Runs mlir-opt with the plug-in, and runs programs."""

import os
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PLUGIN = Path(os.environ.get("ROE_MLIR_PLUGIN", ROOT / "build/lib/libroe_mlir.so"))
CLEAN_UP = "canonicalize,cse"
LOWERING = (
    "func.func(arith-expand),convert-scf-to-cf,expand-strided-metadata,lower-affine,"
    "finalize-memref-to-llvm,convert-arith-to-llvm,convert-func-to-llvm,reconcile-unrealized-casts"
)
RUNTIME = "/usr/lib/llvm-19/lib/libmlir_c_runner_utils.so"


def attempt(
    text: str, passes: str, *flags: str, cwd: Path | None = None
) -> subprocess.CompletedProcess[str]:
    words = [f"--load-pass-plugin={PLUGIN}", f"--pass-pipeline=builtin.module({passes})", *flags]
    return subprocess.run(
        ["mlir-opt-19", *words], input=text, capture_output=True, errors="replace", cwd=cwd
    )


def opt(text: str, passes: str, *flags: str, cwd: Path | None = None) -> str:
    done = attempt(text, passes, *flags, cwd=cwd)
    if done.returncode != 0:
        raise RuntimeError(f"mlir-opt ended with {done.returncode}:\n{done.stderr[:4000]}")
    return done.stdout


def op_names(text: str) -> list[str]:
    return re.findall(r'"(\w+\.[\w.]+)"\(', opt(text, "", "--mlir-print-op-generic"))


def run(text: str, level: int = 0) -> str:
    """What the program's `main` prints."""
    words = [f"-O{level}", "--entry-point-result=void", f"--shared-libs={RUNTIME}"]
    lowered = opt(text, LOWERING)
    return subprocess.check_output(["mlir-cpu-runner-19", *words], input=lowered, text=True)
