"""Rows on their way out of Deltaic, and into it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from deltaic import _native

if TYPE_CHECKING:
    import arro3.core
    import pandas
    import polars
    import pyarrow


_SHOWN_ROWS = 20
_SHOWN_WIDTH = 60


class Result:
    """The rows of a scan or a query. They stream, so they can be read once."""

    def __init__(self, stream: _native.Stream) -> None:
        self._stream = stream

    def __arrow_c_stream__(self, requested_schema: object | None = None) -> object:
        return self._stream.export_stream()

    def __arrow_c_schema__(self) -> object:
        return self._stream.export_schema()

    @property
    def schema(self) -> arro3.core.Schema:
        import arro3.core

        return arro3.core.Schema.from_arrow(self)

    @property
    def closed(self) -> bool:
        return self._stream.is_consumed()

    def __iter__(self) -> Iterator[arro3.core.RecordBatch]:
        return self

    def __next__(self) -> arro3.core.RecordBatch:
        import arro3.core

        batch = self._stream.next()
        if batch is None:
            raise StopIteration
        return arro3.core.RecordBatchReader.from_arrow(Result(batch)).read_next_batch()

    def read_next_batch(self) -> arro3.core.RecordBatch:
        return next(self)

    def read_all(self) -> arro3.core.Table:
        import arro3.core

        self._stream.buffer()
        return arro3.core.Table.from_arrow(self)

    def to_pyarrow_table(self) -> pyarrow.Table:
        import pyarrow

        self._stream.buffer()
        return pyarrow.RecordBatchReader.from_stream(self).read_all()

    def to_pandas(self, **options: Any) -> pandas.DataFrame:
        """The options are those of pyarrow's `to_pandas`."""
        return self.to_pyarrow_table().to_pandas(**options)

    def to_polars(self) -> polars.DataFrame:
        import polars

        self._stream.buffer()
        return polars.DataFrame(self)

    def show(self, rows: int = _SHOWN_ROWS, max_width: int = _SHOWN_WIDTH) -> None:
        """Print the first rows as a table. They stay in the result."""
        print(self._stream.draw(rows, max_width), end="")

    def _repr_html_(self, title: str = "") -> str:
        import html

        if self.closed:
            return html.escape(repr(self))
        cells, has_more = self._stream.preview(_SHOWN_ROWS, _SHOWN_WIDTH)
        lines = [
            "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in row)
            for tag, row in zip(["th"] + ["td"] * len(cells), cells, strict=False)
        ]
        notes = [title, f"The first {_SHOWN_ROWS} rows" if has_more else ""]
        caption = html.escape(". ".join(filter(None, notes)))
        return f"<table><caption>{caption}</caption><tr>{'</tr><tr>'.join(lines)}</tr></table>"

    def __repr__(self) -> str:
        state = "read" if self.closed else "unread"
        return f"<deltaic.Result, {state}: {', '.join(self.schema.names)}>"


def _has_row_numbers(data: Any) -> bool:
    """What is left of a pandas frame's row numbers after a filter is not data."""
    is_pandas = type(data).__module__.partition(".")[0] == "pandas"
    return is_pandas and data.index.names == [None] and data.index.dtype.kind in "iu"


def input_stream(data: Any) -> _native.Stream:
    """Take anything that exports an Arrow stream or batch, or a sequence of batches."""
    if isinstance(data, Result):
        return data._stream
    if not hasattr(data, "__arrow_c_stream__"):
        import arro3.core

        parts = data if isinstance(data, Sequence) else [data]
        if not parts or not all(hasattr(part, "__arrow_c_array__") for part in parts):
            raise TypeError(f"A {type(data).__name__} is not a data frame or Arrow data")
        batches = [arro3.core.RecordBatch.from_arrow(part) for part in parts]
        data = arro3.core.Table.from_batches(batches)
    elif _has_row_numbers(data):
        data = data.reset_index(drop=True)
    return _native.Stream.from_capsule(data.__arrow_c_stream__())
