"""Ingestion from a real broker."""

import confluent_kafka
import pytest

import servers
from support import values
from topics import QUIET, Topic, stop, survive_kills_and_rivals


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    kafka = servers.Kafka(tmp_path_factory.mktemp("kafka"))
    kafka.start()
    yield kafka
    kafka.stop()


@pytest.fixture
def topic(broker, path):
    return Topic(broker.address, path)


def test_exactly_once(topic):
    survive_kills_and_rivals(topic)


def test_aborted_messages_are_left_out(topic):
    topic.create("n INT")
    topic.producer = confluent_kafka.Producer(
        {"bootstrap.servers": topic.address, "transactional.id": "tests", **QUIET}
    )
    topic.producer.init_transactions(60)
    for n, end in enumerate([topic.producer.commit_transaction, topic.producer.abort_transaction]):
        topic.producer.begin_transaction()
        topic.send({"n": n})
        end(60)
    topic.ingest("-K", "partition.assignment.strategy=cooperative-sticky")
    assert values(topic.table) == [0]


def test_the_broker_restarts(topic, broker):
    topic.create("n INT")
    topic.send_numbers(8)
    with topic.worker("-l", 0.05) as worker:
        topic.feed_for_commits(3)
        broker.stop()
        broker.start()
        topic.feed_for_commits(4)
        stop(worker)
    assert topic.has_each_number_once()
