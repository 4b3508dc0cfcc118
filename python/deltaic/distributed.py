"""For engines that spread work over processes. Tasks, jobs and receipts are text to pass on."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from deltaic import _native
from deltaic._options import commit_options, settings, write_options
from deltaic.properties import CommitProperties
from deltaic.result import Result, input_stream
from deltaic.schema import Schema
from deltaic.table import DeltaTable

TASK_BYTES = 64 << 20


def plan_scan(
    table: DeltaTable,
    columns: list[str] | None = None,
    where: str = "",
    task_bytes: int = TASK_BYTES,
) -> list[str]:
    """Tasks that together give the rows for which `where`, in Spark's dialect, holds."""
    return _native.plan_scan(
        table._table, columns, _native.Condition(where, _native.Dialect.SPARK), task_bytes
    )


def plan_appended(
    table: DeltaTable, after: int, skip_changes: bool = False, task_bytes: int = TASK_BYTES
) -> list[str]:
    """Tasks for the rows appended after a version, up to the handle's."""
    return _native.plan_appended(table._table, after, skip_changes, task_bytes)


@dataclass(frozen=True)
class Worker:
    """The settings of a process that takes part. It pickles."""

    storage_options: Mapping[str, str] = field(default_factory=dict, repr=False)
    threads: int | None = None
    memory_limit: str | None = None

    def _settings(self) -> _native.Settings:
        return settings(self.storage_options, self.threads or None, self.memory_limit or None)

    def read(self, task: str) -> Result:
        return Result(_native.read_task(task, self._settings()))

    def plan_write(self, location: str | os.PathLike[str], schema: Any, **options: Any) -> str:
        """A job. The options are those of `write_deltalake`, apart from `predicate`."""
        columns = Schema._coerce(schema).to_json()
        return _native.plan_write(
            os.fspath(location),
            columns,
            write_options(_native.Dialect.SPARK, **options),
            self._settings(),
        )

    def write(self, job: str, data: Any) -> str:
        """Write files and give a receipt. It can be repeated, since only committed receipts count."""
        return _native.write_task(job, input_stream(data), self._settings())

    def commit(
        self, job: str, receipts: Sequence[str], properties: CommitProperties | None = None
    ) -> int:
        """Make one commit, and give the table's version."""
        options = commit_options(properties, None).commit
        return _native.commit_write(job, list(receipts), options, self._settings()).version

    def abort(self, receipts: Sequence[str]) -> None:
        """Delete the files of receipts that were never passed to `commit`."""
        _native.abort_write(list(receipts), self._settings())

    def rewrite(self, task: str) -> str:
        """Run a task of `optimize`, and give its receipt."""
        return _native.optimize_task(task, self._settings())


def optimize(
    table: DeltaTable,
    run: Callable[[list[str]], Iterable[str]],
    where: str = "",
    z_order: Sequence[str] = (),
) -> int:
    """OPTIMIZE, where `run` has workers `rewrite` the tasks. Gives the table's version."""
    request = _native.OptimizeOptions(where, list(z_order))
    tasks = _native.plan_optimize(table._table, request)
    return _native.commit_optimize(table._table, request, list(run(tasks)) if tasks else []).version
