"""What a topic gives with each client, on the real broker and without a daemon."""

import logging
import threading
import uuid
from contextlib import closing
from importlib import metadata

import pyarrow as pa
import pytest
from cryptography.hazmat.primitives import serialization
from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition, errors
from kafka.admin import ACL, ACLOperation, ACLPermissionType, ResourcePattern, ResourceType

from monitor import times
from monitor.config.kafka import Kafka
from monitor.config.source import Source
from monitor.errors import UserError
from monitor.sources import kafka_client
from monitor.sources.kafka import KafkaTopic
from monitor.sources.kafka_client import explained
from monitor.sources.kafka_confluent import NO_GROUP, ConfluentConsumer
from monitor.sources.kafka_consumer import chosen
from monitor.sources.kafka_group import Membership
from tests.support.broker import PASSWORD, USER
from tests.support.servers import eventually
from tests.support.topics import CODECS, new_topic, produce


@pytest.fixture
def reader(broker, client):
    opened = []

    def open_topic(topic, share=None, **settings):
        kafka = Kafka(**{"brokers": [broker], "client": client} | settings)
        opened.append(KafkaTopic(topic, Source(kafka=topic), kafka, {"$key", "$header.h"}, times.now, share))
        return opened[-1]

    yield open_topic
    for topic in opened:
        topic.reset()


def read(topic, positions=None):
    """One round's records, and the positions after it."""
    positions = positions or {}
    batches = list(topic.read(positions))
    for batch in batches:
        positions = positions | batch.positions
    tables = [batch.raw.records for batch in batches if batch.raw]
    return pa.concat_tables(tables).sort_by("part").to_pylist() if tables else [], positions


def texts(topic, positions=None):
    records, positions = read(topic, positions)
    return [record["text"] for record in records], positions


def test_every_field_arrives_under_every_codec(broker, reader):
    topic = new_topic(broker, len(CODECS))
    # A producer does not pack what would not shrink.
    envelopes = {
        b"x" * 500: {"key": b"k", "headers": [("h", b"first"), ("other", b""), ("h", b"last")]},
        b"": {"key": b""},
        None: {"key": b"\xff", "headers": [("other", b"1")]},
    }
    expected = []
    for at, codec in enumerate(CODECS):
        places = {value: rest | {"partition": at, "timestamp_ms": 1000 + at} for value, rest in envelopes.items()}
        produce(broker, topic, places, places.get, compression_type=codec)
        expected += [
            {"position": offset, "part": at, "received": (1000 + at) * 1000, "mark": f"{topic}[{at}]"}
            | dict(zip(("text", "$key", "$header.h"), fields, strict=True))
            for offset, fields in enumerate([("x" * 500, "k", "last"), ("", "", None), (None, "\ufffd", None)])
        ]
    assert read(reader(topic))[0] == expected


def test_positions_pass_markers_and_stop_at_an_open_transaction(broker, reader):
    name = new_topic(broker, 1)
    topic = reader(name)
    with closing(KafkaProducer(bootstrap_servers=broker, transactional_id=name)) as producer:
        producer.init_transactions()
        for value, end in ((b"kept", producer.commit_transaction), (b"aborted", producer.abort_transaction)):
            producer.begin_transaction()
            producer.send(name, value).get(30)
            end()
        producer.begin_transaction()
        producer.send(name, b"open").get(30)
        found, positions = texts(topic)
        assert (found, positions["0"], topic.ends()[1]) == (["kept"], 4, {0: 5})
        # Nothing follows in this round, so the figures must not be kept waiting for it.
        [last] = topic.read(positions)
        assert (last.has_more, last.waiting, last.complete_at) == (False, {0}, None)
        producer.commit_transaction()

    def marker_is_written():
        assert texts(reader(name), positions) == (["open"], positions | {"0": 6})

    eventually(marker_is_written)


def test_a_share_is_read_alone_and_positions_keep_their_stored_spelling(broker, reader):
    name = new_topic(broker, 3)
    produce(broker, name, [b"0", b"1", b"2", b"2"], lambda value: {"partition": int(value)})
    topic = reader(name, frozenset({0, 2}))
    topic_id, highs = topic.ends()
    assert (topic_id, highs) == (str(uuid.UUID(topic_id)), {0: 1, 1: 1, 2: 2})
    assert texts(topic) == (["0", "2", "2"], {"topic_id": topic_id, "begins_late": False, "0": 1, "1": 0, "2": 2})


def until_it_fails(kafka, consumer):
    def poll():
        assert not consumer.poll()
        raise AssertionError("it has not failed yet")

    with closing(consumer), pytest.raises(UserError) as failure, explained(kafka):
        eventually(poll)
    return str(failure.value)


