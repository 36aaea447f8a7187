"""Compares the layers that Rafter lists with those that transformers and torchvision build.

Usage: models.py RAFTER [--record] [CONFIG.json...]

--record writes what transformers builds from the tests' configs to tests/data/reference.
"""

import json
import math
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

import torch
import torchvision
import transformers
from torch.utils.flop_counter import FlopCounterMode

DATA = Path(__file__).parents[2] / "data"

# Each is built from the defaults of its config.
MODEL_TYPES = """
    llama mistral ministral ministral3 mistral3 olmo olmo2 granite phi3 mixtral gpt_oss llama4 gpt2
    qwen2 qwen2_moe qwen2_5_vl qwen3 qwen3_moe qwen3_vl qwen3_vl_moe qwen3_next qwen3_5 qwen3_5_moe
    deepseek_v2 deepseek_v3 deepseek_v32 deepseek_v4 gemma gemma2 gemma3 gemma4
    minimax minimax_m2 minimax_m3_vl nemotron_h nemotron_h_omni
    glm glm4 glm4_moe glm4_moe_lite glm_moe_dsa glm5_next glm4v glm4v_moe glm46v glm_image glm_ocr
    glmasr glmga
"""
CLASSES = """
    BertForMaskedLM RobertaForMaskedLM DistilBertForMaskedLM
    ViTModel ViTForImageClassification DeiTModel DeiTForImageClassificationWithTeacher
    ViTMSNModel ViTMSNForImageClassification IJepaModel IJepaForImageClassification
    BeitModel BeitForImageClassification Dinov2Model Dinov2ForImageClassification
    Dinov2WithRegistersModel DINOv3ViTModel
    T5Model T5ForConditionalGeneration T5EncoderModel T5ForSequenceClassification
    T5ForTokenClassification T5ForQuestionAnswering MT5ForConditionalGeneration
    UMT5ForConditionalGeneration UMT5EncoderModel
    WhisperModel WhisperForConditionalGeneration WhisperForCausalLM WhisperForAudioClassification
"""
# Checkpoints of these types come with their own code, and have the layers of another type.
TWINS = {
    "kimi_k2": "deepseek_v3",
    "deepseek_ref": "deepseek_v4",
    "minimax_m3": "minimax_m3_vl_text",
}
BLOCK_LISTS = {"layers", "layer", "block", "h"}
BATCH, TOKENS, ENCODER_TOKENS = 2, 7, 11


class Matrix(NamedTuple):
    """A convolution's k counts its input channels and its kernel."""

    name: str
    n: int
    k: int
    bias: bool


def listed_rows(rafter: str, path: Path, *words: str) -> list[dict[str, Any]]:
    command = [
        rafter,
        "predict",
        "--from",
        str(path),
        *words,
        "--device=h100-sxm",
        "--format=json",
    ]
    finished = subprocess.run(command, capture_output=True, text=True, check=False)
    if finished.returncode != 0:
        print(finished.stderr.strip())
        return []
    rows: list[dict[str, Any]] = json.loads(finished.stdout)
    return rows


def listed_matrices(rafter: str, path: Path) -> Counter[Matrix]:
    matrices: Counter[Matrix] = Counter()
    for row in listed_rows(rafter, path, "tokens=1"):
        words = row["words"]
        matrix = Matrix(row["name"].partition(" ")[0], row["n"], row["k"], bool(words["bias"]))
        matrices[matrix] += row["count"] * words["groups"] * words["batch"]
    return matrices


def config_of(path: Path) -> Any:
    fields = json.loads(path.read_text())
    for part in (fields, fields.get("text_config", {})):
        part.pop("quantization_config", None)
        if part.get("model_type") in TWINS:
            part["model_type"] = TWINS[part["model_type"]]
            part.pop("architectures", None)
    return transformers.AutoConfig.for_model(**fields)


