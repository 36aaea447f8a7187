"""A PyTorch model's layers, with samples of their real weights and activations."""

from __future__ import annotations

import gzip
import json
import os
import tempfile
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .commands import call, sqnr
from .frames import frame_of
from .program import InputError

if TYPE_CHECKING:
    from pandas import DataFrame
    from torch import nn

_FORMAT_VERSION = 1
_METADATA_KEY = "rafter_capture"
_LENGTH_BYTES = 8  # before a safetensors file's header


class Capture:
    """Give it to `predict`, `measure` or `advise` in place of words. It keeps no model alive."""

    def __init__(self, contents: bytes) -> None:
        self._contents = contents
        length = int.from_bytes(contents[:_LENGTH_BYTES], "little")
        header = json.loads(contents[_LENGTH_BYTES : _LENGTH_BYTES + length])
        self._description: dict[str, Any] = json.loads(header["__metadata__"][_METADATA_KEY])

    @property
    def layers(self) -> DataFrame:
        """A row for each layer and shape, in the order in which they first ran."""
        return frame_of(
            [
                {
                    "name": layer["name"],
                    "op": layer["words"].split()[0],
                    "workload": layer["words"],
                    "weights": layer["weight_count"],
                    "sampled": "sample" in layer,
                }
                for layer in self._description["layers"]
            ]
        )

    def sqnr(self, recipes: str | Iterable[str] | None = None, **words: Any) -> DataFrame:
        """Each layer's `sqnr_db` in each recipe; by default in every quantized one."""
        return sqnr(self, recipe=recipes, **words).astype({"sqnr_db": float})

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Replaces the file whole or not at all. `--from` and the window read it."""
        target = Path(path)
        with tempfile.TemporaryDirectory(prefix=".rafter-", dir=target.parent) as folder:
            draft = Path(folder) / "capture"
            draft.write_bytes(self._contents)
            draft.replace(target)
        return target

    @contextmanager
    def as_file(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(prefix="rafter-") as folder:
            path = Path(folder) / "model.capture"
            path.write_bytes(self._contents)
            yield path

    def __len__(self) -> int:
        return len(self._description["layers"])

    def __repr__(self) -> str:
        return f"<Capture of {self._description.get('model')}: {len(self)} layers>"

    def _repr_html_(self) -> str:
        return str(self.layers._repr_html_())


def capture(model: nn.Module, /, *inputs: Any, **keyword_inputs: Any) -> Capture:
    """Runs `model(*inputs, **keyword_inputs)` once in eval mode, on real or meta tensors."""
    import safetensors.torch
    from torch import nn

    from .recorder import record

    if not isinstance(model, nn.Module):
        raise InputError(f"capture needs a torch.nn.Module first, not a {type(model).__name__}.")
    description, tensors = record(model, inputs, keyword_inputs)
    if not description["layers"]:
        raise InputError(
            " ".join(
                [f"{description['model']} ran no linear layer or convolution on these inputs."]
                + description["notes"]
            )
        )
    for note in description["notes"]:
        warnings.warn(note, stacklevel=2)
    metadata = {_METADATA_KEY: json.dumps({"version": _FORMAT_VERSION, **description})}
    tensors = {name: values.contiguous() for name, values in tensors.items()}
    return Capture(safetensors.torch.save(tensors, metadata))


def load(path: str | os.PathLike[str]) -> Capture:
    """Reads what `Capture.save` wrote. It needs no PyTorch."""
    call("sqnr", from_=path, recipe="fp32", progress=False)  # Rafter's reader checks all of it
    contents = Path(path).read_bytes()
    try:
        return Capture(gzip.decompress(contents) if contents[:3] == b"\x1f\x8b\x08" else contents)
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is not a capture. Pass it as from_= instead.") from error
