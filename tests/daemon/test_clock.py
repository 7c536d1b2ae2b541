from monitor.engine.clock import Clock

NONE = frozenset()


def test_it_waits_for_every_source():
    clock = Clock("wall", ["a", "b"])
    clock.read("a", 1000, NONE, {})
    assert clock.time(latest=500, now=1001) is None
    clock.read("b", 990, NONE, {})
    assert clock.time(latest=500, now=1002) == 990


def test_a_backlog_holds_it_at_the_slowest_partition_and_expires_nothing():
    clock = Clock("wall", ["decisions", "confirmations"])
    clock.read("decisions", 1000, NONE, {})
    clock.read("confirmations", None, frozenset({0, 1}), {0: 300})
    assert clock.time(latest=900, now=1001) is None
    clock.read("confirmations", None, frozenset({0, 1}), {1: 200})
    assert clock.time(latest=900, now=1002) == 200
    clock.read("confirmations", None, frozenset({0}), {1: 250})
    assert clock.time(latest=900, now=1003) == 300
    assert clock.caught_up is None


def test_a_source_that_fails_or_hangs_holds_it():
    clock = Clock("wall", ["a", "b"])
    for source in "ab":
        clock.read(source, 1000, NONE, {})
    clock.read("a", 5000, NONE, {})
    assert clock.time(latest=4000, now=5000) == 1000
    clock.read("b", None, NONE, {})
    assert clock.time(latest=4000, now=5001) == 1000


def test_on_event_time_it_moves_once_the_other_sources_have_been_read_as_far():
    clock = Clock("events", ["a", "b"])
    for source in "ab":
        clock.read(source, 1000, NONE, {})
    assert clock.time(latest=500, now=1001) is None
    for source in "ab":
        clock.read(source, 1002, NONE, {})
    assert clock.time(latest=500, now=1003) == 500
    assert clock.time(latest=500, now=9999) == 500
