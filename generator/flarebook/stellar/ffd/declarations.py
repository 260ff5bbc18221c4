"""The columns of a flare frequency distribution."""

from flarebook.io.columns import Column, by_name

_PER_DAY = "d**-1"


def _with_interval(column: Column, kind: str) -> tuple[Column, ...]:
    ends = (
        Column(
            f"{column.name}_{end}",
            f"{column.label}, {end}",
            f"The {end} end of its 95% interval{kind}.",
            column.unit,
            f"stat.error;stat.{extreme}",
        )
        for end, extreme in (("low", "min"), ("high", "max"))
    )
    return (column, *ends)


FFD_COLUMNS = by_name(
    Column("sample", "Sample", "The curves that the row is about.", ucd="meta.id"),
    Column("flares_above", "Flares", "Flares measured at this size or above.", ucd="meta.number"),
    Column(
        "weighted_flares",
        "Weighted flares",
        "Those flares, each counted by its probability.",
        ucd="meta.number",
    ),
    Column(
        "observed_rate",
        "Observed rate",
        "The weighted flares, for each day that one source was watched.",
        _PER_DAY,
        "arith.rate",
    ),
    Column(
        "completeness",
        "Completeness",
        "The injected flares of this true size that the search found, for each one that peaked "
        "while a source was watched; at most 1.",
        ucd="stat.probability",
    ),
    *_with_interval(
        Column(
            "corrected_rate",
            "Corrected rate",
            "The rate above this true size, allowing for missed flares and for errors of size. "
            "Missing where too few flares are found to correct it.",
            _PER_DAY,
            "arith.rate",
        ),
        ", from the number of flares and the errors of the correction",
    ),
    Column(
        "rate_limit",
        "Upper limit",
        "For a sample without flares, the 95% upper limit on the rate above this size.",
        _PER_DAY,
        "arith.rate;stat.max",
    ),
    *_with_interval(
        Column(
            "fitted_rate",
            "Fitted rate",
            "The rate above this true size, by the power law.",
            _PER_DAY,
            "arith.rate",
        ),
        "",
    ),
    *_with_interval(
        Column(
            "index",
            "Index",
            "The sample's power-law index: dN/dE falls as E to the power of minus this. The rate "
            "above a size falls with a slope that is 1 less.",
            ucd="stat.fit.param",
        ),
        "; missing if the flares do not bound it",
    ),
    Column("flares_fitted", "Flares fitted", "The flares in the fit.", ucd="meta.number"),
    Column(
        "rates_differ",
        "Rates differ",
        "Whether the sample's more and less sensitive curves flare at different rates. If so, the "
        "mean rate is given only at sizes that all of them show.",
        ucd="meta.code",
    ),
    Column(
        "days_watched",
        "Watched",
        "The exposure of the curves that could show a flare. Each moment of an object counts once.",
        "d",
        "time.duration",
    ),
    Column(
        "repeated_days",
        "Watched twice",
        "The further exposure at moments that a better curve of the same object covers. Neither it "
        "nor its flares count.",
        "d",
        "time.duration",
    ),
    Column("objects", "Objects", "The number of objects that were watched.", ucd="meta.number"),
)
"""Beside these, the size: `energy`, or `fluence` with its `unit`."""
