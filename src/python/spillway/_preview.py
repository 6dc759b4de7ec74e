"""A result's first rows, as text and as HTML."""

from __future__ import annotations

import html
import unicodedata
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pyarrow

WIDEST_CELL = 40


def _cell(value: object) -> str:
    text = "NULL" if value is None else str(value)
    shown = "".join(c if c.isprintable() else repr(c)[1:-1] for c in text[: WIDEST_CELL + 1])
    return shown if len(shown) <= WIDEST_CELL else shown[: WIDEST_CELL - 1] + "…"


def _width(text: str) -> int:
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


@dataclass(frozen=True)
class Preview:
    """Each column is its name, its type and then its values."""

    columns: list[list[str]]
    are_numbers: list[bool]
    note: str

    @staticmethod
    def of(rows: pyarrow.RecordBatch, note: str) -> Preview:
        from pyarrow import types

        columns = []
        for field, values in zip(rows.schema, rows.columns, strict=True):
            is_time = types.is_timestamp(field.type) or types.is_date(field.type) or types.is_time(field.type)
            shown = values.cast("string") if is_time else values  # Python's own lack nanoseconds and far years.
            columns.append([_cell(value) for value in (field.name, field.type, *shown.to_pylist())])
        kinds = (types.is_integer, types.is_floating, types.is_decimal)
        return Preview(columns, [any(kind(type) for kind in kinds) for type in rows.schema.types], note)

    def text(self) -> str:
        padded = []
        for column, is_number in zip(self.columns, self.are_numbers, strict=True):
            width = max(map(_width, column))
            cells = [" " * (width - _width(c)) + c if is_number else c + " " * (width - _width(c)) for c in column]
            padded.append([*cells[:2], "-" * width, *cells[2:]])
        return "\n".join([*("  ".join(row).rstrip() for row in zip(*padded, strict=True)), self.note])

    def html(self) -> str:
        rows = [
            "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for tag in ["th" if i < 2 else "td"] for cell in row)
            for i, row in enumerate(zip(*self.columns, strict=True))
        ]
        head, body = ("".join(f"<tr>{row}</tr>" for row in part) for part in (rows[:2], rows[2:]))
        return f"<table><thead>{head}</thead><tbody>{body}</tbody></table><p>{html.escape(self.note)}</p>"
