import json

import pytest

from deltaic import DeltaTable
from support import actions, append, cli, edit_actions, entry, every_type


@pytest.fixture(autouse=True)
def _table(path):
    """Versions 0 to 4, with a checkpoint at 3 and a deletion vector at 4."""
    properties = {"delta.enableDeletionVectors": "true", "delta.checkpointInterval": "3"}
    for first in range(0, 16, 4):
        append(path, every_type(first), configuration=properties)
    DeltaTable(path).delete("id = 12")


def data_file(path, version):
    return path / actions(path, version, "add")[0]["path"]


def flip_a_byte(file):
    content = bytearray(file.read_bytes())
    content[-6] ^= 1
    file.write_bytes(content)


def narrow_bounds(action):
    statistics = json.loads(action["stats"])
    statistics["maxValues"]["point"]["x"] = 0
    action["stats"] = json.dumps(statistics)


def test_a_sound_table(path):
    assert (
        cli("verify", path, "--statistics").stdout
        == "Files checked: 4\nReadable versions: 0 to 4\n"
    )


@pytest.mark.parametrize(
    ("damage", "message", "readable"),
    [
        (lambda path: data_file(path, 2).unlink(), "is missing", "0 to 1"),
        (lambda path: data_file(path, 1).write_bytes(b"PAR1"), "truncated", "0"),
        (lambda path: entry(path, 1).unlink(), "lacks the versions 1 to 1", "0, 3 to 4"),
        (lambda path: entry(path, 2).write_text("{"), "corrupt at line 1", "0 to 1, 3 to 4"),
        (lambda path: next(path.glob("*/*3.checkpoint*")).write_text("x"), "checkpoint", "0 to 2"),
        (lambda path: flip_a_byte(next(path.glob("*.bin"))), "deleted rows", "0 to 3"),
        (lambda path: edit_actions(path, 4, "add", narrow_bounds), "values of 'point.x'", "0 to 3"),
        (
            lambda path: edit_actions(path, 1, "add", lambda add: add.update(size=1)),
            "counts 2 files",
            "0 to 2",
        ),
    ],
)
def test_damage_is_found(path, damage, message, readable):
    damage(path)
    report = cli("verify", path, "--statistics", status=1).stdout
    assert message in report
    assert report.endswith(f"Readable versions: {readable}\n")


def test_a_vacuum_is_no_damage(lake, path):
    append(path, every_type(), mode="overwrite")
    DeltaTable(path).vacuum(0, False, False)
    assert lake.verify(path) == ([], [(5, 7)], 1)


def test_describe_shows_health(path):
    def health():
        return cli("describe", path, "--format", "table").stdout

    assert "under 64.0 KB  " + "█" * 24 + " 4\n" in health()
    assert "1 rows, 6.2% of those stored" in health()
    assert f"Worth running  deltaic optimize {path}" in health()
    DeltaTable(path).alter.set_table_properties(
        {"delta.deletedFileRetentionDuration": "interval 0 hours"}
    )
    cli("optimize", path)
    assert f"Worth running  deltaic vacuum {path}" in health()
    cli("vacuum", path)
    assert "Worth running" not in health()
