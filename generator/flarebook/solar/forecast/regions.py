"""Forecasts for active regions, from whatever is known of them."""

from collections.abc import Sequence

import pandas as pd

from flarebook.io.argument_types import checks_types
from flarebook.io.files import PathLike, Tables
from flarebook.io.flags import has_flag
from flarebook.run.errors import ConfigError, ModelError
from flarebook.run.provenance import reported
from flarebook.solar.archive.assemble import Archive
from flarebook.solar.archive.flare_list import FlareList
from flarebook.solar.archive.gaps import has_gap
from flarebook.solar.archive.observations import Observations, read_observations
from flarebook.solar.flags import add_flags
from flarebook.solar.forecast.forecaster import EARLIER_ACTIVITY, Forecaster, source_names
from flarebook.solar.forecast.region_inputs import inputs_of
from flarebook.solar.forecast.regions_on_disk import (
    Regions,
    is_in_a_harp,
    summary_regions,
)
from flarebook.solar.forecast.spots import SPOT_INPUTS
from flarebook.solar.goes import CLASS_MEANING

_LEAST_FLARING = 0.1  # in any sum of past flares, for there to be some activity to carry on


@checks_types
def forecast(
    paths: Tables | None = None,
    model: PathLike | Forecaster | None = None,
    flares: Tables | None = None,
    regions: Tables | None = None,
    *,
    summaries: Tables | None = None,
    columns: dict[str, str] | None = None,
    explain: bool = False,
    strict: bool = False,
) -> pd.DataFrame:
    """The chance of a flare from each active region, in the 24 hours after each time.

    Args:
        paths: SHARP tables or FITS patches. Give each region's last day or two, for its trends.
        model: A built site's folder, or its `solar-model.json`. Default: the model that ships.
        flares: GOES event lists, with which each region's past flares count too.
        regions: JSOC's map of HARPs to NOAA regions, for records without `NOAA_ARS`.
        summaries: Solar Region Summaries. A region with no SHARP record that day is forecast from
            them.
        columns: Flarebook's name for a column = its name in your tables.
        explain: Add each input's SHAP value, as `shap_<target>_<input>`.
        strict: Stop at a file that cannot be read, instead of skipping it.

    Returns:
        A row for each region and time: `harpnum`, `time`, `noaa_ars`, `p_m1` and `p_c1` (or the
        model's other targets), `p_x1`, `rests_on` and `flags`. Classes are those that NOAA reported
        at that time. A row of which nothing is known has no probability.

    >>> import flarebook, pandas as pd
    >>> spots = {"date": "2024-05-10", "noaa_number": [3664, 3667], "area": [1090, 130]}
    >>> spots |= {"location": ["S19W34", "N28E36"], "mag_type": ["Beta-Gamma-Delta", "Alpha"]}
    >>> found = flarebook.forecast(summaries=pd.DataFrame(spots))
    >>> found.assign(likely=found["p_m1"] > 0.2)[["noaa_ars", "likely", "rests_on"]]
      noaa_ars  likely rests_on
    0    13664    True  summary
    1    13667   False  summary
    """
    forecaster = model if isinstance(model, Forecaster) else Forecaster.load(model)
    scope = forecaster.scope
    observations = read_observations(
        flares, summaries, paths, regions, predictors=scope.predictors, columns=columns
    )
    check_use(forecaster, observations, model if isinstance(model, PathLike) else "model")
    rows, inputs = _at_their_own_times(forecaster, observations)
    if "time" in rows and has_gap(observations.listed, rows["time"]).any():
        bridged = _at_their_own_times(forecaster, observations.bridged())
        rows, inputs = across_gaps(forecaster, Regions(rows, inputs), bridged, observations.listed)
    table = forecast_table(forecaster, rows, inputs)
    for target in targets_of(forecaster) if explain else ():
        values = forecaster.shap(inputs, target, rows.get("time"))
        table = table.join(values.add_prefix(f"shap_{target}_"))
    table.attrs["facts"] = {
        "window": f"{scope.window_hours:g} h from `time`",
        "flux_scale": CLASS_MEANING,
    }
    return reported(table, observations.left_out, strict=strict)


def across_gaps(
    forecaster: Forecaster, regions: Regions, bridged: Regions, listed: FlareList
) -> Regions:
    """Near a gap in the flare list, each row with the inputs that give the higher chance of M1+.

    So the flares that are known may raise a forecast, and those that are missing never lower it.
    `bridged` holds the same rows, from `Observations.bridged`. The rows gain `is_bridged`.
    """
    rows, is_near = regions.rows, has_gap(listed, regions.rows["time"])
    plain, raised = (
        forecaster.probability(each.inputs[is_near], "m1", rows["time"][is_near])
        for each in (regions, bridged)
    )
    is_bridged = (raised > plain).reindex(rows.index, fill_value=False)
    is_bridged &= bridged.inputs.filter(forecaster.history).max(axis="columns") > _LEAST_FLARING
    inputs = regions.inputs.mask(is_bridged, bridged.inputs, axis="index")
    rows = add_flags(rows, flare_gap=is_near & forecaster.rests_on(inputs)["flares"])
    return Regions(rows.assign(is_bridged=is_bridged), inputs)


