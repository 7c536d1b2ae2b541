"""`monitor simulate --resume`, on which a restart of the compose stack rests."""

from contextlib import closing
from unittest.mock import Mock, patch

from kafka import KafkaConsumer, TopicPartition

from monitor.simulate import sinks, writing
from monitor.times import SECOND
from tests.support.inputs import DAY, T0, monitor

OPTIONS = ("--length", "2d", "--per-day", "300")


def run_until_live(folder, broker, now, *options):
    interrupted = Mock(sleep=Mock(side_effect=KeyboardInterrupt))
    with patch("monitor.times.now", return_value=now * SECOND), patch.object(writing, "time", interrupted):
        return monitor("simulate", folder, "--kafka", broker, "--topic-prefix", "resumed-", "--resume", *options)


def messages(broker, topic):
    partitions, found = [TopicPartition(topic, number) for number in range(3)], []
    with closing(KafkaConsumer(bootstrap_servers=broker, auto_offset_reset="earliest")) as consumer:
        consumer.assign(partitions)
        total = sum(consumer.end_offsets(partitions).values())
        while len(found) < total:
            found += [record.value for records in consumer.poll(1000).values() for record in records]
    return found


def test_restarts_give_the_one_stream(tmp_path, broker):
    folder = tmp_path / "live"
    # The first run dies with its history unsent, and the second in the middle of an hour.
    with patch.object(sinks.Topics, "write", side_effect=KeyboardInterrupt):
        run_until_live(folder, broker, T0 + 2 * DAY, *OPTIONS)
    assert not (folder / "live").exists()
    for now in (T0 + 3 * DAY + 1234, T0 + 5 * DAY):
        assert run_until_live(folder, broker, now, *OPTIONS).code == 0

    refused = run_until_live(folder, broker, T0 + 6 * DAY, *OPTIONS, "--seed", "2")
    assert refused.code and "other options" in refused.err

    monitor("simulate", tmp_path / "whole", *OPTIONS, "--start", T0, "--length", "5d")
    for kind in ("decisions", "confirmations"):
        expected = (tmp_path / f"whole/{kind}.jsonl").read_bytes().splitlines()
        assert sorted(messages(broker, f"resumed-{kind}")) == sorted(expected)


def test_files_cannot_be_resumed(tmp_path):
    assert "needs --kafka" in monitor("simulate", tmp_path, "--resume").err
