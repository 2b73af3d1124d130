#!/usr/bin/env python3
"""Print a sentence's embedding, from a BERT-like model that `roe compile` has written to a folder.

docs/onnx.md has the commands. It needs numpy, tokenizers 1.0 or later, and roe on the PATH.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the folder that `roe compile` wrote")
    parser.add_argument("tokenizer", help="the model's tokenizer.json")
    parser.add_argument("sentence")
    args = parser.parse_args()

    program = json.loads((args.program / "program.json").read_text(encoding="utf-8"))
    length = program["inputs"][0]["shape"][1]
    tokenizer = Tokenizer.from_file(args.tokenizer)
    tokenizer.padding = tokenizer.truncation = None
    ids = np.array(tokenizer.compile().encode(args.sentence).ids)
    if len(ids) > length:
        sys.exit(f"the sentence has {len(ids)} tokens, and the program takes {length}")

    with tempfile.TemporaryDirectory() as folder:
        np.save(f"{folder}/input_ids.npy", [np.pad(ids, (0, length - len(ids)))])
        np.save(f"{folder}/attention_mask.npy", [np.arange(length) < len(ids)])
        np.save(f"{folder}/token_type_ids.npy", [[0] * length])
        command = ["roe", "exec", args.program, "--inputs", folder, "--outputs", folder]
        subprocess.run(command, check=True)
        states = np.load(f"{folder}/last_hidden_state.npy")[0]

    mean = states[: len(ids)].mean(axis=0)
    print(*(f"{value:.6f}" for value in mean / np.linalg.norm(mean)))


if __name__ == "__main__":
    main()