def targets_of(forecaster: Forecaster) -> tuple[str, ...]:
    """Its own targets, and X1 if that is at most a decade beyond what it has learned."""
    further = ("x1",) if forecaster.has_learned("m1") else ()
    return tuple(dict.fromkeys([*forecaster.scope.targets, *further]))


def forecast_table(
    forecaster: Forecaster,
    rows: pd.DataFrame,
    inputs: pd.DataFrame,
    targets: Sequence[str] | None = None,
) -> pd.DataFrame:
    """What names each row, its probabilities, its labels if it has any, `rests_on` and `flags`."""
    names = rows.filter(["harpnum", "time", "noaa_ars"])
    if "harpnum" not in rows or "time" not in rows:
        names.insert(0, "row", rows.index + 1)
    chances = {
        f"p_{target}": forecaster.probability(inputs, target, rows.get("time"))
        for target in targets or targets_of(forecaster)
    }
    used = forecaster.rests_on(inputs)
    used[EARLIER_ACTIVITY] = rows.get("is_bridged", False)
    used["flares"] &= ~used[EARLIER_ACTIVITY]
    flagged = add_flags(
        rows,
        no_flare_history=~used["flares"],
        no_sharp=~used["sharp"] & inputs.columns.isin(forecaster.scope.predictors).any(),
        no_summary=~used["summary"]
        & (set(SPOT_INPUTS) <= set(inputs) and _reads_spots(forecaster)),
        incomplete=used["summary"] & inputs.filter(["spot_area", "spot_count"]).isna().any(axis=1),
        no_forecast=~used.any(axis="columns"),
        simulated=forecaster.scope.simulated,
    )
    table = names.assign(**chances).join(rows.filter(regex="^observed_"))
    return table.assign(rests_on=source_names(used), flags=flagged["flags"])


def check_use(forecaster: Forecaster, observations: Observations, source: PathLike) -> None:
    if not (observations.archive or observations.summaries):
        cure = "Give SHARP records, Solar Region Summaries (--summaries), or both"
        raise ConfigError("forecast", "there are no regions to forecast", cure)
    if not observations.archive:
        if not _reads_spots(forecaster):
            cause = "this model has not learned from Solar Region Summaries"
            raise ModelError(source, cause, "Give SHARP records, or leave out --model")
        return
    if forecaster.scope.simulated and not has_flag(observations.archive.rows, "simulated").all():
        cause = "this model was trained on simulated regions, and knows nothing of the real Sun"
        raise ModelError(source, cause, "Leave out --model, or give a site of real archives")
    is_placed = "harpnum" in observations.archive.rows and "time" in observations.archive.rows
    plain = forecaster.models.get("sharp")
    needs_trends = not plain or not set(plain.features) <= set(forecaster.scope.predictors)
    if not is_placed and (needs_trends or observations.summaries):
        cause = "it needs each row's HARP number and time, which the data lack"
        raise ModelError(source, cause, "Export the records with HARPNUM and T_REC")


def _reads_spots(forecaster: Forecaster) -> bool:
    return "summary" in forecaster.models


def _at_their_own_times(forecaster: Forecaster, observations: Observations) -> Regions:
    """A row for each SHARP record, and for each other sunspot group at its summary's issue."""
    parts, sums = [], forecaster.history
    if observations.summaries:
        groups = summary_regions(
            observations.summaries.issued, observations.summaries, observations.listed, sums
        )
        parts.append(_beside_records(groups, observations.archive))
    if observations.archive:
        parts.append(Regions(observations.archive.rows, inputs_of(observations.archive, sums)))
    return Regions(*(pd.concat(tables, ignore_index=True) for tables in zip(*parts, strict=True)))


def _beside_records(groups: Regions, archive: Archive | None) -> Regions:
    """The sunspot groups that have no SHARP record on their summary's day."""
    if archive is None:
        return _without_harps(groups)
    days, records = (
        rows.assign(time=rows["time"].dt.normalize()) for rows in (groups.rows, archive.rows)
    )
    is_alone = ~is_in_a_harp(days, records[["time", "noaa_ars"]].drop_duplicates())
    return _without_harps(Regions(groups.rows[is_alone], groups.inputs[is_alone]))


def _without_harps(groups: Regions) -> Regions:
    unknown = pd.Series(pd.NA, groups.rows.index, dtype="Int64")
    return Regions(groups.rows.assign(harpnum=unknown), groups.inputs)
