"""The columns of the scoreboard."""

from flarebook.io.columns import Column, by_name

SCOREBOARD_COLUMNS = by_name(
    Column("period", "Period", "The year, or the run of years, that is scored."),
    Column("chosen_on", "Chosen on", "The years on which the threshold had the highest TSS."),
    Column("days", "Days", "How many days of the period have an outcome.", "", "meta.number"),
    Column("days_issued", "Days forecast", "On how many of them it forecast.", "", "meta.number"),
    Column(
        "event_days", "Flare days", "On how many a flare of the class began.", "", "meta.number"
    ),
    Column("mean_forecast", "Mean forecast", "The mean of the probabilities that were scored."),
    Column(
        "own_bs", "Brier score on shared days", "Its Brier score on the days that both forecast."
    ),
    Column(
        "flarebook_bs", "Flarebook's Brier score", "Flarebook's, on the days that both forecast."
    ),
    Column("gain", "Flarebook's gain", "The share by which Flarebook's Brier score is the lower."),
    Column("gain_low", "Gain, low", "The low end of the gain's 95% interval."),
    Column("gain_high", "Gain, high", "The high end of the gain's 95% interval."),
)
