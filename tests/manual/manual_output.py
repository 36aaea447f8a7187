"""Compares the output that a page shows with what a command printed."""

import re
from difflib import SequenceMatcher

GAP = "..."


def matches(shown: list[str], printed: list[str]) -> bool:
    """Whether the lines are equal, where a line of `...` stands for any number of lines."""
    pattern = "".join(r"(?:.*\n)*?" if line == GAP else re.escape(line) + "\n" for line in shown)
    return re.fullmatch(pattern, "".join(line + "\n" for line in printed)) is not None


def first_column(lines: list[str]) -> list[str]:
    """The first cell of each table row. It names a case, so it is the same on every machine."""
    cells = [line.strip().split("  ")[0] for line in lines if "  " in line.strip()]
    return [cell for cell in cells if "…" not in cell]


def renewed(shown: list[str], printed: list[str]) -> list[str]:
    """The printed lines, with gaps in about the places where the page has them now."""
    if GAP not in shown:
        return printed

    def most_like(line: str, start: int, expected: int) -> int:
        def likeness(index: int) -> tuple[float, int]:
            return SequenceMatcher(None, line, printed[index]).ratio(), -abs(index - expected)

        return max(range(start, len(printed)), key=likeness)

    pieces: list[list[str]] = [[]]
    for line in shown:
        if line == GAP:
            pieces.append([])
        else:
            pieces[-1].append(line)
    lines: list[str] = []
    end = 0
    for index, piece in enumerate(pieces):
        if index > 0 and lines[-1:] != [GAP]:
            lines.append(GAP)
        if not piece or end == len(printed):
            continue
        start = 0 if index == 0 else most_like(piece[0], end, end)
        is_last = index == len(pieces) - 1
        end = len(printed) if is_last else most_like(piece[-1], start, start + len(piece) - 1) + 1
        lines += printed[start:end]
    return lines
