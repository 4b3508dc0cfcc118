"""A clean-up or a vacuum that is under way, or was cut short, costs no acknowledged row."""

import pytest

from deltaic import DeltaTable
from deltaic.exceptions import CommitFailedError
from support import age, append, commit, edit_actions, entry, values


def old_handle(path, days):
    """On version 0 of five, with a checkpoint at the last."""
    for n in range(5):
        append(path, {"n": [n]})
    DeltaTable(path).create_checkpoint()
    age((entry(path, version) for version in range(5)), days)
    return DeltaTable(path, 0)


@pytest.mark.parametrize("condition", ["n = 0", "n = 4"])
def test_a_hole_in_the_log_is_not_taken_for_its_end(path, condition):
    handle = old_handle(path, days=2)
    entry(path, 1).unlink()
    with pytest.raises(CommitFailedError, match="Open the table again"):
        handle.delete(condition)
    assert not entry(path, 1).exists()


def test_no_commit_relies_on_entries_that_may_expire_at_any_moment(path):
    with pytest.raises(CommitFailedError, match="Open the table again"):
        old_handle(path, days=31).delete("n = 0")
    DeltaTable(path).delete("n = 0")
    assert values(path) == [1, 2, 3, 4]


def test_a_handle_within_the_retention_still_writes(path):
    old_handle(path, days=20).delete("n in (0, 4)")
    assert values(path) == [1, 2, 3]


def test_an_empty_checkpoint_replaces_no_commits(path):
    old_handle(path, days=40)
    entry(path, 4).with_suffix(".checkpoint.parquet").write_bytes(b"")
    DeltaTable(path).cleanup_metadata()
    assert values(path) == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("outcome", ["ends", "dies"])
def test_old_files_are_not_restored_during_a_vacuum(path, outcome):
    for n in range(3):
        append(path, {"n": [n]}, mode="overwrite")
    edit_actions(path, 1, "remove", lambda file: file.update(deletionTimestamp=1))
    commit(path, 3, {"commitInfo": {"operation": "VACUUM START"}})
    with pytest.raises(CommitFailedError, match="VACUUM that began at version 3"):
        DeltaTable(path).restore(0)
    DeltaTable(path).restore(1)
    assert values(path) == [1]
    if outcome == "ends":
        commit(path, 5, {"commitInfo": {"operation": "VACUUM END"}})
    else:
        age((entry(path, version) for version in range(4)), days=2)
    DeltaTable(path).restore(0)
    assert values(path) == [0]
