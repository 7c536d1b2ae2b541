"""When the system's clock is believed."""

import pytest

from monitor.engine.wall import WallClock
from monitor.times import DAY, HOUR, MINUTE, SECOND

START = 20_000 * DAY


class Machine:
    def __init__(self, saved=None, error=0):
        self.uptime, self.error = 0, error
        self.clock = WallClock(lambda: START + self.uptime + self.error, lambda: self.uptime, "boot", saved or {})

    def after(self, duration, decided=None):
        """How far the clock is ahead of the start plus the uptime. `decided` is on the same scale."""
        self.uptime += duration
        if decided is not None:
            self.clock.witness(START + self.uptime + decided)
        return self.clock.now() - START - self.uptime


def test_a_small_correction_is_followed_at_once():
    machine = Machine()
    machine.error = -20 * SECOND
    assert machine.after(0) == -20 * SECOND


@pytest.mark.parametrize("jump", [40 * DAY, -40 * DAY, HOUR])
def test_decisions_say_which_clock_is_right(jump):
    machine = Machine()
    machine.error = jump
    assert {machine.after(50 * MINUTE, decided=-MINUTE) for _ in range(100)} == {0}
    latest_possible = START + machine.uptime + max(jump, 0)
    assert machine.clock.latest_possible() == latest_possible
    assert machine.after(0, decided=jump - MINUTE) == jump
    assert machine.clock.latest_possible() == latest_possible


def test_a_jump_that_nothing_speaks_against_is_followed_after_an_hour_but_proves_nothing():
    machine = Machine()
    machine.error = 40 * DAY
    assert [machine.after(wait) for wait in (DAY, 59 * MINUTE, 2 * MINUTE)] == [0, 0, 40 * DAY]
    machine.after(3 * DAY, decided=0)
    assert machine.clock.proven() == START + machine.uptime
    machine.error = 0
    assert machine.after(0) == 0


def test_a_leap_is_proven_by_a_decision_once_it_has_lasted_a_day():
    machine = Machine({"time": START - 40 * DAY})
    machine.after(23 * HOUR, decided=0)
    assert machine.clock.now() - machine.clock.proven() == 40 * DAY
    machine.after(2 * HOUR, decided=0)
    assert machine.clock.now() == machine.clock.proven()


def test_a_machine_that_boots_in_the_past_goes_on_from_the_stored_time_until_it_is_set():
    machine = Machine({"time": START - HOUR}, error=-START)
    assert [machine.after(0), machine.after(2 * HOUR)] == [-HOUR, -HOUR]
    machine.error = 0
    assert machine.after(0) == 0
