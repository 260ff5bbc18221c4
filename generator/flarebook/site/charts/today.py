"""The charts and the tables of today's forecast."""

import numpy as np
import pandas as pd

from flarebook.site.charts import kit
from flarebook.site.colours import colour_of
from flarebook.site.findings import listed
from flarebook.solar.forecast.forecaster import EARLIER_ACTIVITY
from flarebook.solar.forecast.issue import DISK
from flarebook.solar.forecast.now_model import TARGETS
from flarebook.solar.goes import class_flux, radio_blackout
from flarebook.solar.service.health import INPUTS, STATES
from flarebook.solar.service.today import Today

_COLOURS = (kit.ORANGE, kit.BLUE, kit.GREEN, "#CC79A7")
_FORECASTERS = {
    "p": kit.Series("Flarebook", colour_of("flarebook")),
    "noaa": kit.Series("NOAA", kit.BLUE),
}
_SOURCES = {
    "sharp": "SHARP",
    "summary": "sunspots",
    "flares": "past flares",
    EARLIER_ACTIVITY: "the flares before the gap",
    "climate": "the rate of M flares in the last months",
}
# By flag: its words in the table, and what those mean.
_CAUTIONS = {
    "limb": ("near the limb", "Beyond 70° of longitude, spots and fields are measured poorly."),
    "bad_quality": ("bad record", "Its SHARP record is of bad quality, and is not used."),
    "sudden_jump": ("odd record", "Its SHARP record is far off the earlier ones, and is not used."),
    "out_of_range": ("impossible values", "Some values of its SHARP record were set aside."),
    "incomplete": ("values estimated", "The model estimates the values that its data lack."),
    "old_sharp": ("old record", "The newest SHARP record is over 4.5 hours old."),
    "old_summary": ("old summary", "The newest summary of sunspots is over a day old."),
    "no_flare_history": ("latest flares unknown", "No list tells of this region's latest flares."),
    "no_forecast": ("no usable data", "Nothing is known from which to forecast it."),
}
BLACKOUTS = {target: radio_blackout(class_flux(target)) for target in TARGETS}
CHANCE_HEADS = {
    f"p_{target}": f"{target.upper()}+" + f" ({level})" * bool(level)
    for target, level in BLACKOUTS.items()
}
_FLARES_SHOWN = 8  # and more, if more are M1 or above
_SAVED_TIME = "%Y-%m-%d %H:%M"  # a saved table must tell its year and its time of issue
_MARKS_ON_A_LINE = 12
_LABEL_WIDTH, _LABEL_HEIGHT = 0.3, 0.2  # in solar radii, on the map of the disk
_WEEK_MS = 7 * 24 * 3600 * 1000


def moment(time: pd.Timestamp) -> str:
    return f"{time.day} {time:%b %Y, %H:%M} UTC"


def whole_percent(chance: float) -> str:
    if pd.isna(chance):
        return "unknown"
    return "over 99%" if chance > 0.99 else "under 1%" if chance < 0.01 else f"{chance:.0%}"


def sources(rests_on: str) -> str:
    return listed(_SOURCES[name] for name in rests_on.split(",")) if rests_on else "nothing"


def last_day(today: Today) -> str:
    """The flares of the last 24 hours, in a sentence or two."""
    flares, health = today.flares, today.disk["flares_health"]
    if health in ("not_given", "broken"):
        return "There is no flare list, so the flares of the last 24 hours are unknown."
    doubt = "" if health == "sound" else " The list may lack some."
    if flares.empty:
        return f"No flare is listed for the last 24 hours.{doubt}"
    first, large = flares.iloc[0], (flares["flux"] >= class_flux("m1")).sum()
    region = "" if pd.isna(first["noaa_ar"]) else f" in region {first['noaa_ar']}"
    level = radio_blackout(first["flux"])
    return (
        f"The largest flare of the last 24 hours was {first['goes_class']}{region}, at "
        f"{moment(first['peak'])}{f' (radio blackout {level})' * bool(level)}. "
        f"Flares listed: {len(flares)}, with {large or 'none'} of M1 or above.{doubt}"
    )


def flare_rows(today: Today) -> pd.DataFrame:
    flares = today.flares
    flares = flares[(flares.index < _FLARES_SHOWN) | (flares["flux"] >= class_flux("m1"))]
    return flares.assign(
        peak_utc=flares["peak"].dt.strftime(_SAVED_TIME),
        region=flares["noaa_ar"].astype("str"),
        blackout=flares["flux"].map(radio_blackout),
    )


def flares_caption(today: Today) -> str:
    shown, count = len(flare_rows(today)), len(today.flares)
    return "The largest first." if shown == count else f"The {shown} largest of {count}."


def window_rows(today: Today) -> pd.DataFrame:
    rows = today.forecasts[today.forecasts["scope"] == DISK]
    return _dated(rows.assign(window=rows["window_hours"].astype("str") + " hours"))


def input_rows(today: Today) -> pd.DataFrame:
    disk = today.disk
    rows = [
        (title, STATES[disk[f"{name}_health"]], disk[f"{name}_age_hours"], today.issued)
        for name, title in INPUTS.items()
    ]
    table = pd.DataFrame(rows, columns=["input", "health", "age", "issued"])
    return _dated(table.assign(age=table["age"].map("{:.1f}".format, na_action="ignore")))


def outlook_rows(today: Today) -> pd.DataFrame:
    assert today.outlook is not None
    return _dated(today.outlook.assign(day=today.outlook["date"].dt.strftime("%Y-%m-%d, %a")))


