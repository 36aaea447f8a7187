"""Plots, drawn by the command line."""

from __future__ import annotations

import os
import shutil
import tempfile
import weakref
from pathlib import Path
from typing import Any

from .commands import as_file, call
from .program import InputError


class Figure:
    """Shows itself in a notebook. It keeps its own copy of the rows."""

    def __init__(self, rows: Any, options: dict[str, Any]) -> None:
        self._folder = Path(tempfile.mkdtemp(prefix="rafter-"))
        weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)
        if isinstance(rows, (str, os.PathLike)):
            self._session, self._options = Path(rows).resolve(), options
        else:
            self._session = self._folder / "rows.rafter"
            self._options = {**self._store(rows), **options}
        # Drawn now, so that a bad option is an error here and not when it is shown.
        self._png = self.save(self._folder / "figure.png").read_bytes()

    def _store(self, rows: Any) -> dict[str, Any]:
        """Returns the options with which the rows were made."""
        if "serving" in getattr(rows, "attrs", {}):
            words, options, count = rows.attrs["serving"]
            if len(rows) != count:
                raise InputError(
                    "plot needs all the rows that serving() returned. To plot fewer, call "
                    "serving() with fewer values."
                )
            call("serving", *words, **{**options, "session": self._session})
            return {}
        if not {"workload", "device"} <= set(getattr(rows, "columns", ())) or rows.empty:
            raise InputError(
                "plot takes a session's path, or some rows from predict, measure, show or import_ "
                "with all their columns."
            )
        analysis: dict[str, Any] = rows.attrs.get("analysis", {})
        with as_file(rows) as path:
            call("import", path, session=self._session, progress=False, **analysis)
        return analysis

    def save(self, path: str | os.PathLike[str], **options: Any) -> Path:
        """As .png, .svg or .pdf; .csv and .json give the plotted numbers."""
        call("export", self._session, output=path, progress=False, **{**self._options, **options})
        return Path(path)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        width = int(str(self._options.get("size", "900")).split("x")[0])
        return self._png, {"width": width}


def plot(rows: Any, view: str | None = None, **options: Any) -> Figure:
    """Plots a DataFrame of rows, or a session file. The options are those of `rafter export`.

    The view is the roofline, or for the rows of `serving` their own.
    """
    usual = "serving" if "serving" in getattr(rows, "attrs", {}) else "roofline"
    return Figure(rows, {"view": view or usual, **options})