def test_a_failed_connection_names_the_most_telling_cause_that_is_recent(monkeypatch):
    def message_after(*failures):
        for failure in failures:
            logging.getLogger("kafka.net").warning("Connection failed: %s", failure)
        with pytest.raises(UserError) as raised, explained(Kafka(brokers=["127.0.0.1:1"])):
            raise errors.KafkaTimeoutError("Unable to bootstrap")
        return str(raised.value)

    assert "invalid credentials" in message_after(
        errors.SaslAuthenticationFailedError("invalid credentials"),
        errors.KafkaConnectionError("socket disconnected"),
        errors.RequestTimedOutError("Request timed out after 183 ms"),
    )
    monkeypatch.setattr(kafka_client, "TIMEOUT_MS", 0)
    assert "Unable to bootstrap" in message_after()


def test_an_offset_that_is_gone_fails_and_is_not_skipped(broker, client):
    topic, kafka = new_topic(broker, 1), Kafka(brokers=[broker], client=client)
    produce(broker, topic, [b"gone", b"gone", b"kept"])
    with closing(KafkaAdminClient(bootstrap_servers=broker)) as admin:
        admin.delete_records({TopicPartition(topic, 0): 2})
    consumer = chosen(kafka)[1](kafka, topic, {0: 1})
    assert "outofrange" in until_it_fails(kafka, consumer).lower().replace(" ", "")


def as_user(cluster, monkeypatch, password=PASSWORD):
    monkeypatch.setenv("KAFKA_PASSWORD", password)
    sasl = {"mechanism": "PLAIN", "username": USER, "password": {"env": "KAFKA_PASSWORD"}}
    return {"brokers": [cluster.addresses["SASL"]], "tls": {"ca": cluster.folder / "ca.pem"}, "sasl": sasl}


def test_without_a_group_reading_needs_no_right_to_one(cluster, broker, reader, monkeypatch):
    name = new_topic(broker, 1)
    with closing(KafkaAdminClient(bootstrap_servers=broker)) as admin:
        group = ResourcePattern(ResourceType.GROUP, NO_GROUP)
        admin.create_acls([ACL(f"User:{USER}", "*", ACLOperation.ALL, ACLPermissionType.DENY, group)])
    topic, positions = reader(name, group=None, **as_user(cluster, monkeypatch)), {}
    for text in "abc":
        produce(broker, name, [text.encode()])
        found, positions = texts(topic, positions)
        topic.stored(positions)
        assert found == [text]


def test_a_commit_that_the_group_refused_is_sent_again(broker, monkeypatch):
    name, stop, refused = new_topic(broker, 1), threading.Event(), []
    commit = KafkaConsumer.commit_async

    def refuse_once(consumer, offsets, callback):
        if refused:
            return commit(consumer, offsets, callback)
        refused.append(offsets)
        return callback(offsets, errors.RebalanceInProgressError())

    monkeypatch.setattr(KafkaConsumer, "commit_async", refuse_once)
    member = Membership(Kafka(brokers=[broker], group=name), {name}, 10 * times.SECOND, stop)
    member.stored({(name, 0): 7})
    member.start()

    def is_committed():
        with closing(KafkaConsumer(bootstrap_servers=broker, group_id=name, enable_auto_commit=False)) as onlooker:
            assert onlooker.committed(TopicPartition(name, 0), timeout_ms=10_000) == 7

    try:
        eventually(is_committed)
    finally:
        stop.set()
        member.join()
    assert len(refused) == 1


def test_a_key_with_a_password_and_the_authorities_of_the_environment(tmp_path, cluster, broker, reader, monkeypatch):
    key = serialization.load_pem_private_key((cluster.folder / "client.pem").read_bytes(), None)
    locked = serialization.BestAvailableEncryption(b"sesame")
    (tmp_path / "key").write_bytes(
        key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, locked)
    )
    monkeypatch.setenv("KEY_PASSWORD", "sesame")
    monkeypatch.setenv("SSL_CERT_FILE", str(cluster.folder / "ca.pem"))
    tls = {"certificate": cluster.folder / "client.pem", "key": tmp_path / "key"}
    tls["key_password"] = {"env": "KEY_PASSWORD"}
    produce(broker, topic := new_topic(broker, 1), [b"a"])
    assert texts(reader(topic, brokers=[cluster.addresses["MUTUAL"]], tls=tls))[0] == ["a"]


@pytest.mark.parametrize(
    ("change", "cause"), [({"tls": True}, "certificate verify failed"), ({}, "Invalid username or password")]
)
def test_a_refusal_of_confluent_kafka_alone_names_its_cause(cluster, monkeypatch, change, cause):
    kafka = Kafka(**as_user(cluster, monkeypatch, "not-the-password") | change)
    said = until_it_fails(kafka, ConfluentConsumer(kafka, "any", {0: 0}))
    assert cause in said and "not-the-password" not in said


@pytest.mark.parametrize("installed", [None, "2.9.0"])
def test_the_fast_client_is_taken_only_where_it_is_installed(monkeypatch, installed):
    def version(name):
        if not installed:
            raise metadata.PackageNotFoundError(name)
        return installed

    assert chosen(Kafka())[0] == "confluent-kafka"
    monkeypatch.setattr(metadata, "version", version)
    assert chosen(Kafka())[0] == "kafka-python"
    with pytest.raises(UserError, match=r"\[fast\]"):
        chosen(Kafka(client="confluent-kafka"))