def logged_rows(today: Today) -> pd.DataFrame:
    assert today.logged_scores is not None
    kinds = today.logged_scores["recomputed"].map({False: "As issued", True: "Recomputed"})
    return today.logged_scores.assign(kind=kinds)


def region_rows(today: Today) -> pd.DataFrame:
    """Today's regions, with their names, places and flags in words."""
    regions = today.regions
    by_window = today.forecasts.pivot(index="scope", columns="window_hours", values="p_m1")
    ages = (regions["issued"] - regions["data_time"]) / pd.Timedelta(hours=1)
    return _dated(regions).assign(
        region=regions["scope"],
        place=list(map(_place, regions["lat"], regions["lon"])),
        m1_in_6h=regions["scope"].map(by_window[6]),
        m1_in_12h=regions["scope"].map(by_window[12]),
        age=ages.round().astype(int),
        sources=regions["rests_on"].map(sources),
        cautions=[", ".join(_cautions(flags, today)) for flags in regions["flags"]],
    )


def cautions_shown(today: Today) -> dict[str, str]:
    return _cautions(",".join(today.regions["flags"]), today)


def why_no_regions(today: Today) -> str:
    states = {today.disk[f"{name}_health"] for name in ("summaries", "sharp")}
    if "sound" in states:
        return "No active region is listed on the disk."
    return "The regions are unknown, since there is no current summary or SHARP record."


def limb_in_words(today: Today) -> str:
    disk, sentences = today.disk, []
    if pd.notna(disk["limb_share"]):
        sentences.append(
            f"If an M1+ flare comes, the chance is {whole_percent(disk['limb_share'])} that it is "
            "from a region at or behind the limb, or from one that NOAA has not yet listed."
        )
    titles = {"just_set": "Just set in the west", "due_to_return": "Due to return in the east"}
    for name, title in titles.items():
        if disk["summaries_health"] not in ("not_given", "broken"):
            sentences.append(f"{title}: {disk[name].replace(',', ', ') or 'none'}.")
    return " ".join(sentences)


def thresholds_in_words(today: Today) -> str:
    levels = [f"{100 * value:g}% for {name.upper()}+" for name, value in today.thresholds.items()]
    opening = ", and when the whole Sun's chance in 24 hours crosses one of these thresholds: "
    return opening + listed(levels) if levels else ""


def disk_map(today: Today, target: str = "m1") -> kit.Chart | None:
    """The regions where they are seen, each with an area that follows its chance."""
    rows = today.regions.dropna(subset=["lat", "lon", f"p_{target}"])
    if rows.empty:
        return None
    lat, lon, chance = (
        np.radians(rows["lat"]),
        np.radians(rows["lon"].clip(-90, 90)),
        rows[f"p_{target}"],
    )
    around = np.linspace(0, 2 * np.pi, 91)
    x, y = (np.cos(lat) * np.sin(lon)).to_numpy(), np.sin(lat).to_numpy()
    # A label goes below its mark if another region lies just above it.
    across, up = x - x[:, None], y - y[:, None]
    is_crowded = ((np.abs(across) < _LABEL_WIDTH) & (up > 0) & (up < _LABEL_HEIGHT)).any(axis=1)
    spots = {
        "x": x,
        "y": y,
        "mode": "markers+text",
        "text": rows["scope"],
        "textposition": np.where(is_crowded, "bottom center", "top center").tolist(),
        "cliponaxis": False,
        "hovertext": rows["scope"] + ": " + chance.map(whole_percent),
        "hoverinfo": "text",
        "marker": {"size": 5 + 35 * np.sqrt(chance), "color": kit.ORANGE},
        "showlegend": False,
    }
    frame = {"range": [-1.1, 1.1], "showgrid": False, "zeroline": False, "constrain": "domain"}
    layout = {
        "xaxis": kit.axis("East to west (solar radii)", **frame),
        "yaxis": kit.axis("North (solar radii)", scaleanchor="x", **frame),
    }
    data = rows[["issued", "scope", "lat", "lon", f"p_{target}"]]
    return kit.Chart([kit.guide(np.cos(around), np.sin(around)), spots], layout, data, 360)


def recent_course(today: Today) -> kit.Chart:
    """The last days of the whole Sun and of the likeliest regions."""
    colours = zip(today.regions["scope"], _COLOURS, strict=False)
    styles = {DISK: kit.Series("Whole Sun", kit.GREY)}
    styles |= {scope: kit.Series(scope, colour) for scope, colour in colours}
    rows = today.recent.loc[today.recent["scope"].isin(styles), ["issued", "scope", "p_m1"]]
    traces = kit.line_traces(rows, "issued", "p_m1", "scope", styles, marks=True)
    for trace in traces:
        trace["marker"]["maxdisplayed"] = _MARKS_ON_A_LINE
    yaxis = kit.axis("Probability", rangemode="tozero")
    return kit.Chart(traces, {"xaxis": kit.axis("Time (UTC)"), "yaxis": yaxis}, rows, 360)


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


def _dated(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(issued_utc=rows["issued"].dt.strftime(_SAVED_TIME))


def _cautions(flags: str, today: Today) -> dict[str, str]:
    """Keywords that every record lacks are named once on the page, and not for each region."""
    raised = {*flags.split(",")} - ({"incomplete"} if today.absent_keywords else set())
    return dict(words for flag, words in _CAUTIONS.items() if flag in raised)


def _place(lat: float, lon: float) -> str | None:
    if pd.isna(lat) or pd.isna(lon):
        return None
    return f"{'S' if lat < 0 else 'N'}{abs(lat):02.0f}{'E' if lon < 0 else 'W'}{abs(lon):02.0f}"
