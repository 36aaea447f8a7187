"""Writes the fixtures in tests/data/import/onnx. Their weights are external, and absent.

The files whose names have a hyphen hold their weights, and were made once to show a fault.
"""

from pathlib import Path

import onnx
from onnx import TensorProto as Type
from onnx.helper import make_graph, make_model, make_opsetid, make_tensor
from onnx.helper import make_node as node
from onnx.helper import make_tensor_value_info as tensor


def weight(name: str, dims: list[int], element: int = Type.FLOAT) -> Type:
    stored = Type(name=name, dims=dims, data_type=element, data_location=Type.EXTERNAL)
    stored.external_data.add(key="location", value="absent.bin")
    return stored


def integers(name: str, values: list[int]) -> Type:
    return make_tensor(name, Type.INT64, [len(values)], values)


def save(
    name: str,
    nodes: list[onnx.NodeProto],
    inputs: onnx.ValueInfoProto | list[onnx.ValueInfoProto],
    constants: list[Type],
    opset: int = 20,
) -> None:
    graph = make_graph(nodes, name, inputs if isinstance(inputs, list) else [inputs], [], constants)
    model = make_model(graph, opset_imports=[make_opsetid("", opset)], ir_version=9)
    (Path(__file__).parents[1] / "data/import/onnx" / f"{name}.onnx").write_bytes(
        model.SerializeToString()
    )


save(
    "cnn",
    [
        node(
            "Conv",
            ["x", "w1", "b1"],
            ["a"],
            "stem",
            strides=[2, 2],
            auto_pad="SAME_UPPER",
        ),
        node("Gelu", ["a"], ["b"]),
        node("MaxPool", ["b"], ["c"], kernel_shape=[2, 2], strides=[2, 2]),
        node("ConvTranspose", ["c", "w2"], ["d"], "up", strides=[2, 2], group=2),
        node("ReduceMean", ["d", "axes"], ["e"], keepdims=0),
        node("Gemm", ["e", "w3", "b3"], ["f"], "head", transB=1),
        node("Secret", ["f"], ["g"], domain="custom"),
        node("MatMul", ["g", "w3"], ["h"], "lost"),
    ],
    tensor("x", Type.FLOAT, ["N", 3, 32, 32]),
    [
        weight("w1", [8, 3, 3, 3]),
        weight("b1", [8]),
        weight("w2", [8, 3, 2, 2]),
        integers("axes", [2, 3]),
        weight("w3", [10, 6]),
        weight("b3", [10]),
    ],
)
save(
    "attention",
    [
        node("MatMul", ["x", "w"], ["q"], "query"),
        node("Shape", ["q"], ["shape"]),
        node("Slice", ["shape", "zero", "two"], ["leading"]),
        node("Concat", ["leading", "heads"], ["split"], axis=0),
        node("Reshape", ["q", "split"], ["r"]),
        node("Transpose", ["r"], ["s"], perm=[0, 2, 1, 3]),
        node("Transpose", ["r"], ["t"], perm=[0, 2, 3, 1]),
        node("MatMul", ["s", "t"], ["u"], "scores"),
    ],
    tensor("x", Type.FLOAT16, ["batch", 10, 32]),
    [
        weight("w", [32, 64], Type.FLOAT16),
        integers("zero", [0]),
        integers("two", [2]),
        integers("heads", [4, -1]),
    ],
)
save(
    "quantized",
    [
        node("QuantizeLinear", ["x", "s", "z"], ["a"]),
        node("QLinearConv", ["a", "s", "z", "w1", "s", "z", "s", "z"], ["b"], "conv"),
        node("Flatten", ["b"], ["c"]),
        node("MatMulInteger", ["c", "w2"], ["d"], "integer"),
        node("DequantizeLinear", ["c", "s", "z"], ["e"]),
        node("DequantizeLinear", ["w2", "s", "z"], ["f"]),
        node("MatMul", ["e", "f"], ["g"], "qdq"),
    ],
    tensor("x", Type.FLOAT, [1, 4, 4, 4]),
    [
        weight("s", []),
        weight("z", [], Type.INT8),
        weight("w1", [8, 4, 3, 3], Type.INT8),
        weight("w2", [32, 5], Type.INT8),
    ],
)
save(
    "packed",
    [
        node("MatMulNBits", ["x", "w", "s"], [name], name, None, "com.microsoft", K=256, N=8, **how)
        for name, how in {
            "level0": {"bits": 4, "block_size": 32},
            "level4": {"bits": 4, "block_size": 64, "accuracy_level": 4},
            "wide": {"bits": 4, "block_size": 256},
            "bytes": {"bits": 8, "block_size": 32},
        }.items()
    ],
    tensor("x", Type.FLOAT, [3, 256]),
    [weight("w", [8, 8, 16], Type.UINT8), weight("s", [64])],
)
save(
    "symbols",
    [
        node("MatMul", ["image", "w"], ["a"], "image_proj"),
        node("MatMul", ["text", "w"], ["b"], "text_proj"),
        node("MatMul", ["past", "w"], ["c"], "past_proj"),
        node("MatMul", ["mask", "w"], ["d"], "sum_proj"),
        node("MatMul", ["audio", "w"], ["e"], "audio_proj"),
    ],
    [
        tensor("image", Type.FLOAT, ["image_batch_size", 16]),
        tensor("text", Type.FLOAT, ["text_batch_size", "sequence_length", 16]),
        tensor("past", Type.FLOAT, [1, "past_sequence_length", 16]),
        tensor("mask", Type.FLOAT, [1, "past_sequence_length + sequence_length", 16]),
        tensor("audio", Type.FLOAT, [1, "Frames / 2", 16]),
    ],
    [weight("w", [16, 16])],
)
save(
    "tied",
    [
        node("MatMul", ["x", "w"], ["a"], "up"),
        node("Transpose", ["w"], ["t"]),
        node("Identity", ["t"], ["copy"]),
        node("MatMul", ["a", "copy"], ["b"], "down"),
        node("Expand", ["v", "wide"], ["repeated"]),
        node("MatMul", ["b", "repeated"], ["c"], "broadcast"),
        node("DequantizeLinear", ["u", "s"], ["left"]),
        node("MatMul", ["left", "c"], ["d"], "mixer"),
    ],
    tensor("x", Type.FLOAT, [3, 10, 16]),
    [
        weight("w", [16, 48]),
        weight("v", [16, 8]),
        integers("wide", [3, 16, 8]),
        weight("u", [6, 10], Type.INT8),
        weight("s", []),
    ],
)


