"""The user's own kernels, which the PyTorch worker measures as providers."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from .program import InputError

Prepare = Callable[[Any], Callable[[Any], Any]]
_Prepare = TypeVar("_Prepare", bound=Prepare)

OPERATIONS = ("gemm", "conv", "quantize", "observer", "attention")
_TAKEN_NAMES = "torch torch-compile torchao mslk onednn rafter cublas cublaslt cudnn imported"


class Kernel(NamedTuple):
    name: str
    op: str
    recipes: frozenset[str] | None  # None for all
    prepare: Prepare

    def replaces(self, earlier: Kernel) -> bool:
        if (self.name.lower(), self.op) != (earlier.name.lower(), earlier.op):
            return False
        return not self.recipes or not earlier.recipes or bool(self.recipes & earlier.recipes)


registered: list[Kernel] = []


def kernel(
    name: str, op: str = "gemm", recipes: str | Iterable[str] | None = None
) -> Callable[[_Prepare], _Prepare]:
    """Makes `provider=NAME` measure what the decorated function returns.

    That function gets a case, with `.weight`, `.bias` and `.words`, and is not timed. It returns
    the call to time, from the input to the output. One name may serve several operations and
    recipes; a later kernel replaces an earlier one that shares any of its recipes.
    """
    if not isinstance(name, str) or not re.fullmatch(r"[^\W\d][\w+-]*", name):
        raise InputError(
            f"A kernel's name is a letter and then letters, digits, '-', '+' or '_', as in "
            f'@rafter.kernel("mine"), not {name!r}.'
        )
    if name.lower() in _TAKEN_NAMES.split():
        raise InputError(f"'{name}' is one of Rafter's own providers. Choose another name.")
    if op not in OPERATIONS:
        raise InputError(f"A kernel's op is one of {', '.join(OPERATIONS)}, not {op!r}.")
    listed = recipes.split(",") if isinstance(recipes, str) else recipes
    names = None if listed is None else frozenset(recipe.strip().lower() for recipe in listed)
    if names is not None and (not names or op == "observer"):
        raise InputError(
            f"Leave `recipes` out of '{name}': the list cannot be empty, and an observer has none."
        )

    def register(prepare: _Prepare) -> _Prepare:
        new = Kernel(name, op, names, prepare)
        registered[:] = [*(old for old in registered if not new.replaces(old)), new]
        return prepare

    return register


@contextmanager
def saved_kernels() -> Iterator[Path | None]:
    """A temporary file for --kernels with every kernel of this process, or None without any."""
    if not registered:
        yield None
        return
    from .kernel_pickling import source_that_registers

    with tempfile.TemporaryDirectory(prefix="rafter-") as folder:
        path = Path(folder) / "saved_kernels.py"
        path.write_text(source_that_registers(registered), encoding="utf-8")
        yield path
