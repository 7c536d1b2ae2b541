"""Turns the ledger into the status that the daemon shows, as often as that can be afforded."""

import time
from dataclasses import replace

from monitor.config.settings import Settings
from monitor.engine import snapshot
from monitor.engine.beginning import settle_beginning
from monitor.engine.lookout import Lookout
from monitor.engine.pace import Pace
from monitor.engine.status import Status
from monitor.ledger.ledger import Ledger
from monitor.queries.question import View
from monitor.queries.silences import Silences, silences
from monitor.times import MINUTE

_USUAL_PERIOD_SECONDS = 4
# In a backlog, a status waits this long for the next batch, and the last status may get this old.
_NEXT_BATCH_SECONDS, _BACKLOG_PERIOD_SECONDS = 2.5, 20


class Publisher:
    def __init__(self, ledger: Ledger, settings: Settings) -> None:
        self._ledger = ledger
        self._settings = settings
        self._lookout = Lookout()
        self._pace, self._last_cost = Pace(), 0.0
        self._published = time.monotonic()
        # By source, until when its next batch is waited for.
        self._backlogs: dict[str, float] = {}
        self._has_read_all = False
        # The batch and the minute of the latest silences, and the edge as well of the latest snapshot.
        self._heard: tuple[tuple[int, int], Silences] | None = None
        self._shown: tuple[int, ...] | None = None
        # The edge as of which events last expired.
        self._expired: int | None = None

    @property
    def due(self) -> float:
        """When the next status may be made, by the monotonic clock."""
        return self._pace.due

    def go_on_with(self, reopened: Ledger) -> None:
        """It keeps its outlook, so that no alarm leaves the scrape meanwhile."""
        self._ledger = reopened
        self.forget()

    def forget(self) -> None:
        """Makes the next status afresh, and at once."""
        self._last_cost, self._heard, self._shown = 0.0, None, None
        self._pace.forgive()
        self._backlogs.clear()
        self._lookout.restart()

    def note(self, source: str, has_more: bool) -> None:
        """Says whether more of a backlog follows the batch. Few large passes count that faster than many small ones."""
        self._backlogs[source] = time.monotonic() + _NEXT_BATCH_SECONDS if has_more else 0

    def _is_due(self) -> bool:
        put_off = min(max(self._backlogs.values(), default=0), self._published + _BACKLOG_PERIOD_SECONDS)
        return time.monotonic() >= max(self.due, put_off)

    def publish(self, status: Status, proposed: int | None, caught_up: int | None, has_read_all: bool) -> Status | None:
        """The next status, if one is due. `proposed` and `caught_up` come from the clock."""
        if has_read_all and not self._has_read_all:
            self._has_read_all = True
            self.forget()
        has_outlook, is_due = self._lookout.work(), self._is_due()
        if not (is_due or has_outlook):
            return None
        ledger, began, surveyed = self._ledger, time.monotonic(), self._lookout.spent
        clock = max(proposed or 0, ledger.marks.clock or 0)
        if clock < (status.clock or 0):  # A false leap was taken back, so its alarms must go as well.
            self.forget()
            self._lookout.outlook, has_outlook = None, False
        state: tuple[int, ...] = (ledger.marks.batch,)
        if has_read_all and (self._shown or ())[:1] != state:
            settle_beginning(ledger, self._settings)
        if not ledger.is_counted:
            self.forget()
            return None
        # A clock of events comes a round after the sources' ends, and the counting need not wait for it.
        if all(source.complete_at for source in status.sources.values()):
            ledger.count()
        if status.ready:
            ledger.tidy()
        if clock:
            quiet = self._silences(clock)
            view = View(ledger, self._settings, clock, self._settings.edge(quiet.heard))
            state += (clock // MINUTE, view.edge)
            self._advance(clock, caught_up and min(caught_up, quiet.heard), state)
            has_outlook = has_outlook or self._lookout.begin(view, quiet, state)
            if state != self._shown or has_outlook:
                status = self._with_snapshot(status, view, quiet)
            if status.snapshot and status.snapshot.needs_survey and self._lookout.begin(view, quiet, state, True):
                status = self._with_snapshot(status, view, quiet)
        if is_news := state != self._shown:
            status = replace(status, reject_totals=ledger.reject_totals(), rejects=ledger.rejects())
        self._shown, self._published = state, began
        if is_due:
            self._rest(began, time.monotonic() - began - (self._lookout.spent - surveyed), is_news)
        ready = status.ready or (self._has_read_all and (has_outlook or not clock))
        return replace(status, clock=clock or None, cutoff=ledger.marks.cutoff, ready=ready)

    def _advance(self, clock: int, expire_as_of: int | None, state: tuple[int, ...]) -> None:
        """A clock that moves no edge, and is still in its minute, is not worth a sync of the disk."""
        expiring = expire_as_of and self._settings.edge(min(expire_as_of, clock))
        if (state, expiring) == (self._shown, self._expired):
            self._ledger.marks.clock = clock
        else:
            self._ledger.advance(clock, expire_as_of)
            self._expired = expiring

    def _with_snapshot(self, status: Status, view: View, quiet: Silences) -> Status:
        lengths = self._settings.window_lengths
        return replace(status, snapshot=snapshot.take(view, lengths, quiet, self._lookout.outlook, retire=True))

    def _rest(self, began: float, spent: float, is_news: bool) -> None:
        """Counting takes a fortieth of the time while that keeps the figures fresh, or else a quarter."""
        # One long pass, as after a backlog, says nothing of the next, and must not leave them stale.
        cost, self._last_cost = min(spent, self._last_cost), spent if is_news else self._last_cost
        period = max(min(40 * cost, _USUAL_PERIOD_SECONDS), cost + min(3 * cost, 10))
        self._pace.charge(began, period, least_pause=0.5)

    def _silences(self, clock: int) -> Silences:
        minute = (self._ledger.marks.batch, clock // MINUTE)
        if not self._heard or self._heard[0] != minute:
            self._heard = minute, silences(self._ledger, self._settings, clock)
        quiet = self._heard[1]
        return quiet if quiet.is_holding else replace(quiet, heard=clock)
