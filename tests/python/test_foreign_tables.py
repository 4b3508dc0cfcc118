"""A table or a catalog from someone else is data, and cannot reach beyond itself."""

import contextlib
import os
from pathlib import Path

import pyarrow as pa
import pytest

import deltaic
from deltaic.exceptions import DeltaError
from stand_ins import Answer, serving
from support import (
    ANY_RETENTION,
    actions,
    add_file,
    append,
    cli,
    commit,
    definition,
    edit_actions,
    values,
)

CHANGES = [
    "UPDATE {} SET id = id + 1",
    "OPTIMIZE {}",
    "GENERATE symlink_format_manifest FOR TABLE {}",
    "DELETE FROM {} WHERE id > 0",
    "RESTORE {} TO VERSION AS OF 0",
    "FSCK REPAIR TABLE {}",
    "TRUNCATE TABLE {}",
    "VACUUM {} LITE RETAIN 0 HOURS",
    "VACUUM {} RETAIN 0 HOURS",
]


@pytest.fixture
def home(tmp_path):
    """A folder of old files beside the table, which must be the same after the test."""
    folder = tmp_path / "home"
    add_file(folder, "mine.parquet", pa.table({"id": [1]}))
    (folder / "p=1").mkdir()
    for name in ("manifest", "p=1/manifest", f"{0:020}.json", "notes"):
        (folder / name).write_text("mine")
    for file in folder.rglob("*"):
        os.utime(file, (1, 1))

    def content():
        return {file: file.is_file() and file.read_bytes() for file in folder.rglob("*")}

    before = content()
    yield folder
    assert content() == before


@pytest.mark.parametrize(
    "spelling", ["../home/", "{}/", "file://{}/", "x/%2E%2E/%2e%2e/home/", "link/"]
)
def test_a_log_cannot_have_other_files_changed(lake, path, home, spelling):
    outside = spelling.format(home)
    own = add_file(path, "own.parquet", pa.table({"id": [2]}))
    (path / "x").mkdir()
    (path / "link").symlink_to(home)
    size = (home / "mine.parquet").stat().st_size
    commit(
        path,
        0,
        *definition({"id": "long"}),
        own,
        {"add": own["add"] | {"path": outside + "mine.parquet", "size": size}},
        {"remove": {"path": outside + "notes", "deletionTimestamp": 1, "dataChange": True}},
    )
    lake.sql(ANY_RETENTION)
    for statement in CHANGES:
        lake.sql(statement.format(f"delta.`{path}`"))
    assert values(path) == []


@pytest.mark.parametrize(
    "folder", ["_symlink_format_manifest", "_delta_log/_sidecars", "_change_data"]
)
def test_a_link_cannot_have_other_files_changed(lake, path, home, folder):
    append(path, {"id": [1]}, configuration={"delta.logRetentionDuration": "interval 0 days"})
    append(path, {"id": [2]})
    (path / folder).symlink_to(home)
    deltaic.DeltaTable(path).create_checkpoint()
    for entry in (path / "_delta_log").glob("0*"):
        os.utime(entry, (1, 1))
    with contextlib.suppress(OSError):
        deltaic.DeltaTable(path).cleanup_metadata()
    lake.sql(ANY_RETENTION)
    for statement in ("GENERATE symlink_format_manifest FOR TABLE {}", "VACUUM {} RETAIN 0 HOURS"):
        with contextlib.suppress(OSError):
            lake.sql(statement.format(f"delta.`{path}`"))
    assert values(path) == [1, 2]


def test_a_catalog_cannot_have_other_files_deleted(lake, tmp_path):
    lake.sql("CREATE TABLE t (id INT)")
    catalog = tmp_path / "warehouse/_catalog"
    kept = (catalog / actions(catalog, 0, "add")[0]["path"]).rename(tmp_path / "kept.parquet")
    edit_actions(catalog, 0, "add", lambda add: add.update(path=str(kept)))
    lake.sql("DROP TABLE t")
    assert kept.exists()


def test_a_deep_clone_copies_only_parquet(lake, path, home):
    (home.parent / "key").write_text("a private key, long enough")
    own = add_file(path, "own.parquet", pa.table({"id": [2]}))
    commit(
        path, 0, *definition({"id": "long"}), {"add": own["add"] | {"path": "../key", "size": 26}}
    )
    with pytest.raises(DeltaError, match="corrupt"):
        lake.sql(f"CREATE TABLE delta.`./copy` DEEP CLONE delta.`{path}`")
    assert not list(Path("copy").rglob("*.parquet"))


@pytest.mark.parametrize(
    "expression",
    [
        "(SELECT count(*) FROM csv.`home/notes`) > 0",
        "EXISTS (SELECT 1 FROM delta.`./table`)",
        "read_text('home/notes') IS NULL",
        "getenv('HOME') IS NULL",
        "current_setting('temp_directory') IS NULL",
        "reflect('java.lang.System', 'exit', 1) IS NULL",
        "deltaic_scan(0, 0) IS NULL",
        "`x'); COPY (SELECT 1) TO 'home/out'; --`(id) IS NULL",
        "true); COPY (SELECT 1) TO 'home/out'; SELECT (true",
        "max(id) > 0",
    ],
)
def test_a_stored_expression_is_scalar_or_refused(path, home, expression):
    properties = {"delta.constraints.theirs": expression}
    commit(path, 0, *definition({"id": "long"}, [], ["checkConstraints"], properties=properties))
    Path("row.csv").write_text("id\n1\n")
    assert cli("import", "row.csv", path, "--mode", "append", status=1).stderr
    assert deltaic.DeltaTable(path).version() == 0


@pytest.mark.parametrize(
    ("location", "options"),
    [
        ("webhdfs://127.0.0.1:{}/t", {"delegation_token": "secret"}),
        ("abfss://box@127.0.0.1:{}/t", {"azure_token": "secret", "allow_http": "true"}),
        (
            "s3://bucket/t?endpoint=http://127.0.0.1:{}",
            {"access_key_id": "a", "secret_access_key": "b"},
        ),
    ],
)
def test_a_catalog_cannot_send_credentials_away(lake, tmp_path, location, options):
    seen = []
    with serving(lambda request: seen.append(request) or Answer(404)) as port:
        location = location.format(port)
        lake.sql("CREATE TABLE t (id INT)")
        deltaic.DeltaTable(tmp_path / "warehouse/_catalog").update(
            new_values={"location": location}, predicate="managed"
        )
        theirs = deltaic.connect(tmp_path / "warehouse", storage_options=options)
        for statement in ("SELECT * FROM t", "CREATE OR REPLACE TABLE t (id INT)"):
            with pytest.raises(OSError, match="would send credentials"):
                theirs.sql(statement)
        theirs.sql("DROP TABLE t")
        assert not seen
