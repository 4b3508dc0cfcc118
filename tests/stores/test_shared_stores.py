import hashlib
from urllib.parse import parse_qsl, urlsplit

from shares import DELTA, fetch, sharing
from support import option_flags, values
from vendors import ServiceAccount, only


def share(place):
    place.append(
        {"id": [1, 2, 3], "p": ["a b+é"] * 3},
        partition_by=["p"],
        configuration={"delta.enableDeletionVectors": "true"},
    )
    place.open().delete("id = 2")
    return sharing({"t": place.url}, *option_flags(place.options))


def url_in(server):
    return server.query(DELTA).lines("file")[0]["deltaSingleAction"]["add"]["path"]


def test_a_store_signs_its_own_urls_or_the_server_relays(place):
    with share(place) as server:
        assert values(server.table()) == [1, 3]
        url = url_in(server)
        assert urlsplit(url).port == (place.port if place.kind in ("s3", "azure") else server.port)
        assert fetch(url, range="bytes=0-3").body == b"PAR1"
        assert fetch(url.replace(".parquet", ".x").replace("/files/", "/files/x")).status == 403
        assert fetch(url, "DELETE").status in (400, 403, 404)
        assert values(server.table()) == [1, 3]


@only("gcs")
def test_a_service_account_signs_urls(place):
    """The emulator checks no signature, so the test does."""
    account = ServiceAccount()
    place.options = {
        "base_url": place.options["base_url"],
        "service_account_key": account.key_file(disable_oauth=True),
    }
    with share(place) as server:
        assert values(server.table()) == [1, 3]
        url = urlsplit(url_in(server))
    query, signature = url.query.split("&X-Goog-Signature=")
    given = dict(parse_qsl(query))
    email, scope = given["X-Goog-Credential"].split("/", 1)
    assert (email, scope) == (
        account.EMAIL,
        given["X-Goog-Date"][:8] + "/auto/storage/goog4_request",
    )
    request = f"GET\n{url.path}\n{query}\nhost:{url.netloc}\n\nhost\nUNSIGNED-PAYLOAD"
    text = f"GOOG4-RSA-SHA256\n{given['X-Goog-Date']}\n{scope}\n{hashlib.sha256(request.encode()).hexdigest()}"
    account.verify(bytes.fromhex(signature), text)
