from random import Random

from tests.faults.killing import kill_repeatedly
from tests.faults.load import Load
from tests.support.inputs import monitor
from tests.support.servers import daemon


def test_kills_under_load_lose_nothing_and_count_nothing_twice(tmp_path, broker):
    load = Load(tmp_path, broker)
    with load.flowing():
        kill_repeatedly(load.config, 4, Random())
    assert load.acknowledged
    with daemon(load.config) as running:
        load.until_counted(running)


def test_a_second_daemon_on_the_same_state_is_refused(tmp_path):
    load = Load(tmp_path)
    with daemon(load.config) as running:
        with load.flowing():
            second = monitor("run", load.config)
        assert second.code and "in use by another daemon" in second.err
        load.until_counted(running)
