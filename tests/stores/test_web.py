"""Tables on a plain web server, which has no listings."""

import subprocess

import numpy as np
import pytest

import servers
from deltaic import DeltaTable, write_deltalake
from deltaic.exceptions import DeltaError, TableNotFoundError
from stand_ins import Answer, files_in, serving
from support import append, edit_actions, entry, values


@pytest.fixture(params=["nginx", "no ranges"])
def url(request, tmp_path):
    with (
        servers.nginx(tmp_path, tmp_path)
        if request.param == "nginx"
        else serving(files_in(tmp_path)) as port
    ):
        yield f"http://127.0.0.1:{port}/table"


def grow(path, count, **properties):
    for n in range(count):
        append(path, {"n": [n], "p": ["a b%"]}, partition_by=["p"], configuration=properties)


@pytest.mark.parametrize("policy", ["classic", "v2"])
def test_versions(path, url, policy):
    with pytest.raises(TableNotFoundError):
        DeltaTable(url)
    grow(path, 27, **{"delta.checkpointPolicy": policy})
    assert values(url) == list(range(27))
    assert values(url, version=3) == [0, 1, 2, 3]
    assert len(list(DeltaTable(url).history())) == 27
    for version in range(10):
        entry(path, version).unlink()
    assert values(url, version=12) == list(range(13))


def test_a_stale_hint(path, url):
    grow(path, 25)
    (path / "_delta_log/_last_checkpoint").write_text('{"version": 10}')
    assert DeltaTable(url).version() == 24
    next(path.glob("_delta_log/*10.checkpoint*")).unlink()
    assert values(url) == list(range(25))


def test_a_large_file(path, url):
    append(path, {"n": np.random.default_rng(1).integers(2**62, size=1_500_000)})
    assert DeltaTable(url).to_pyarrow_table().equals(DeltaTable(path).to_pyarrow_table())


def test_a_write_is_refused(path, url):
    grow(path, 1)
    with pytest.raises((DeltaError, OSError), match="read only"):
        write_deltalake(url, DeltaTable(path).scan(), mode="append")


@pytest.mark.parametrize("status", [403, 500])
def test_a_failure_is_not_the_end_of_the_log(path, tmp_path, status):
    grow(path, 4)
    with (
        servers.nginx(tmp_path, tmp_path, f"location ~ 2.json {{ return {status}; }}") as port,
        pytest.raises((DeltaError, OSError), match=str(status)),
    ):
        DeltaTable(f"http://127.0.0.1:{port}/table?max_retries=0")


def test_a_log_leads_nowhere_else(path, url):
    grow(path, 1)
    file = next(path.rglob("*.parquet"))
    seen = []
    with serving(lambda request: seen.append(request) or Answer(404)) as other:
        for place, message in (
            (f"http://127.0.0.1:{other}/x", "another store"),
            (file.as_uri(), "missing"),
        ):
            edit_actions(path, 0, "add", lambda add, place=place: add.update(path=place))
            with pytest.raises((DeltaError, OSError), match=message):
                values(url)
    assert seen == []


def test_certificates_are_verified(path, tmp_path):
    grow(path, 1)
    names = "-subj /CN=tests -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
    command = [
        servers.PROGRAMS / "openssl",
        "req",
        "-x509",
        "-newkey",
        "rsa:2048",
        "-nodes",
        *names.split(),
    ]
    subprocess.run(command, check=True, capture_output=True)
    port = servers.free_port()
    with servers.nginx(
        tmp_path,
        tmp_path,
        f"listen 127.0.0.1:{port} ssl; ssl_certificate cert.pem; ssl_certificate_key key.pem;",
    ):
        url = f"https://127.0.0.1:{port}/table"
        with pytest.raises(OSError, match="certificate"):
            DeltaTable(url)
        assert (
            values(f"{url}?ca_bundle=cert.pem")
            == values(f"{url}?allow_invalid_certificates=true")
            == [0]
        )
