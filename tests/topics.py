"""What the tests of ingestion share, whether the broker is a mock or real."""

import contextlib
import json
import signal
import subprocess
import time
import uuid

import confluent_kafka

from deltaic import DeltaTable, sql
from deltaic.__main__ import use_librdkafka_of_wheel
from support import cli, values

use_librdkafka_of_wheel()
QUIET = {"enable.metrics.push": False, "log_level": 0}
PARTITIONS = 4


class Topic:
    def __init__(self, address, table):
        self.address, self.table, self.name = address, table, uuid.uuid4().hex
        self.producer = confluent_kafka.Producer(
            {"bootstrap.servers": address, "enable.idempotence": True, **QUIET}
        )
        self.count = 0

    def create(self, columns):
        sql(f"CREATE TABLE delta.`{self.table}` ({columns})")

    def send(self, *messages, partition=0, **options):
        for message in messages:
            self.producer.produce(
                self.name,
                json.dumps(message) if isinstance(message, dict) else message,
                partition=partition,
                **options,
            )
        assert self.producer.flush(120) == 0

    def send_numbers(self, count):
        for n in range(self.count, self.count + count):
            self.producer.produce(self.name, json.dumps({"n": n}), partition=n % PARTITIONS)
        assert self.producer.flush(120) == 0
        self.count += count

    def arguments(self, *flags, group=None):
        quick = [
            "-K",
            "session.timeout.ms=4000",
            "-K",
            "heartbeat.interval.ms=200",
            "-K",
            "fetch.wait.max.ms=50",
        ]
        return [
            "ingest",
            self.name,
            str(self.table),
            "-k",
            self.address,
            "-g",
            group or uuid.uuid4().hex,
            *quick,
            *map(str, flags),
        ]

    def ingest(self, *flags, **options):
        return cli(*self.arguments("-e", *flags), **options).stderr

    @contextlib.contextmanager
    def worker(self, *flags, group=None):
        process = subprocess.Popen(["deltaic", *self.arguments(*flags, group=group)])
        try:
            yield process
        finally:
            process.kill()
            process.wait()

    def feed_until(self, condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline
            self.send_numbers(20)
            time.sleep(0.03)

    def feed_for_commits(self, count):
        goal = DeltaTable(self.table).version() + count
        self.feed_until(lambda: DeltaTable(self.table).version() >= goal)

    def has_each_number_once(self):
        self.ingest()
        return values(self.table) == list(range(self.count))


def stop(worker):
    worker.send_signal(signal.SIGTERM)
    assert worker.wait(60) == 0


def survive_kills_and_rivals(topic):
    """Workers share a group, are killed, and are even raced by one of another group."""
    topic.create("n INT")
    topic.send_numbers(8)
    with topic.worker("-l", 0.05, group=topic.name) as first:
        topic.feed_for_commits(3)
        with (
            topic.worker("-l", 0.05, group=topic.name) as second,
            topic.worker("-l", 0.07) as rival,
        ):
            end = time.monotonic() + 5
            topic.feed_until(lambda: time.monotonic() > end)
            DeltaTable(topic.table).optimize.compact()
            assert (first.poll(), rival.poll()) == (None, None)
            first.kill()
            rival.kill()
            topic.feed_for_commits(6)
            stop(second)
    assert topic.has_each_number_once()
