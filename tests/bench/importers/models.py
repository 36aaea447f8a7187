"""Compares the layers that Rafter lists with those that transformers and torchvision build.

Usage: models.py RAFTER [CONFIG.json...]
"""

import json
import math
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import torch
import torchvision
import transformers
from torch.utils.flop_counter import FlopCounterMode

# Each is built from the defaults of its class.
MODEL_TYPES = """
    llama mistral ministral ministral3 mistral3 olmo olmo2 granite phi3 mixtral gpt_oss llama4 gpt2
    qwen2 qwen2_moe qwen2_5_vl qwen3 qwen3_moe qwen3_vl qwen3_vl_moe qwen3_next qwen3_5 qwen3_5_moe
    deepseek_v2 deepseek_v3 deepseek_v32 gemma gemma2 gemma3 gemma4 bert roberta distilbert
"""
ENCODERS = {"bert", "roberta", "distilbert"}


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


def listed_matrices(rafter: str, path: Path) -> Counter[tuple[int, ...]]:
    matrices: Counter[tuple[int, ...]] = Counter()
    for row in listed_rows(rafter, path, "tokens=1"):
        groups = int(row["workload"].partition("groups=")[2].partition(" ")[0] or 1)
        matrices[tuple(sorted((row["n"], row["k"])))] += row["count"] * groups
    return matrices


def text_model(config: Any) -> Any:
    if config.architectures and config.get_text_config() is config:
        return getattr(transformers, config.architectures[0])(config)
    text = config.get_text_config()
    if type(text) in transformers.MODEL_FOR_CAUSAL_LM_MAPPING:
        return transformers.AutoModelForCausalLM.from_config(text)
    whole = transformers.AutoModelForImageTextToText.from_config(config)
    return torch.nn.ModuleList([whole.model.language_model, whole.lm_head])


def built_matrices(path: Path) -> Counter[tuple[int, ...]]:
    fields = json.loads(path.read_text())
    fields.pop("quantization_config", None)
    with torch.device("meta"):
        model = text_model(transformers.AutoConfig.for_model(**fields))
    matrices: Counter[tuple[int, ...]] = Counter()
    for module in model.modules():
        if isinstance(module, (torch.nn.Embedding, torch.nn.Conv1d)):
            continue
        for name, tensor in module.named_parameters(recurse=False):
            if tensor.dim() >= 2 and not name.endswith("bias"):
                matrices[tuple(sorted(tensor.shape[-2:]))] += math.prod(tensor.shape[:-2])
    return matrices


def check_config(rafter: str, path: Path) -> bool:
    listed, built = listed_matrices(rafter, path), built_matrices(path)
    weights = sum(math.prod(shape) * count for shape, count in built.items())
    verdict = "same" if listed == built else f"extra {listed - built}, missing {built - listed}"
    print(f"{path.stem:24} {weights:>18,} weights  {verdict}", flush=True)
    return listed == built


def default_config(model_type: str, folder: Path) -> Path:
    fields = transformers.AutoConfig.for_model(model_type).to_dict()
    if model_type in ENCODERS:
        base = transformers.MODEL_FOR_MASKED_LM_MAPPING[transformers.CONFIG_MAPPING[model_type]]
        fields["architectures"] = [base.__name__]
    # Two classes have defaults that they cannot be built from.
    fields |= {
        "deepseek_v2": {"num_experts_per_tok": 6},
        "ministral": {"head_dim": 128},
    }.get(model_type, {})
    path = folder / f"{model_type}.json"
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
    print(f"{path.name:24} {counted:>18,} FLOPs    {verdict}", flush=True)
    return bool(listed == counted)


def main() -> int:
    rafter = sys.argv[1]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        fixtures = sorted((Path(__file__).parents[2] / "data/import/config").glob("*.json"))
        defaults = [default_config(model_type, folder) for model_type in MODEL_TYPES.split()]
        agreed = [
            check_config(rafter, path) for path in [*map(Path, sys.argv[2:]), *fixtures, *defaults]
        ]
        exports = ["resnet50", "mobilenet_v3_small", "shufflenet_v2_x0_5", "swin_t"]
        agreed += [check_export(rafter, name, folder) for name in exports]
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
