"""The clauses of a merge."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from deltaic._native import Action, ChangeResult, MergeClause, When
from deltaic._values import chosen_rows


class TableMerger:
    """Made by `DeltaTable.merge`. For each row, the first clause that applies counts."""

    def __init__(self, run: Callable[[list[MergeClause]], ChangeResult]) -> None:
        self._run = run
        self._clauses: list[MergeClause] = []

    def _add(
        self,
        when: When,
        action: Action,
        predicate: str | None,
        updates: Mapping[str, str] | None = None,
        except_cols: Sequence[str] | None = None,
    ) -> TableMerger:
        assignments = None if updates is None else list(updates.items())
        self._clauses.append(
            MergeClause(when, action, chosen_rows(predicate), assignments, list(except_cols or []))
        )
        return self

    def when_matched_update(
        self, updates: Mapping[str, str], predicate: str | None = None
    ) -> TableMerger:
        return self._add(When.MATCHED, Action.UPDATE, predicate, updates)

    def when_matched_update_all(
        self, predicate: str | None = None, except_cols: Sequence[str] | None = None
    ) -> TableMerger:
        return self._add(When.MATCHED, Action.UPDATE, predicate, None, except_cols)

    def when_matched_delete(self, predicate: str | None = None) -> TableMerger:
        return self._add(When.MATCHED, Action.DELETE, predicate)

    def when_not_matched_insert(
        self, updates: Mapping[str, str], predicate: str | None = None
    ) -> TableMerger:
        return self._add(When.NOT_MATCHED, Action.INSERT, predicate, updates)

    def when_not_matched_insert_all(
        self, predicate: str | None = None, except_cols: Sequence[str] | None = None
    ) -> TableMerger:
        return self._add(When.NOT_MATCHED, Action.INSERT, predicate, None, except_cols)

    def when_not_matched_by_source_update(
        self, updates: Mapping[str, str], predicate: str | None = None
    ) -> TableMerger:
        return self._add(When.NOT_MATCHED_BY_SOURCE, Action.UPDATE, predicate, updates)

    def when_not_matched_by_source_delete(self, predicate: str | None = None) -> TableMerger:
        return self._add(When.NOT_MATCHED_BY_SOURCE, Action.DELETE, predicate)

    def execute(self) -> dict[str, Any]:
        result = self._run(self._clauses)
        return {
            "num_source_rows": result.source_rows,
            "num_target_rows_inserted": result.rows_inserted,
            "num_target_rows_updated": result.rows_updated,
            "num_target_rows_deleted": result.rows_deleted,
            "num_target_rows_copied": result.rows_copied,
            "num_output_rows": result.rows_inserted + result.rows_updated + result.rows_copied,
            "num_target_files_scanned": result.files_scanned,
            "num_target_files_skipped_during_scan": result.files_skipped,
            "num_target_files_added": result.files_added,
            "num_target_files_removed": result.files_removed,
            "execution_time_ms": result.total_millis,
            "scan_time_ms": result.scan_millis,
            "rewrite_time_ms": result.total_millis - result.scan_millis,
        }
