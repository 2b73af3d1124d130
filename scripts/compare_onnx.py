#!/usr/bin/env python3
"""Time an ONNX model on one thread: in roe, in roe without rewriting, and in ONNX Runtime.

ONNX Runtime always computes the whole outputs. The three take turns, and each ratio is the median
of the rounds'. Other flags go to `roe compile`. It needs the packages numpy and onnxruntime.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
import timeit
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime


def output_of(*words: object) -> str:
    return subprocess.check_output([str(word) for word in words], text=True)


def write_inputs(program: Path, folder: Path) -> dict[str, Any]:
    """Normal floats, and ones for ids and masks."""
    inputs = {}
    for port in json.loads((program / "program.json").read_text())["inputs"]:
        kind = {"i64": np.int64, "i32": np.int32, "bool": bool}.get(port.get("type"))
        normal = np.random.default_rng(0).standard_normal(port["shape"], np.float32)
        inputs[port["name"]] = normal if kind is None else np.ones(port["shape"], kind)
        np.save(folder / f"{port['name']}.npy", inputs[port["name"]])
    return inputs


def compare(roe: str, model: str, flags: list[str], rounds: int, folder: Path) -> None:
    command = [roe, "compile", model, "--target", "cpu", "--estimate-registers", *flags, "-o"]
    output_of(*command, folder / "plain", "--skip-rewriting")
    start = time.perf_counter()
    fused, best = output_of(*command, folder / "best").splitlines()[1].split()[-2:]
    print(f"compiled in {time.perf_counter() - start:.2f} s")
    print(f"rewriting leaves {int(best) / int(fused):.3f} of the operations")

    inputs = write_inputs(folder / "best", folder)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    peer = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])

    def roe_ms(program: str) -> float:
        where = ["--inputs", folder, "--outputs", folder / "out", "--device", "cpu", "-j", 1]
        return float(output_of(roe, "exec", folder / program, *where, "--repeat", 5).split()[0])

    def peer_ms() -> float:
        return 1e3 * statistics.median(timeit.repeat(lambda: peer.run(None, inputs), number=1))

    times = [(roe_ms("plain"), roe_ms("best"), peer_ms()) for _ in range(rounds)]
    print(f"{statistics.median(row[1] for row in times):.1f} ms a wave")
    for column, name in (
        (0, "without rewriting"),
        (2, f"of ONNX Runtime {onnxruntime.__version__}"),
    ):
        print(f"{statistics.median(row[1] / row[column] for row in times):.2f} of the time {name}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("roe")
    parser.add_argument("model")
    parser.add_argument("--rounds", type=int, default=5)
    args, flags = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as folder:
        compare(args.roe, args.model, flags, args.rounds, Path(folder))


if __name__ == "__main__":
    main()
