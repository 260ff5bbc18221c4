"""The columns of the tables that compare methods."""

from flarebook.io.columns import Column, by_name

_PAIRED = ("bss", "tss", "auc")
_SCORES = (
    Column("acc", "ACC", "Accuracy: the share of forecasts that are right."),
    Column("tss", "TSS", "True skill statistic: the hit rate less the false alarm rate."),
    Column(
        "hss",
        "HSS",
        "Heidke skill score: the gain in accuracy over chance, as a share of that possible.",
    ),
    Column(
        "auc", "AUC", "Area under the ROC curve: the chance that an event outranks a non-event."
    ),
    Column(
        "bs", "BS", "Brier score: the mean squared error of the probabilities. Lower is better."
    ),
    Column(
        "bss",
        "BSS",
        "Brier skill score: 1 is perfect, 0 is always forecasting the test rows' rate.",
    ),
)


def _spread(score: Column) -> Column:
    meaning = f"The standard deviation of {score.label} over the replications."
    return Column(f"{score.name}_std", f"{score.label} deviation", meaning, ucd="stat.stdev")


def _bounds(name: str, label: str) -> list[Column]:
    return [
        Column(
            f"{name}_{end}", f"{label}, {end}", f"The {end} end of the 95% interval of `{name}`."
        )
        for end in ("low", "high")
    ]


def _difference(score: Column) -> list[Column]:
    name, label = f"{score.name}_difference", f"Difference in {score.label}"
    meaning = (
        f"The method's {score.label} minus that of the method it is compared with, on the same "
        "rows. For a candidate, the score with it minus the score without it."
    )
    return [Column(name, label, meaning), *_bounds(name, label)]


SCORE_COLUMNS = by_name(
    Column("protocol", "Protocol", "How the rows were split into a training and a test side."),
    Column("method", "Method", "What made the forecasts.", ucd="meta.id"),
    Column("family", "Family", "The kind of method."),
    Column("threshold", "Threshold", "The probability at or above which an event is forecast."),
    Column("n", "Forecasts", "How many forecasts were scored.", ucd="meta.number"),
    Column("events", "Events", "How many of the rows were events.", ucd="meta.number"),
    Column("repeats", "Replications", "How many splits the means are over.", ucd="meta.number"),
    *_SCORES,
    *map(_spread, _SCORES),
    *_bounds("bss", "BSS"),
    Column("rank", "Rank", "The place in the ranking, from 1.", ucd="stat.rank"),
    Column("index", "Composite index", "The mean of ACC, TSS and HSS, each scaled to its range."),
    Column("behind", "Behind the first", "The BSS of the first method minus that of this one."),
    *_bounds("behind", "Behind"),
    Column("difference", "Difference", "One method's score less another's, on the same splits."),
    *_bounds("difference", "Difference"),
    Column("against", "Against", "The method whose scores are subtracted."),
    *(column for score in _SCORES if score.name in _PAIRED for column in _difference(score)),
    Column("bss_without", "BSS without", "The method's BSS without the candidate."),
    Column("bss_with", "BSS with", "The method's BSS with the candidate, on the same rows."),
    Column(
        "bss_over_shuffled",
        "BSS over the control",
        "The BSS with the candidate, minus that with its values shuffled between the regions.",
    ),
    *_bounds("bss_over_shuffled", "BSS over the control"),
    Column(
        "helps",
        "Helps",
        "Whether the candidate raises the BSS by more than chance, over both its absence and the "
        "control, allowing for the number of methods.",
    ),
    Column(
        "split_unknown",
        "Split unknown",
        "Whether the forecasts name no split, so that their model may have seen the test rows.",
    ),
    Column("shared_regions", "Regions on both sides", "How many a typical split has."),
    Column("tied", "Tied", "Whether the interval of the difference holds 0."),
    Column(
        "too_few_events",
        "Too few events",
        "Whether the events lie in too few regions, stars or days to rank methods.",
    ),
    Column("event_units", "Regions with an event", "How many a typical test side has."),
    Column("rival", "Rival", "The best method of the other family: ML or statistics."),
    Column("margin", "Margin", "The BSS of this method minus that of its `rival`."),
    *_bounds("margin", "Margin"),
    Column("unconverged", "Unconverged fits", "How many fits stopped short of their optimum."),
    Column("repeat", "Replication", "The number of the split, from 0.", ucd="meta.id"),
    Column("side", "Side", "The row's side of the split: `train`, `validation` or `test`."),
    Column("hits", "Hits", "Events with a warning."),
    Column("misses", "Misses", "Events without a warning."),
    Column("false_alarms", "False alarms", "Warnings without an event."),
    Column("correct_nulls", "Correct nulls", "Neither a warning nor an event."),
    Column("pod", "Hit rate", "Probability of detection: the share of events with a warning."),
    Column("pofd", "False alarm rate", "The share of non-events with a warning."),
    Column("far", "False alarm ratio", "The share of warnings without an event."),
    Column("cost_loss", "Cost/loss ratio", "The cost of protecting over the loss it prevents."),
    Column(
        "relative_value",
        "Value",
        "What acting on the forecast saves, as a share of what a perfect one would.",
    ),
    Column("relative_value_std", "Value deviation", "Over the replications.", ucd="stat.stdev"),
    Column("metric", "Score", "The score that is compared: `tss` or `hss`."),
    Column("best", "Best", "The method with the highest score at this threshold."),
    Column("second", "Second", "The method with the next highest score."),
    Column("class_weight", "Class weight", "How many times more an error on an event costs."),
    Column("p_value", "p of the t-test", "From an unpaired t-test over overlapping replications."),
    Column("fisher", "Fisher score", "The spread between the classes over that within them."),
    Column("gini", "Gini importance", "The share of impurity that a forest removes with it."),
)
