"""Alerts and non-alerts, each scaled by how much of it is labelled."""

from dataclasses import dataclass

from monitor.config.join import Silence
from monitor.stats.intervals import Ratio, Sample, mixture, share, wilson
from monitor.stats.tally import Tally

# So few labels may all be incidents by chance.
_FEW = 5


def stood_for(hidden: float, hidden_weight: float, shown: float, shown_weight: float) -> bool:
    """Whether the weights are those of a hold-out, and stand for the unlabelled decisions that are there too."""
    return 0 < hidden == hidden_weight and hidden / 4 < shown_weight - shown < 4 * hidden


@dataclass(frozen=True)
class Side:
    positive: Tally
    negative: Tally
    unlabelled: Tally

    @classmethod
    def of(cls, tally: Tally, alert: bool, silence: Silence) -> "Side":
        negative = {"false", "none"} if silence == "negative" else {"false"}
        return cls(
            tally.of("decision", alert, {"true"}),
            tally.of("decision", alert, negative),
            tally.of("decision", alert, {"none", "unobservable"} - negative),
        )

    @property
    def labelled(self) -> int:
        return self.positive.n + self.negative.n

    @property
    def is_hold_out(self) -> bool:
        return stood_for(
            self.unlabelled.n, self.unlabelled.weight, self.labelled, self.positive.weight + self.negative.weight
        )

    @property
    def size(self) -> float:
        """The items on this side, labelled or not."""
        return (
            self.records if self.is_hold_out else self.positive.weight + self.negative.weight + self.unlabelled.weight
        )

    @property
    def has_only_reports(self) -> bool:
        """Its few labels are all incidents, so they are no sample of it."""
        return not self.negative.n and _FEW < self.positive.n < self.unlabelled.n

    @property
    def records(self) -> int:
        return self.labelled + self.unlabelled.n

    @property
    def coverage(self) -> float | None:
        return self.labelled / self.records if self.records else None

    @property
    def blind(self) -> bool:
        """It has decisions, and no label on any."""
        return self.coverage == 0

    @property
    def sampled(self) -> bool:
        return any(cell.weight != cell.n for cell in (self.positive, self.negative, self.unlabelled))

    @property
    def scale(self) -> float:
        """The items that a labelled decision stands for, on average."""
        return self.size / self.labelled if self.labelled else 1.0

    @property
    def label_scale(self) -> float:
        """The part of the scale that is due to missing labels."""
        return self.size / (self.positive.weight + self.negative.weight) if self.labelled else 1.0

    def sample(self, cell: Tally) -> Sample:
        if not cell.n:
            return Sample(0, self.scale)
        # Unequal weights carry less evidence than their number: this is Kish's effective size.
        weight = cell.weight_squared / cell.weight
        return Sample(cell.weight / weight, weight * self.label_scale)

    def amount(self, cell: Tally) -> float:
        """The money in a cell, with its share of the unlabelled decisions' money."""
        labelled = self.positive.amount + self.negative.amount
        if not self.unlabelled.n or not labelled:
            return cell.amount
        return cell.amount * (self.label_scale if self.is_hold_out else 1 + self.unlabelled.amount / labelled)

    @property
    def positives(self) -> Sample:
        return self.sample(self.positive)

    @property
    def negatives(self) -> Sample:
        return self.sample(self.negative)


def prevalence(tp: Sample, fp: Sample, fn: Sample, tn: Sample, records: tuple[float, float]) -> Ratio | None:
    """`records` are those of the alerts and of the others, labelled or not, which tell how large each side is."""
    if tp.scale == fp.scale == fn.scale == tn.scale:
        return wilson(tp.seen + fn.seen, tp.seen + fp.seen + fn.seen + tn.seen)
    alerts, others = share(tp, fp), share(fn, tn)
    if not (alerts and others):
        return alerts or others
    sizes = (tp.total + fp.total, fn.total + tn.total)
    alert_share = share(*(Sample(count, size / count) for count, size in zip(records, sizes, strict=True)))
    return mixture(alerts, others, alert_share) if alert_share else None
