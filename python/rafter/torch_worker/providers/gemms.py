"""PyTorch's matrix products, one function for each family of recipes."""

from __future__ import annotations

from collections.abc import Callable
from itertools import accumulate
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from ..case import Case
from ..errors import Unsupported
from ..formats import Quantized, tiled_scales
from ..pipeline import Step


class Weights(NamedTuple):
    matrix: Tensor
    scales: Any = None
    bias: Any = None


class Product(NamedTuple):
    steps: list[Step]
    weights: Weights
    adds_bias: bool = False
    arrange: Callable[[Quantized], Quantized] | None = None  # for the quantized input


def require_multiples(kernel: str, **extents: tuple[int, int]) -> None:
    for name, (extent, multiple) in extents.items():
        if extent % multiple:
            raise Unsupported(f"{kernel} needs {name} to be a multiple of {multiple}")


def matrix_product(case: Case, weight: Tensor, rows: int) -> Product:
    element = case.weight_format.element
    if case.out_dtype != case.dtype and not case.activation_format.is_quantized:
        raise Unsupported(f"in {case.recipe}, PyTorch writes the type that it reads")
    if not case.weight_format.is_quantized:
        return _grouped(case, weight) if case.group_rows else _floats(case, weight)
    if case.group_rows and case.recipe == "fp8-rowwise":
        return _grouped_fp8(case, weight)
    if weight.dim() > 2:
        raise Unsupported(f"PyTorch has no batched or grouped product in {case.recipe}")
    if case.activation_format.element == element:
        return _int8(case, weight, rows) if element == "int8" else _scaled(case, weight, rows)
    if not case.activation_format.is_quantized and element in ("int8", "int4"):
        return _packed_int8(case, weight) if element == "int8" else _packed_int4(case, weight)
    raise Unsupported(f"PyTorch has no product in {case.recipe}")


def _on_cpu(case: Case) -> bool:
    return bool(case.device.type == "cpu")


def _wide_type(case: Case) -> torch.dtype:
    """What the product writes: the output's type, or float32 where that is requantized."""
    return torch.float32 if case.output_scale else case.out_dtype


def _bias(case: Case) -> Tensor | None:
    return None if case.bias is None else case.bias.to(_wide_type(case))


def _group_ends(case: Case) -> Tensor:
    return torch.tensor(list(accumulate(case.group_rows)), dtype=torch.int32, device=case.device)


def _floats(case: Case, weight: Tensor) -> Product:
    weights = Weights(weight, bias=case.bias)
    if weight.dim() == 3:
        return Product([Step("gemm", "bmm", lambda x, w: torch.bmm(x, w.matrix.mT))], weights)
    fuses = case.words["fusion"] == "fused"

    def run(x: Tensor, w: Weights) -> Tensor:
        return functional.linear(x, w.matrix, w.bias if fuses else None)

    return Product([Step("gemm", "linear", run)], weights, fuses)


def _grouped(case: Case, weight: Tensor) -> Product:
    if case.dtype == torch.float64:
        raise Unsupported("_grouped_mm has no fp64")
    per_16_bytes = 16 // weight.element_size()
    require_multiples(
        "_grouped_mm", n=(weight.shape[1], per_16_bytes), k=(weight.shape[2], per_16_bytes)
    )
    ends = _group_ends(case)
    step = Step("gemm", "_grouped_mm", lambda x, w: torch._grouped_mm(x, w.matrix.mT, ends))
    return Product([step], Weights(weight, bias=case.bias))


def _grouped_fp8(case: Case, weight: Tensor) -> Product:
    if _on_cpu(case) or case.out_dtype != torch.bfloat16:
        raise Unsupported("_scaled_grouped_mm needs a GPU and out=bf16")
    require_multiples("_scaled_grouped_mm", n=(weight.shape[1], 16), k=(weight.shape[2], 16))
    codes, scales, _ = case.weight_format.quantize(weight)
    ends, fast = _group_ends(case), bool(case.words["fast_accum"])

    def run(x: Quantized, w: Weights) -> Tensor:
        return torch._scaled_grouped_mm(
            x.codes,
            w.matrix.mT,
            x.scales.squeeze(-1),
            w.scales,
            ends,
            out_dtype=torch.bfloat16,
            use_fast_accum=fast,
        )

    weights = Weights(codes, scales.squeeze(-1), _bias(case))
    return Product([Step("gemm", "_scaled_grouped_mm", run)], weights)


