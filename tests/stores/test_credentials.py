"""Credentials are found, exchanged and renewed, against local stand-ins, and never shown."""

import base64
import json
import time
import uuid
from datetime import UTC, datetime, timedelta

import pytest
from azure.storage.blob import ContainerSasPermissions, generate_container_sas

import deltaic
import servers
from deltaic.exceptions import DeltaError
from stand_ins import Answer, serving
from support import cli, tuples
from vendors import ServiceAccount, only

Failure = (DeltaError, OSError, ValueError)


class Issuer:
    """Gives out tokens that the store, behind the proxy, accepts until they are revoked."""

    def __init__(self, place, proxy):
        self.place, self.valid, self.asked, self.life = place, set(), [], 3600
        proxy.fault = self.guard
        self.sts = servers.s3_client(place.port, "sts")

    def guard(self, request, send):
        token = request.headers.get("x-amz-security-token") or request.headers["authorization"][7:]
        if token not in self.valid:
            return (
                Answer(400, "<Error><Code>ExpiredToken</Code></Error>")
                if self.place.kind == "s3"
                else Answer(401)
            )
        if self.place.kind == "azure":
            del request.headers["authorization"]
            request.target += ("&" if "?" in request.target else "?") + sas_for(self.place)
        return send()

    def aws(self):
        role = {"RoleArn": "arn:aws:iam::000000000000:role/any", "RoleSessionName": "tests"}
        keys = self.sts.assume_role(**role)["Credentials"]
        self.valid.add(keys["SessionToken"])
        return keys | {"Expiration": (datetime.now(UTC) + timedelta(seconds=self.life)).isoformat()}

    def __call__(self, request):
        self.asked.append(request)
        if self.place.kind != "s3":
            self.valid.add(token := uuid.uuid4().hex)
            return Answer(body=json.dumps({"access_token": token, "expires_in": self.life}))
        if request.path.endswith(("/api/token", "/security-credentials/")):
            return Answer(body="word")
        if request.method == "GET":
            return Answer(body=json.dumps(self.aws()))
        return Answer(
            body="<R>" + "".join(f"<{k}>{v}</{k}>" for k, v in self.aws().items()) + "</R>"
        )


def sas_for(place):
    everything = ContainerSasPermissions.from_string("racwdl")
    end = datetime.now(UTC) + timedelta(hours=1)
    return generate_container_sas(
        "tests", "box", place.options["account_key"], permission=everything, expiry=end
    )


@pytest.fixture
def issuer(place, proxy):
    stand_in = Issuer(place, proxy)
    with serving(stand_in) as port:
        stand_in.url = f"http://127.0.0.1:{port}"
        yield stand_in


def keyless(proxy, **options):
    kept = {
        name: value
        for name, value in proxy.place.options.items()
        if "key" not in name.lower() and "token" not in name
    }
    proxy.place.options = kept | options
    return proxy.place


def check_renewal(place, issuer):
    """Writes, and then reads while every token is revoked in the middle of the scan."""
    place.append({"n": range(80), "p": range(80)}, partition_by=["p"])
    table = place.open()
    asked = len(issuer.asked)
    assert 1 <= asked <= 3
    rows = iter(table.scan(["n"]))
    count = next(rows).num_rows
    issuer.valid.clear()
    assert count + sum(batch.num_rows for batch in rows) == 80
    assert len(issuer.asked) > asked


@only("s3")
@pytest.mark.parametrize("source", ["web identity", "role", "container", "instance"])
def test_aws_sources(proxy, issuer, source, tmp_path, monkeypatch):
    (tmp_path / "token").write_text("a token\n")
    (tmp_path / ".aws").mkdir()
    (tmp_path / ".aws/config").write_text(
        "[profile work]\nrole_arn = arn:role\nsource_profile = base\n"
    )
    (tmp_path / ".aws/credentials").write_text(
        "\ufeff[base]\r\naws_access_key_id = base-id\r\naws_secret_access_key = x\r\n"
    )
    variables, proof = {
        "web identity": (
            {"ROLE_ARN": "arn:role", "WEB_IDENTITY_TOKEN_FILE": tmp_path / "token"},
            lambda request: request.form["WebIdentityToken"] == "a token",
        ),
        "role": (
            {"PROFILE": "work"},
            lambda request: "Credential=base-id/" in request.headers["authorization"],
        ),
        "container": (
            {
                "CONTAINER_CREDENTIALS_FULL_URI": issuer.url,
                "CONTAINER_AUTHORIZATION_TOKEN_FILE": tmp_path / "token",
            },
            lambda request: request.headers["authorization"] == "a token",
        ),
        "instance": (
            {"EC2_METADATA_DISABLED": "false"},
            lambda request: request.headers["x-aws-ec2-metadata-token"] == "word",
        ),
    }[source]
    stand_ins = {"ENDPOINT_URL_STS": issuer.url, "EC2_METADATA_SERVICE_ENDPOINT": issuer.url}
    for name, value in (stand_ins | variables).items():
        monkeypatch.setenv(f"AWS_{name}", str(value))
    check_renewal(keyless(proxy), issuer)
    assert proof(issuer.asked[-1])


@only("s3")
def test_a_credential_process(proxy, issuer, tmp_path):
    (tmp_path / "keys").write_text(json.dumps(issuer.aws()))
    (tmp_path / "config").write_text(f"[default]\ncredential_process = cat {tmp_path}/keys\n")
    keyless(proxy, config_file=str(tmp_path / "config")).append({"n": [1]})
    assert proxy.place.values() == [1]


@only("s3")
def test_a_role_from_a_real_token_service(place):
    place.having(role_arn="arn:aws:iam::000000000000:role/any").append({"n": [1]})
    assert place.values() == [1]


