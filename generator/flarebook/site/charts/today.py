"""The chart and the table of today's forecast."""

import pandas as pd

from flarebook.site.charts import kit
from flarebook.solar.today import Today

_COLOURS = (kit.ORANGE, kit.BLUE, kit.GREEN, "#CC79A7", kit.GREY)
_CAUTIONS = {
    "limb": "near the limb",
    "bad_quality": "bad record",
    "incomplete": "predictors missing",
    "no_flare_history": "past flares unknown",
}


def region_rows(today: Today) -> pd.DataFrame:
    """Today's regions, with their names, times and flags in words."""
    regions = today.regions
    cautions = [
        ", ".join(words for flag, words in _CAUTIONS.items() if flag in flags.split(","))
        for flags in regions["flags"]
    ]
    return regions.assign(
        harp=regions["harpnum"].astype("str"),
        noaa=regions["noaa_ars"].str.replace(",", ", ").replace("", "unnumbered"),
        record=regions["time"].dt.strftime("%H:%M"),
        cautions=cautions,
    )


def recent_course(today: Today, target: str) -> kit.Chart:
    """The last days of the likeliest regions."""
    first = today.regions.head(len(_COLOURS))
    styles = {
        harp: kit.Series(f"NOAA {noaa}" if noaa else f"HARP {harp}", colour)
        for harp, noaa, colour in zip(first["harpnum"], first["noaa_ars"], _COLOURS, strict=False)
    }
    traces = kit.line_traces(today.recent, "time", f"p_{target}", "harpnum", styles, marks=True)
    for trace in traces:
        trace["marker"]["maxdisplayed"] = 12
    yaxis = kit.axis("Probability", rangemode="tozero")
    return kit.Chart(traces, {"xaxis": kit.axis("Time (UTC)"), "yaxis": yaxis}, today.recent, 360)