def _int8(case: Case, weight: Tensor, rows: int) -> Product:
    if not _on_cpu(case):
        if rows <= 16:
            raise Unsupported("on a GPU, _int_mm needs m above 16")
        require_multiples("_int_mm", n=(weight.shape[0], 8), k=(weight.shape[1], 8))
    codes, scales, _ = case.weight_format.quantize(weight)
    weights, wide = Weights(codes, scales.t(), _bias(case)), _wide_type(case)
    if wide == torch.int32:
        step = Step("gemm", "_int_mm", lambda x, w: torch._int_mm(x.codes, w.matrix.t()))
        return Product([step], weights)
    steps = [
        Step("gemm", "_int_mm", lambda x, w: (torch._int_mm(x.codes, w.matrix.t()), x.scales)),
        Step("dequantize", "mul", lambda sums, w: (sums[0] * sums[1] * w.scales).to(wide)),
    ]
    return Product(steps, weights)


def _scaled(case: Case, weight: Tensor, rows: int) -> Product:
    cast, wide = case.weight_format, _wide_type(case)
    is_blocked = cast.granularity == "block"
    if is_blocked and _on_cpu(case):
        raise Unsupported("on a processor, _scaled_mm has no block scales")
    if not _on_cpu(case):
        require_multiples(
            "_scaled_mm",
            n=(weight.shape[0], max(16, cast.block_rows)),
            k=(weight.shape[1], max(32, cast.block_columns) if is_blocked else 16),
        )
    if cast.block_rows > 1:
        require_multiples("_scaled_mm with square blocks", m=(rows, 4))
    codes, scales, tensor_scale = cast.quantize(weight)
    is_tiled, is_by_row = scales.element_size() == 1, cast.granularity == "row"
    is_fp4, fast = cast.element == "e2m1", bool(case.words["fast_accum"])
    # cuBLASLt adds only a 16-bit bias, and would add it before nvfp4's tensor scales.
    fuses = case.words["fusion"] == "fused" and wide.itemsize == 2 and not is_blocked

    def arrange(x: Quantized) -> Quantized:
        laid_out = tiled_scales(x.scales) if is_tiled else x.scales.t().contiguous().t()
        return Quantized(x.codes, laid_out, x.tensor_scale)

    def run(x: Quantized, w: Weights) -> Any:
        left, right = x.codes, w.matrix
        if is_fp4:
            left, right = left.view(torch.float4_e2m1fn_x2), right.view(torch.float4_e2m1fn_x2)
        bias = w.bias if fuses else None
        # A convolution's input has one scale, which _scaled_mm does not mix with a weight's rows.
        x_scales = x.scales.expand(len(left), 1).contiguous() if is_by_row else x.scales
        y = torch._scaled_mm(
            left, right.t(), x_scales, w.scales, bias, out_dtype=wide, use_fast_accum=fast
        )
        return y if tensor_scale is None else (y, x.tensor_scale)

    steps = [Step("gemm", "_scaled_mm", run)]
    if tensor_scale is not None:
        steps.append(
            Step("dequantize", "mul", lambda y, _: y[0] * (y[1] * tensor_scale).reshape(()))
        )
    weights = Weights(codes, tiled_scales(scales) if is_tiled else scales.t(), _bias(case))
    return Product(steps, weights, fuses, arrange if is_blocked else None)


def _packed_int8(case: Case, weight: Tensor) -> Product:
    kernel = "_weight_int8pack_mm"
    require_multiples(kernel, k=(weight.shape[1], 32))  # it reads whole vectors, unchecked
    codes, scales, _ = case.weight_format.quantize(weight)
    step = Step("gemm", kernel, lambda x, w: torch._weight_int8pack_mm(x, w.matrix, w.scales))
    return Product([step], Weights(codes, scales.flatten().to(case.dtype), case.bias))


def _packed_int4(case: Case, weight: Tensor) -> Product:
    group = case.weight_format.block_columns
    kernel = "_weight_int4pack_mm" + ("_for_cpu" if _on_cpu(case) else "")
    require_multiples(
        kernel, n=(weight.shape[0], 16), k=(weight.shape[1], group if _on_cpu(case) else 128)
    )
    codes, scales, _ = case.weight_format.quantize(weight)
    nibbles = codes.int() + 8
    if _on_cpu(case):
        packed = torch._convert_weight_to_int4pack_for_cpu(nibbles, 1)
    elif case.dtype == torch.bfloat16:
        pairs = (nibbles[:, 0::2] << 4 | nibbles[:, 1::2]).to(torch.uint8)
        packed = torch._convert_weight_to_int4pack(pairs, 8)
    else:
        raise Unsupported(f"{kernel} needs in=bf16")
    scales = scales.t().to(case.dtype)
    scales_and_offsets = torch.stack((scales, torch.zeros_like(scales)), -1).contiguous()
    multiply = getattr(torch, kernel)
    step = Step("gemm", kernel, lambda x, w: multiply(x, w.matrix, group, w.scales))
    return Product([step], Weights(packed, scales_and_offsets, case.bias))
