#!/usr/bin/env python3
"""Export the models that docs/onnx.md measures, from Hugging Face, with PyTorch's exporter.

It needs the packages torch, transformers, timm, onnx and onnxscript.
"""

import argparse
from pathlib import Path

import timm
import torch
import transformers


def logits_only(model: torch.nn.Module) -> torch.nn.Module:
    wrapper = torch.nn.Module()
    wrapper.model = model
    wrapper.forward = lambda given: wrapper.model(given).logits
    return wrapper


def load(name: str) -> tuple[torch.nn.Module, torch.Tensor]:
    """The model, and an input for it."""
    image = torch.zeros(1, 3, 224, 224)
    if name == "resnet18":
        return timm.create_model("resnet18.a1_in1k", pretrained=True), image
    if name == "vit":
        vit = transformers.AutoModelForImageClassification
        return logits_only(vit.from_pretrained("google/vit-base-patch16-224")), image
    gpt = transformers.AutoModelForCausalLM.from_pretrained(
        "distilbert/distilgpt2", use_cache=False
    )
    return logits_only(gpt), torch.zeros(1, 64, dtype=torch.int64)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="gets NAME.onnx, and its data beside it")
    parser.add_argument("names", nargs="+", choices=["distilgpt2", "resnet18", "vit"])
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    for name in args.names:
        model, example = load(name)
        path = args.folder / f"{name}.onnx"
        torch.onnx.export(
            model.eval(), (example,), path, input_names=["input"], output_names=["logits"]
        )


if __name__ == "__main__":
    main()