def branch(name: str, source: str) -> onnx.GraphProto:
    product = node("MatMul", [source, "w"], [f"{name}_out"], name)
    return make_graph([product], name, [], [tensor(f"{name}_out", Type.FLOAT, None)])


save(
    "merged",
    [
        node(
            "If",
            ["use_cache_branch"],
            ["y"],
            then_branch=branch("later", "last"),
            else_branch=branch("first", "all"),
        ),
        node("MatMul", ["y", "v"], ["z"], "head"),
    ],
    [
        tensor("all", Type.FLOAT, [9, 16]),
        tensor("last", Type.FLOAT, [1, 16]),
        tensor("use_cache_branch", Type.BOOL, [1]),
    ],
    [weight("w", [16, 32]), weight("v", [32, 8])],
)


def dequantized(name: str, source: str, block: int) -> onnx.NodeProto:
    return node("DequantizeLinear", [source, f"s{block}"], [name], axis=1, block_size=block)


def product(name: str, left: str, right: str) -> onnx.NodeProto:
    return node("Gemm", [left, right], [name], name, transB=1)


save(
    "narrow",
    [
        node("TRT_FP4DynamicQuantize", ["x", "s"], ["x4", "xs"], domain="trt", block_size=16),
        node("DequantizeLinear", ["xs", "s"], ["wide_xs"]),
        node("DequantizeLinear", ["x4", "wide_xs"], ["x4d"], axis=-1, block_size=16),
        node("Cast", ["x4d"], ["x4c"], to=Type.FLOAT16),
        dequantized("w4_16", "w4", 16),
        product("tensorrt", "x4c", "w4_16"),
        node("QuantizeLinear", ["x", "s32"], ["mx"], block_size=32, output_dtype=Type.FLOAT4E2M1),
        dequantized("mxd", "mx", 32),
        dequantized("w4_32", "w4", 32),
        product("fp4_by_32", "mxd", "w4_32"),
        product("fp4_weights", "x", "w4_16"),
        node("DequantizeLinear", ["w4", "s"], ["w4_whole"]),
        product("fp4_one_scale", "x", "w4_whole"),
        node("Cast", ["w8"], ["w8c"], to=Type.FLOAT16),
        node("Mul", ["s", "w8c"], ["w8m"]),
        product("by_hand", "x", "w8m"),
        dequantized("i4d", "i4", 32),
        node("Reshape", ["i4d", "square"], ["i4r"]),
        node("CastLike", ["i4r", "x"], ["i4c"]),
        product("int4_by_32", "x", "i4c"),
        node("Cast", ["f8"], ["f8c"], to=Type.FLOAT16),
        product("fp8_weights", "x", "f8c"),
        node("QuantizeLinear", ["x", "s"], ["x8"], output_dtype=Type.INT8),
        node("DequantizeLinear", ["x8", "s"], ["x8d"]),
        node("Cast", ["x8d"], ["x8c"], to=Type.FLOAT16),
        product("both_cast", "x8c", "w8m"),
    ],
    tensor("x", Type.FLOAT16, [64, 64]),
    [
        weight("s", [], Type.FLOAT16),
        weight("s16", [64, 4], Type.FLOAT16),
        weight("s32", [64, 2], Type.FLOAT16),
        weight("w4", [64, 64], Type.FLOAT4E2M1),
        weight("i4", [64, 64], Type.INT4),
        weight("w8", [64, 64], Type.INT8),
        weight("f8", [64, 64], Type.FLOAT8E4M3FN),
        integers("square", [64, 64]),
    ],
    opset=23,
)
