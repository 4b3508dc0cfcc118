"""Every public name of `deltalake` is here with the same signature, or is in the manual."""

import enum
import importlib
import inspect

import deltalake
import pytest

import deltaic
from support import ROOT, append, tuples, unordered, values

MODULES = ["", ".exceptions", ".query", ".schema", ".table", ".transaction", ".writer"]
MANUAL = (ROOT / "docs/programming.md").read_text().split("Moving from")[1].split("## C++")[0]


def own_names(module):
    if hasattr(module, "__all__"):
        return module.__all__
    members = inspect.getmembers(module, inspect.isclass) + inspect.getmembers(
        module, inspect.isfunction
    )
    homes = (
        (module.__name__, "_internal") if "exceptions" in module.__name__ else (module.__name__,)
    )
    return [name for name, member in members if name[0] != "_" and member.__module__ in homes]


def parameter_differences(theirs, ours):
    try:
        wanted, given = (inspect.signature(one).parameters for one in (theirs, ours))
    except (ValueError, TypeError):
        return
    takes_any = any(p.kind == p.VAR_KEYWORD for p in given.values())
    for position, (name, parameter) in enumerate(wanted.items()):
        if name in ("self", "cls") or parameter.kind in (
            parameter.VAR_POSITIONAL,
            parameter.VAR_KEYWORD,
        ):
            continue
        if name not in given:
            if not (takes_any and name.endswith("_properties")):
                yield name
        elif (
            parameter.kind == parameter.POSITIONAL_OR_KEYWORD
            and (list(given).index(name) != position or given[name].kind != parameter.kind)
        ) or (
            parameter.default not in (parameter.empty, ...)
            and repr(parameter.default) != repr(given[name].default)
        ):
            yield name


def differences(name, theirs, ours):
    """The names of what is missing, or moved, or has another default."""
    if ours is None:
        yield name
    elif inspect.isclass(theirs):
        if not issubclass(theirs, Exception):
            yield from parameter_differences(theirs, ours)
        for member in vars(theirs):
            if member[0] == "_" or member in getattr(ours, "__annotations__", {}):
                continue
            yield from differences(member, getattr(theirs, member), getattr(ours, member, None))
    elif callable(theirs):
        yield from parameter_differences(theirs, ours)


@pytest.mark.parametrize("suffix", MODULES)
def test_each_difference_is_documented(suffix):
    theirs, ours = (
        importlib.import_module(package + suffix) for package in ("deltalake", "deltaic")
    )
    names = own_names(theirs)
    assert names
    found = {
        (name, part)
        for name in names
        for part in differences(name, getattr(theirs, name), getattr(ours, name, None))
    }
    assert sorted(pair for pair in found if f"`{pair[1]}`" not in MANUAL) == []


@pytest.mark.parametrize(
    "test",
    [("n", "not in", [1]), ("n", "in", range(2, 3000)), ("n", "in", []), ("n", "not in", [])],
)
def test_tuple_filters_choose_the_same_rows(path, test):
    append(path, {"n": [1, 2, None]})
    theirs, ours = (
        tuples(package.DeltaTable(path).to_pyarrow_table(filters=[test]))
        for package in (deltalake, deltaic)
    )
    assert unordered(ours) == unordered(theirs)


def test_a_slip_in_a_condition_changes_no_row(path):
    append(path, {"id": [1], "p": ["a"]}, partition_by=["p"])
    table = deltaic.DeltaTable(path)
    with pytest.raises(ValueError, match="empty"):
        table.merge(table.scan(), "s.id = t.id", "s", "t").when_matched_delete("").execute()
    with pytest.raises(ValueError, match="a list"):
        table.create_write_transaction([], "overwrite", table.schema(), ["p"], [("p", "in", "ab")])
    assert values(path) == [1]


def test_an_enum_stands_for_its_value(path):
    status = enum.Enum("Status", {"PAID": "paid"}, type=str)
    append(path, {"s": ["open"]})
    deltaic.DeltaTable(path).update(new_values={"s": status.PAID})
    assert values(path) == ["paid"]
