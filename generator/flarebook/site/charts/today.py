"""The charts and the tables of today's forecast."""

import numpy as np
import pandas as pd

from flarebook.site.charts import kit
from flarebook.site.colours import colour_of
from flarebook.site.findings import listed
from flarebook.solar.service.today import Today

_COLOURS = (kit.ORANGE, kit.BLUE, kit.GREEN, "#CC79A7", kit.GREY)
_FORECASTERS = {
    "p": kit.Series("Flarebook", colour_of("flarebook")),
    "noaa": kit.Series("NOAA", kit.BLUE),
}
_SOURCES = {"sharp": "SHARP", "summary": "sunspots", "flares": "past flares"}
_CAUTIONS = {
    "limb": "near the limb",
    "bad_quality": "bad record",
    "sudden_jump": "bad record",
    "out_of_range": "impossible values",
    "incomplete": "keywords missing",
    "old_summary": "old summary",
    "no_flare_history": "past flares unknown",
    "no_forecast": "no usable data",
}
_MARKS_ON_A_LINE = 12
_WEEK_MS = 7 * 24 * 3600 * 1000


def moment(time: pd.Timestamp) -> str:
    return f"{time.day} {time:%b %Y, %H:%M} UTC"


def whole_percent(chance: float) -> str:
    return "over 99%" if chance > 0.99 else "under 1%" if chance < 0.01 else f"{chance:.0%}"


def sources(rests_on: str) -> str:
    return listed(_SOURCES[name] for name in rests_on.split(",")) if rests_on else "nothing"


def outlook_rows(today: Today) -> pd.DataFrame:
    """The three days, with their dates in words."""
    assert today.outlook is not None
    return today.outlook.assign(
        day=[f"{date:%a} {date.day} {date:%b}" for date in today.outlook["date"]]
    )


def region_rows(today: Today) -> pd.DataFrame:
    """Today's regions, with their names, places, times and flags in words."""
    regions = today.regions
    cautions = [
        ", ".join(
            dict.fromkeys(text for flag, text in _CAUTIONS.items() if flag in flags.split(","))
        )
        for flags in regions["flags"]
    ]
    return regions.assign(
        region=_names(regions),
        harp=regions["harpnum"].astype("str"),
        place=list(map(_place, regions["lat"], regions["lon"])),
        record=[f"{time.day} {time:%b, %H:%M}" for time in regions["data_time"].dt.round("min")],
        age=regions["age_hours"].round().astype(int),
        sources=regions["rests_on"].map(sources),
        cautions=cautions,
    )


def disk_map(today: Today, target: str) -> kit.Chart | None:
    """The regions where they are seen, each with an area that follows its chance."""
    rows = region_rows(today).dropna(subset=["lat", "lon", f"p_{target}"])
    if rows.empty:
        return None
    lat, lon, chance = (
        np.radians(rows["lat"]),
        np.radians(rows["lon"].clip(-90, 90)),
        rows[f"p_{target}"],
    )
    around = np.linspace(0, 2 * np.pi, 91)
    spots = {
        "x": np.cos(lat) * np.sin(lon),
        "y": np.sin(lat),
        "mode": "markers+text",
        "text": rows["noaa_ars"].str.partition(",")[0],
        "textposition": "top center",
        "cliponaxis": False,
        "hovertext": rows["region"] + ": " + chance.map(whole_percent),
        "hoverinfo": "text",
        "marker": {"size": 5 + 35 * np.sqrt(chance), "color": kit.ORANGE},
        "showlegend": False,
    }
    frame = {"range": [-1.1, 1.1], "showgrid": False, "zeroline": False, "constrain": "domain"}
    layout = {
        "xaxis": kit.axis("East to west (solar radii)", **frame),
        "yaxis": kit.axis("North (solar radii)", scaleanchor="x", **frame),
    }
    data = rows[["noaa_ars", "harpnum", "lat", "lon", f"p_{target}"]]
    return kit.Chart([kit.guide(np.cos(around), np.sin(around)), spots], layout, data, 360)


def recent_course(today: Today, target: str) -> kit.Chart:
    """The last days of the likeliest regions."""
    assert today.recent is not None
    first = today.regions[today.regions["harpnum"].isin(today.recent["harpnum"])].head(
        len(_COLOURS)
    )
    styles = {
        harp: kit.Series(name, colour)
        for harp, name, colour in zip(first["harpnum"], _names(first), _COLOURS, strict=False)
    }
    traces = kit.line_traces(today.recent, "time", f"p_{target}", "harpnum", styles, marks=True)
    for trace in traces:
        trace["marker"]["maxdisplayed"] = _MARKS_ON_A_LINE
    yaxis = kit.axis("Probability", rangemode="tozero")
    return kit.Chart(traces, {"xaxis": kit.axis("Time (UTC)"), "yaxis": yaxis}, today.recent, 360)


def past_days(today: Today, target: str) -> kit.Chart:
    """Each day's forecast by Flarebook and by NOAA, under marks for the days that flared."""
    assert today.days is not None
    columns = {f"{who}_{target}": who for who in _FORECASTERS}
    days = today.days[["date", *columns, f"observed_{target}"]]
    lines = days.rename(columns=columns).dropna(axis="columns", how="all")
    lines = lines.melt("date", lines.columns.intersection(list(_FORECASTERS)), "who", "chance")
    flared = days["date"][days[f"observed_{target}"].fillna(False)]
    marks = {
        "x": flared,
        "y": [1.04] * len(flared),
        "name": "A flare came",
        "mode": "markers",
        "marker": {"symbol": "triangle-down", "size": 9, "color": kit.GREY},
        "hoverinfo": "x",
    }
    traces = kit.line_traces(lines, "date", "chance", "who", _FORECASTERS, marks=True)
    layout = {
        "xaxis": kit.axis(
            "Day (UT)", dtick=_WEEK_MS if len(days) > 7 else _WEEK_MS / 7, tickformat="%-d %b"
        ),
        "yaxis": kit.axis("Probability", range=[-0.02, 1.09]),
    }
    return kit.Chart([*traces, marks], layout, days, 320)


def _names(regions: pd.DataFrame) -> list[str]:
    return [
        numbers.replace(",", ", ") or f"HARP {harp}"
        for numbers, harp in zip(regions["noaa_ars"], regions["harpnum"], strict=True)
    ]


def _place(lat: float, lon: float) -> str | None:
    if pd.isna(lat) or pd.isna(lon):
        return None
    return f"{'S' if lat < 0 else 'N'}{abs(lat):02.0f}{'E' if lon < 0 else 'W'}{abs(lon):02.0f}"
