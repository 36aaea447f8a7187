"""`mslk`: the row-scaled fp8 product of MSLK, FBGEMM's successor, with its own Triton cast."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from ..case import Case
from ..errors import Unsupported
from ..formats import Quantized
from ..pipeline import Pipeline, Step
from .ao import library
from .eager import pipeline_of
from .gemms import Product, Weights


def build(case: Case) -> Pipeline:
    library("mslk.gemm")  # registers the operators
    quantize_rows = library("mslk.quantize.triton.fp8_quantize").quantize_fp8_row
    if case.device.type == "cpu":
        raise Unsupported("MSLK's kernels need a GPU")
    if case.recipe != "fp8-rowwise" or case.words["quantize"] == "static":
        raise Unsupported("the worker runs MSLK only for fp8-rowwise with dynamic scales")
    cast = Step("quantize", "quantize_fp8_row", lambda x, _: Quantized(*quantize_rows(x)))
    if case.op == "quantize":
        return Pipeline([cast], lambda: None)
    if not case.is_plain_gemm or case.out_dtype != torch.bfloat16:
        raise Unsupported(
            "the worker runs MSLK only for a GEMM without batch or groups, with out=bf16"
        )
    fast, fuses = bool(case.words["fast_accum"]), case.words["fusion"] == "fused"

    def run(x: Quantized, w: Weights) -> Any:
        bias: Tensor | None = w.bias if fuses else None
        return torch.ops.mslk.f8f8bf16_rowwise(
            x.codes, w.matrix, x.scales.flatten(), w.scales, bias=bias, use_fast_accum=fast
        )

    codes, scales = quantize_rows(case.weight)
    weights = Weights(codes, scales, None if case.bias is None else case.bias.bfloat16())
    product = Product([Step("gemm", "f8f8bf16_rowwise", run)], weights, fuses)
    return pipeline_of(case, product, [] if case.arrives_quantized else [cast])