def text_model(config: Any) -> Any:
    text = getattr(config, "text_config", config)
    if config.architectures and text is config:
        return getattr(transformers, config.architectures[0])(config)
    if type(text) in transformers.MODEL_FOR_CAUSAL_LM_MAPPING:
        return transformers.AutoModelForCausalLM.from_config(text)
    if config.model_type == "glm_image":
        model = transformers.GlmImageForConditionalGeneration(config)
    else:
        model = transformers.AutoModelForImageTextToText.from_config(config)
    return torch.nn.ModuleDict({"model": model.model.language_model, "lm_head": model.lm_head})


def is_multiplied(module: torch.nn.Module, name: str, tensor: torch.Tensor) -> bool:
    # The short convolutions of linear attention and Mamba are depthwise, and Rafter leaves them out.
    if isinstance(module, torch.nn.Embedding) or getattr(module, "groups", 1) > 1:
        return False
    looked_up = ("bias", "_token", "_tokens", "_embeddings", "_ape", "_table")
    return tensor.dim() >= 2 and not name.endswith(looked_up)


def matrices_of(module: torch.nn.Module, tensor: torch.Tensor) -> tuple[int, int, int]:
    """Returns n, k and the number of matrices."""
    if isinstance(module, (torch.nn.Conv1d, torch.nn.Conv2d)):
        return tensor.shape[0], math.prod(tensor.shape[1:]), 1
    n, k = tensor.shape[-2:]
    kind = type(module).__name__
    if kind in ("Conv1D", "Llama4TextExperts", "GptOssExperts"):
        n, k = k, n
    slices = module.n_groups if kind.endswith("GroupedLinear") else 1
    return n // slices, k, slices * math.prod(tensor.shape[:-2])


def built_matrices(model: torch.nn.Module) -> Counter[Matrix]:
    """Each name is the whole path of a module or a bare parameter, without its block's number."""
    matrices: Counter[Matrix] = Counter()
    for path, module in model.named_modules():
        parts = [part for part in path.split(".") if not part.isdigit() and part not in BLOCK_LISTS]
        for name, tensor in module.named_parameters(recurse=False):
            if is_multiplied(module, name, tensor):
                n, k, count = matrices_of(module, tensor)
                bias = getattr(module, "bias" if name == "weight" else f"{name}_bias", None)
                whole = ".".join(parts if name == "weight" else [*parts, name])
                matrices[Matrix(whole, n, k, bias is not None)] += count
    return matrices


def with_short_names(built: Counter[Matrix], listed: Counter[Matrix]) -> Counter[Matrix]:
    """Rafter names a layer by the end of its path."""
    shortened: Counter[Matrix] = Counter()
    for matrix, count in built.items():
        endings = [own.name for own in listed if f".{matrix.name}".endswith(f".{own.name}")]
        shortened[matrix._replace(name=max(endings, key=len, default=matrix.name))] += count
    return shortened


def run_of(model: Any) -> tuple[str, dict[str, Any]] | None:
    """Returns Rafter's words and the same run's inputs, for a model with an image or two lengths."""
    config, kind = model.config, type(model).__name__
    words = f"batch={BATCH} tokens={TOKENS} context={TOKENS}"
    tokens = torch.ones(BATCH, TOKENS, dtype=torch.long)
    if hasattr(config, "patch_size"):
        size = config.image_size
        sides = (size, size) if isinstance(size, int) else size
        return words, {"pixel_values": torch.zeros(BATCH, config.num_channels, *sides)}
    # The one reads its tokens' values, and the other takes a second model's output.
    if kind.endswith(("SequenceClassification", "CausalLM")):
        return None
    if config.model_type == "whisper":
        audio = torch.zeros(BATCH, config.num_mel_bins, 2 * config.max_source_positions)
        decoder = {} if kind.endswith("Classification") else {"decoder_input_ids": tokens}
        return words, {"input_features": audio, **decoder}
    if not config.model_type.endswith("t5"):
        return None
    if kind.endswith(("EncoderModel", "TokenClassification")):
        return words, {"input_ids": tokens}
    source = torch.ones(BATCH, ENCODER_TOKENS, dtype=torch.long)
    inputs = {"input_ids": source, "decoder_input_ids": tokens}
    return f"{words} encoder_tokens={ENCODER_TOKENS}", inputs


