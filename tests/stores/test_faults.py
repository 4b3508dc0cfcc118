"""Networks drop, delay and cut requests. Rows still land once, or the error tells the truth."""

import itertools
import random
import re
import time

import numpy as np
import pyarrow as pa
import pytest

import servers
from deltaic import distributed
from deltaic.exceptions import DeltaError
from stand_ins import Answer
from vendors import only


def is_commit(request):
    marks = (
        request.headers.get("if-none-match") and request.path.endswith(".json"),
        "ifGenerationMatch" in request.query,
        request.query.get("renameoptions") == "NONE",
        "/merge/" in request.path,
    )
    return any(marks)


def large():
    return {"n": np.random.default_rng(1).integers(2**62, size=2_500_000)}


def test_a_bad_network(place, proxy):
    chance = random.Random(7)

    def fault(request, send):
        match chance.randrange(24):
            case 0:
                return None
            case 1:
                return Answer(chance.choice([429, 500, 503]))
            case 2:
                send()
                return None
            case 3:
                answer = send()
                answer.cut = True
                return answer
            case 4:
                time.sleep(0.05)
        return send()

    proxy.fault = fault
    for n in range(12):
        proxy.place.append({"n": [n, n + 100]})
    proxy.place.open().delete("n >= 100")
    assert proxy.place.values() == place.values() == list(range(12))
    assert place.open().version() == 12


@pytest.mark.parametrize("rival", [False, True])
def test_the_answer_to_a_commit_is_lost(place, proxy, rival):
    place.append({"n": [0]})
    commits = itertools.count()

    def fault(request, send):
        answer = send()
        if not is_commit(request) or next(commits) > 0:
            return answer
        if rival:
            place.append({"n": [2]})
        return None

    proxy.fault = fault
    proxy.place.append({"n": [1]})
    assert next(commits) > 0
    assert place.values() == [0, 1, 2][: 2 + rival]


@pytest.mark.parametrize("arrives", [False, True])
def test_an_outage_at_the_commit_is_called_unknown(place, proxy, arrives):
    place.append({"n": [0]})

    def fault(request, send):
        if not is_commit(request):
            return send()
        proxy.fault = lambda request, send: Answer(503)
        if arrives:
            send()
        return None

    proxy.fault = fault
    with pytest.raises(DeltaError, match="may or may not"):
        proxy.place.having(max_retries="1").append({"n": [1]})
    assert place.values() == [0, 1][: 1 + arrives]


@only("s3")
def test_a_concurrent_operation_means_the_same_version_again(place, proxy):
    busy = [Answer(409, "<Error><Code>ConditionalRequestConflict</Code></Error>")] * 2
    proxy.fault = lambda request, send: busy.pop() if busy and is_commit(request) else send()
    proxy.place.append({"n": [1]})
    assert (busy, place.open().version()) == ([], 0)


@only("s3")
def test_retries_end(proxy):
    proxy.fault = lambda request, send: Answer(503, "<Error><Code>SlowDown</Code></Error>")
    with pytest.raises(OSError, match="SlowDown"):
        proxy.place.having(max_retries="3").open()
    assert len(proxy.seen) == 4


@only("s3")
def test_a_silent_server_is_given_up(place, proxy):
    proxy.fault = lambda request, send: time.sleep(20)
    with pytest.raises(OSError, match="No answer"):
        proxy.place.having(timeout="1s", max_retries="0").open()


@only("s3")
def test_a_failed_upload_is_aborted(place, proxy):
    place.append({"n": [1]})
    proxy.fault = lambda request, send: (
        Answer(403) if request.query.get("partNumber") == "2" else send()
    )
    with pytest.raises((OSError, DeltaError), match="403"):
        proxy.place.append(large())
    assert "Uploads" not in servers.s3_client(place.port).list_multipart_uploads(Bucket="my-bucket")
    assert place.values() == [1]
    assert place.open().vacuum(0, enforce_retention_duration=False, full=True) == []


@only("s3")
@pytest.mark.parametrize("is_done", [False, True])
def test_a_completion_that_fails_with_status_200(place, proxy, is_done):
    failures = [Answer(200, "<Error><Code>InternalError</Code></Error>")]

    def fault(request, send):
        fails = failures and request.method == "POST" and "uploadId" in request.query
        answer = send() if is_done or not fails else None
        return failures.pop() if fails else answer

    proxy.fault = fault
    proxy.place.append(large())
    assert not failures
    assert place.open().scan().read_all().num_rows == 2_500_000


@only("s3")
def test_a_look_alike_that_ignores_the_condition_is_refused(place, proxy):
    def overwrite(request, send):
        answer = send()
        return Answer() if answer.status == 412 else answer

    proxy.fault = overwrite
    with pytest.raises(DeltaError, match="ignores If-None-Match"):
        proxy.place.append({"n": [1]})
    assert not any(map(is_commit, proxy.seen))


@only("s3")
def test_a_failure_in_a_scan_is_never_a_short_result(place, proxy):
    place.append(large())
    table = proxy.place.having(max_retries="0").open()
    reads = itertools.count()
    proxy.fault = lambda request, send: Answer(500) if next(reads) == 2 else send()
    with pytest.raises(OSError, match="500"):
        table.scan().read_all()


@only("s3")
def test_requests_are_few(place, proxy):
    for n in range(13):
        place.append({"n": [n]})
    assert proxy.place.open().scan(predicate="n = 3").read_all().num_rows == 1
    # The hint, a listing, the checkpoint, two commits, a checksum and one data file.
    assert len(proxy.seen) == 7


@only("s3")
def test_vacuum_spares_a_file_whose_age_is_not_told(place, proxy):
    place.append({"n": [1]})
    other, rows = distributed.Worker(storage_options=place.options), pa.table({"n": [2]})
    job = other.plan_write(place.url, rows.schema, mode="append")
    receipt = other.write(job, rows)

    def fault(request, send):
        answer = send()
        answer.body = re.sub(rb"<LastModified>\d{4}", b"<LastModified>year", answer.body)
        return answer

    proxy.fault = fault
    assert proxy.place.open().vacuum(dry_run=False, full=True) == []
    other.commit(job, [receipt])
    assert place.values() == [1, 2]
