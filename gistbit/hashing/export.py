"""Turn a teacher's network into ONNX with 8-bit weights."""

import logging
import tempfile
import warnings
from pathlib import Path

import torch
from torch import nn

from gistbit import settings


def to_onnx(network: nn.Module) -> bytes:
    """`network` takes rows of token ids."""
    from onnxruntime.quantization import quantize_dynamic

    with tempfile.TemporaryDirectory(dir=settings.private_folder("tmp")) as folder, warnings.catch_warnings():
        whole, rounded = Path(folder, "whole.onnx"), Path(folder, "rounded.onnx")
        warnings.simplefilter("ignore")  # of tracing, whose result the caller checks
        # The tracing exporter takes two seconds, and needs no further package.
        torch.onnx.export(
            network,
            (torch.ones(2, 7, dtype=torch.long),),
            whole,
            input_names=["ids"],
            dynamic_axes={"ids": {0: "texts", 1: "tokens"}},
            dynamo=False,
        )
        # The quantizer gives advice through the root logger, and would set that up for the whole program.
        logging.root.addHandler(silence := logging.NullHandler())
        try:
            # The full range of 8 bits overflows on AVX2.
            quantize_dynamic(whole, rounded, per_channel=True, reduce_range=True)
        finally:
            logging.root.removeHandler(silence)
        return rounded.read_bytes()