@only("azure")
@pytest.mark.parametrize("source", ["principal", "identity"])
def test_azure_sources(proxy, issuer, source):
    options = {
        "client_id": "app",
        "tenant_id": "org",
        "authority_host": issuer.url,
        "msi_endpoint": issuer.url,
    }
    if source == "principal":
        options["client_secret"] = "p+ss&"
    check_renewal(keyless(proxy, **options), issuer)
    request = issuer.asked[0]
    if source == "principal":
        assert (request.path, request.form["client_secret"]) == ("/org/oauth2/v2.0/token", "p+ss&")
    else:
        assert (request.headers["metadata"], request.query["client_id"]) == ("true", "app")


@only("azure")
def test_azure_signatures_and_urls(place):
    endpoint, key = place.options["endpoint"], place.options["account_key"]
    url = place.url.replace("az://box", "abfss://box@tests.dfs.core.windows.net")
    place.append({"n": [1]})
    for options in (
        {"AZURE_STORAGE_SAS_TOKEN": "?" + sas_for(place), "azure_endpoint": endpoint},
        {"connection_string": f"AccountName=tests;AccountKey={key};BlobEndpoint={endpoint};"},
    ):
        assert tuples(deltaic.DeltaTable(url, storage_options=options).scan()) == [(1,)]


@only("gcs")
def test_a_service_account(proxy, issuer):
    account = ServiceAccount()
    key_file = account.key_file(token_uri=issuer.url)
    check_renewal(keyless(proxy, google_service_account_key=key_file), issuer)
    signed, _, signature = issuer.asked[0].form["assertion"].rpartition(".")
    account.verify(base64.urlsafe_b64decode(signature + "=="), signed)
    assert json.loads(base64.urlsafe_b64decode(signed.split(".")[1] + "=="))["iss"] == account.EMAIL


@only("gcs")
def test_a_token_is_renewed_before_it_expires(proxy, issuer):
    issuer.life = 1
    keyless(proxy, metadata_endpoint=issuer.url).append({"n": [1]})
    asked = len(issuer.asked)
    time.sleep(0.6)
    assert proxy.place.values() == [1]
    assert len(issuer.asked) > asked
    assert issuer.asked[0].headers["metadata-flavor"] == "Google"


@only("s3")
def test_given_keys_do_not_mix_with_the_environment(place, monkeypatch):
    monkeypatch.setenv("AWS_SESSION_TOKEN", "of other keys")
    place.append({"n": [1]})
    assert place.values() == [1]


@only("s3")
def test_a_given_endpoint_outranks_the_environment(place, monkeypatch):
    asked = []
    with serving(lambda request: asked.append(request) or Answer(403)) as port:
        monkeypatch.setenv("AWS_ENDPOINT_URL_S3", f"http://127.0.0.1:{port}")
        place.append({"n": [1]})
    assert (place.values(), asked) == ([1], [])


@only("s3")
def test_the_query_of_a_warehouse_outranks_options_however_they_are_spelled(place):
    query = "&".join(f"{name.lower()[4:]}={value}" for name, value in place.options.items())
    others = {"AWS_ACCESS_KEY_ID": "other", "AWS_SESSION_TOKEN": "of other keys"}
    lake = deltaic.connect(f"{place.root}/warehouse?{query}", storage_options=others)
    lake.sql("CREATE TABLE t AS SELECT 1 AS n")
    assert tuples(place.connect().sql("SELECT n FROM t")) == [(1,)]


@only("s3")
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"AWS_SECRET_KEY_ACCESS": "x", "AWS_REGON": "x"}, "Did you mean 'aws_region'"),
        ({"AWS_S3_LOCKING_PROVIDER": "dynamodb"}, "cannot honour AWS_S3_LOCKING_PROVIDER"),
        ({"AWS_SECRET_ACCESS_KEY": "wrong"}, "SignatureDoesNotMatch"),
        ({"AWS_SECRET_ACCESS_KEY": "", "AWS_ACCESS_KEY_ID": ""}, "Found no AWS credentials"),
        ({"AWS_ALLOW_HTTP": "false"}, "has no TLS"),
        ({"timeout": "soon"}, "such as 30s"),
        ({"AWS_SESSION_TOKEN": "a\r\nx-other: b"}, "line break"),
    ],
)
def test_wrong_options(place, options, message):
    with pytest.raises(Failure, match=message):
        place.having(**options).open()


@only("s3")
def test_secrets_are_not_shown(place):
    query = "&".join(f"{name}={value}" for name, value in place.options.items())
    url, lake = f"{place.url}?{query}", f"{place.root}/lake?{query}"
    shown = cli("read", url, status=1).stderr
    shown += cli("sql", f"SELECT * FROM delta.`{url}` WHERE (", status=1).stderr
    shown += cli("sql", f"CREATE TABLE t (n INT) LOCATION '{url}'", status=2).stderr
    script = f"""
        CREATE TABLE delta.`{url}` AS SELECT 1 AS n; CREATE TABLE t DEEP CLONE delta.`{url}`;
        DELETE FROM t WHERE n IN (SELECT n FROM delta.`{url}`); DESCRIBE HISTORY t;
        DESCRIBE EXTENDED delta.`{url}`; DESCRIBE DETAIL delta.`{url}`; SHOW CREATE TABLE delta.`{url}`;
        EXPLAIN SELECT * FROM delta.`{url}`; SELECT (SELECT n FROM delta.`{url}`);
        SELECT * FROM delta.`{place.root}/lake/_catalog`
    """
    shown += (
        cli("sql", script, "--warehouse", lake).stdout
        + cli("describe", url).stdout
        + repr(deltaic.DeltaTable(url))
    )
    assert place.url in shown
    assert "of+the" not in shown
