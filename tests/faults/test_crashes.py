from random import Random

from tests.faults.killing import kill_repeatedly
from tests.faults.load import Load
from tests.support.inputs import monitor
from tests.support.servers import daemon


def test_kills_under_load_and_a_second_daemon_change_no_count(tmp_path, broker):
    load = Load(tmp_path, broker)
    with load.flowing():
        kill_repeatedly(load.config, 4, Random())
    with daemon(load.config) as running:
        second = monitor("run", load.config)
        assert second.code and "in use by another daemon" in second.err
        load.until_counted(running)