def counted_run(config: Any) -> dict[str, Any]:
    if not hasattr(config, "patch_size") and not hasattr(config, "d_model"):
        return {}
    config._attn_implementation = "eager"
    model = text_model(config).eval()
    run = run_of(model)
    if not run:
        return {}
    with torch.no_grad(), FlopCounterMode(display=False) as counter:
        model(**run[1])
    return {"words": run[0], "flops": counter.get_total_flops()}


def check_config(rafter: str, path: Path, records: dict[str, Any]) -> bool:
    listed = listed_matrices(rafter, path)
    with torch.device("meta"):
        built = with_short_names(built_matrices(text_model(config_of(path))), listed)
    run = counted_run(config_of(path))
    records[path.stem] = {**run, "matrices": [[*matrix, count] for matrix, count in built.items()]}
    faults = [] if listed == built else [f"extra {listed - built}, missing {built - listed}"]
    if run:
        flops = sum(row["flops"] * row["count"] for row in listed_rows(rafter, path, run["words"]))
        faults += [] if flops == run["flops"] else [f"{flops:,.0f} FLOPs, not {run['flops']:,}"]
    weights = sum(matrix.n * matrix.k * count for matrix, count in built.items())
    verdict = "; ".join(faults) or ("same, and so are the FLOPs" if run else "same")
    print(f"{path.stem:44} {weights:>18,} weights  {verdict}", flush=True)
    return not faults


def default_config(name: str, folder: Path) -> Path:
    if name.islower():
        fields = transformers.AutoConfig.for_model(name).to_dict()
    else:
        fields = getattr(transformers, name).config_class().to_dict() | {"architectures": [name]}
    # Two classes have defaults that they cannot be built from.
    fields |= {
        "deepseek_v2": {"num_experts_per_tok": 6},
        "ministral": {"head_dim": 128},
    }.get(name, {})
    path = folder / f"{name}.json"
    path.write_text(json.dumps(fields, default=str))
    return path


def check_export(rafter: str, name: str, folder: Path) -> bool:
    model = torchvision.models.get_model(name).eval()
    path = folder / f"{name}.onnx"
    images = torch.zeros(2, 3, 224, 224)
    axes = {"images": {0: "batch"}}
    torch.onnx.export(
        model, (images,), path, input_names=["images"], dynamic_axes=axes, dynamo=False
    )
    listed = sum(row["flops"] for row in listed_rows(rafter, path, "batch=1"))
    with FlopCounterMode(display=False) as counter:
        model(images[:1])
    counted: int = counter.get_total_flops()
    verdict = "same" if listed == counted else f"but Rafter lists {listed:,.0f}"
    print(f"{path.name:44} {counted:>18,} FLOPs    {verdict}", flush=True)
    return bool(listed == counted)


def main() -> int:
    rafter = sys.argv[1]
    given = [Path(argument) for argument in sys.argv[2:] if argument != "--record"]
    records: dict[str, Any] = {}
    fixtures = sorted((DATA / "import/config").glob("*.json"))
    agreed = [check_config(rafter, path, records) for path in fixtures]
    if "--record" in sys.argv:
        lines = [f"{json.dumps(name)}: {json.dumps(record)}" for name, record in records.items()]
        (DATA / "reference/model_layers.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        defaults = [default_config(name, folder) for name in (MODEL_TYPES + CLASSES).split()]
        agreed += [check_config(rafter, path, {}) for path in [*given, *defaults]]
        exports = ["resnet50", "mobilenet_v3_small", "shufflenet_v2_x0_5", "swin_t"]
        agreed += [check_export(rafter, name, folder) for name in exports]
    print(f"{sum(agreed)} of {len(agreed)} agree.")
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
