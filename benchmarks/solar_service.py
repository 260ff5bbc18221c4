"""The manual's figures for the forecast in service, from the public archives in DATA/solar.

python -m benchmarks solar_service DATA CHECK... [--design]

`hourly` and `regions` score 2020 to 2024 with models trained up to 2019, and each look at them
wears them out as a test. With `--design` they score 2011 to 2019 with models trained up to 2010:
try changes on that. `outages` replays active weeks with each feed stopped, and `speed` times `now`.
"""

import argparse
import logging
import resource
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from benchmarks.solar_forecasts import show

import flarebook
from flarebook.solar.archive.labels import observed
from flarebook.solar.archive.observations import Observations, read_observations
from flarebook.solar.forecast.disk_flares import rate_inputs, with_region_positions
from flarebook.solar.forecast.history import HOUR
from flarebook.solar.forecast.now_model import TARGETS, WINDOWS
from flarebook.solar.forecast.now_regions import CHANCES
from flarebook.solar.forecast.now_training import is_from_limb
from flarebook.solar.forecast.regions_on_disk import numbered_flares
from flarebook.solar.forecast.spots import DAY
from flarebook.solar.service.health import is_degraded

KEY = ["issued", "scope", "window_hours"]
M_FLARES_A_DAY = [0, 0.15, 0.5, 1, 2, np.inf]
ACTIVE_WEEKS = ("2012-03-04", "2014-10-19", "2015-03-07", "2017-09-03")
OUTAGE_HOURS = (3, 6, 12, 24, 48, 72)
REPLAYED = 16 * DAY  # long enough for every flag to clear after the longest outage


@dataclass
class Trial:
    solar: Path
    scratch: Path
    years: range

    @property
    def flares(self) -> list[Path]:
        return [self.solar / "goes-swpc-2010-2025", self.solar / "goes-swpc-1996-2018"]

    @property
    def summaries(self) -> list[Path]:
        return [self.solar / "srs-1996-2023", self.solar / "year-2024/summaries.csv"]

    @cached_property
    def model(self) -> Path:
        folder, until = self.scratch / "model", f"{self.years[0] - 1}-12-31"
        flarebook.train_forecaster(folder, self.flares, self.summaries, until=until)
        return folder

    @cached_property
    def observations(self) -> Observations:
        return read_observations(self.flares, self.summaries)

    @cached_property
    def issues(self) -> pd.DataFrame:
        """Every hour's forecast. The last window ends with the last year."""
        period = {"start": f"{self.years[0]}-01-01", "end": f"{self.years[-1]}-12-31"}
        table = flarebook.now(self.flares, self.summaries, model=self.model, **period)
        return table.assign(year=table["issued"].dt.year, time=table["issued"])


def hourly(trial: Trial) -> None:
    disk = trial.issues.query("scope == 'disk'").assign(harpnum=0)
    listed, records = trial.observations.of_disk, []
    flares = listed.flares.assign(harpnum=0)
    for window in WINDOWS:
        rows = disk[disk["window_hours"] == window]
        for target in TARGETS:
            came = observed(rows, flares, listed.coverage, target, window * HOUR)
            records.append({"window": window, "target": target} | _scores(rows, target, came))
    show(pd.DataFrame(records))
    days = {"start": f"{trial.years[0] - 1}-12-30", "end": f"{trial.years[-1]}-12-31"}
    daily = flarebook.outlook(trial.flares, trial.summaries, model=trial.model, **days)
    daily = daily.query("lead_days == 1")[["issued", "p_m1"]].rename(columns={"p_m1": "daily"})
    rows = rows.assign(came=observed(rows, flares, listed.coverage, "m1", DAY).astype(float))
    rows = pd.merge_asof(rows, daily, on="issued").dropna(subset=["came", "daily", "p_m1"])
    rows[["hourly_bs", "daily_bs"]] = rows[["p_m1", "daily"]].sub(rows["came"], axis="index") ** 2
    periods = {"all": rows} | {str(year): own for year, own in rows.groupby("year")}
    show(pd.DataFrame([{"period": name} | _gain(own) for name, own in periods.items()]))
    print("Issues by the flare list's health:", rows["flares_health"].value_counts().to_dict())
    print("Issues with an input not sound:", f"{is_degraded(rows).mean():.1%}")
    large = flares[flares["true_flux"] >= 1e-5].sort_values("peak", ignore_index=True)
    large = large.assign(
        limb=is_from_limb(with_region_positions(large, trial.observations.summaries))
    ).sort_values("start")
    first = pd.merge_asof(
        rows, large[["start", "limb"]], left_on="issued", right_on="start", direction="forward"
    ).query("start - issued <= @DAY")
    by_share = first.astype({"limb": float}).groupby(pd.cut(first["limb_share"], [0, 0.2, 0.5, 1]))
    show(by_share[["limb_share", "limb"]].mean().assign(issues=by_share.size()))


def regions(trial: Trial) -> None:
    """Regions' M1+ in 24 hours, by year and by the M flares a day of the 27 days before."""
    assert trial.observations.summaries
    ties, coverage = numbered_flares(trial.observations.listed, trial.observations.summaries)
    rows = trial.issues.query("scope != 'disk'")
    rows = rows.assign(harpnum=rows["scope"].astype(int))
    records = []
    for window in WINDOWS:
        own = rows[rows["window_hours"] == window]
        for target in TARGETS:
            came = observed(own, ties, coverage, target, window * HOUR)
            records.append({"window": window, "target": target} | _scores(own, target, came))
    show(pd.DataFrame(records))
    came = observed(own, ties, coverage, "m1", DAY)
    rate = np.exp(rate_inputs(trial.observations.of_disk, own["issued"])["m_rate_27d"])
    activity = pd.cut(rate, M_FLARES_A_DAY)
    last = own["year"] == trial.years[-1]
    for groups in (own.groupby("year"), own.groupby(activity), own[last].groupby(activity[last])):
        show(pd.DataFrame([{"of": of} | _scores(each, "m1", came) for of, each in groups]))


def outages(trial: Trial) -> None:
    """The lowest share of the sound forecast that any class, window or scope falls to."""
    records = []
    for week in map(pd.Timestamp, ACTIVE_WEEKS):
        feeds = Feeds.of(trial, week)
        period = {"start": week, "end": week + REPLAYED}
        sound = flarebook.now(*feeds.written(trial.scratch), **period).set_index(KEY)
        for name, stop, hours, stopped in feeds.outages(week):
            found = flarebook.now(*stopped.written(trial.scratch), **period).set_index(KEY)
            found = found[found.index.get_level_values("issued") > stop]
            share = (found[CHANCES] / sound[CHANCES]).dropna().min(axis="columns")
            is_flagged = found["flags"].str.contains(
                "flare_gap|provisional|old_summary|old_sharp|sharp_gap"
            )
            disk = (found["p_m1"] / sound["p_m1"]).xs(("disk", 24), level=[1, 2]).dropna()
            disk = disk[: stop + hours * HOUR]
            unflagged = share[~is_flagged.reindex(share.index)]
            records.append(
                (name, hours, len(unflagged), unflagged.min(), disk.min(), disk.median())
            )
    columns = ["feed", "hours", "unflagged", "lowest_unflagged", "lowest_disk", "median_disk"]
    summed = dict(zip(columns[2:], ["sum", "min", "min", "median"], strict=True))
    show(
        pd.DataFrame(records, columns=columns)
        .groupby(["feed", "hours"], as_index=False)
        .agg(summed)
    )


def speed(trial: Trial) -> None:
    feeds = Feeds.of(trial, pd.Timestamp("2014-10-19"), days_before=133)
    folder, summaries, _ = feeds.written(trial.scratch)
    summaries.to_csv(table := trial.scratch / "summaries.csv", index=False)
    archives = [f"--flares={path}" for path in trial.flares] + [f"--summaries={trial.summaries[0]}"]
    runs = {
        "One issue": [f"--flares={folder}", f"--summaries={table}", "--at=2014-10-24T12:00"],
        "Each hour of 2014": [*archives, "--start=2014-01-01", "--end=2014-12-31T23:00"],
    }
    for name, options in runs.items():
        command = [sys.executable, "-m", "flarebook", "now", f"--out={trial.scratch}/now.csv"]
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run([*command, *options], check=True, capture_output=True)
        print(
            f"{name}: {sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before:.1f} s of CPU"
        )


@dataclass(frozen=True)
class Feeds:
    """Real flares, summaries and SHARP records, of which one may have stopped for a while."""

    flares: pd.DataFrame
    summaries: pd.DataFrame
    records: pd.DataFrame
    days: pd.DatetimeIndex
    flares_lost: tuple[pd.Timestamp, pd.Timestamp] | None = None

    @classmethod
    def of(cls, trial: Trial, week: pd.Timestamp, days_before: int = 30) -> "Feeds":
        assert trial.observations.summaries
        days = pd.date_range(week - days_before * DAY, week + REPLAYED)
        flares, summaries = trial.observations.listed.flares, trial.observations.summaries.regions
        records = pd.read_csv(trial.solar / "sharp-hourly/sharp_hourly.csv.gz", na_values="MISSING")
        numbers = pd.read_csv(next((trial.solar / "harp-noaa-map").glob("*.txt")), sep=" ")
        records["time"] = pd.to_datetime(records.pop("TRUE_TIME"), format="%Y.%m.%d_%H:%M:%S_TAI")
        records = records[records["time"].between(week - 2 * DAY, days[-1])].drop(columns="TIME")
        summaries = summaries[summaries["issued"].between(days[0], days[-1] + DAY)]
        flares = flares[flares["start"].between(days[0], days[-1] + DAY)]
        return cls(flares, summaries.drop(columns="time"), records.merge(numbers), days)

    def outages(self, week: pd.Timestamp) -> Iterator[tuple[str, pd.Timestamp, int, "Feeds"]]:
        """Each feed stops at two times, and what it missed is never filled in."""
        for hours in OUTAGE_HOURS:
            for stop in (week + 29 * HOUR, week + 71 * HOUR):
                lost = stop, stop + hours * HOUR
                summaries = self.summaries[~self.summaries["issued"].between(*lost)]
                records = self.records[~(self.records["time"] + 3 * HOUR).between(*lost)]
                yield "flares", stop, hours, replace(self, flares_lost=lost)
                yield "summaries", stop, hours, replace(self, summaries=summaries)
                yield "sharp", stop, hours, replace(self, records=records)

    def written(self, scratch: Path) -> tuple[Path, pd.DataFrame, pd.DataFrame]:
        """The flares go into daily files like NOAA's. A day's file ends where the feed stopped."""
        folder = Path(tempfile.mkdtemp(dir=scratch))
        for day in self.days:
            stop, resumed = self.flares_lost or (day, day)
            created = stop if stop < day + DAY and day < resumed else day + 2 * DAY
            if created < day:
                continue
            lines = [f":Product: {day:%Y%m%d}events.txt", f":Created: {created:%Y %b %d %H%M} UT"]
            lines.append(f":Date: {day:%Y %m %d}")
            is_listed = (self.flares["start"].dt.normalize() == day) & (
                self.flares["peak"] <= created
            )
            for flare in self.flares[is_listed].itertuples():
                times = f"{flare.start:%H%M}   {flare.peak:%H%M}      {flare.peak:%H%M}"
                region = "" if pd.isna(flare.noaa_ar) else flare.noaa_ar % 10000
                lines.append(
                    f"1000 +  {times}  G15  5   XRA  1-8A  {flare.goes_class}  1E-3  {region}"
                )
            (folder / f"{day:%Y%m%d}events.txt").write_text("\n".join([*lines, ""]))
        return folder, self.summaries, self.records


def _scores(rows: pd.DataFrame, target: str, came: pd.Series) -> dict[str, float]:
    """`events` counts the separate runs of hours that a flare followed."""
    rows = rows.assign(came=came.astype(float), chance=rows[f"p_{target}"])
    rows = rows.dropna(subset=["came", "chance"])
    events = (rows.groupby("scope")["came"].diff() > 0).sum()
    rate, mean = rows["came"].mean(), rows["chance"].mean()
    if not events:
        return {"events": 0, "rate": rate, "mean": mean}
    bss = 1 - ((rows["chance"] - rows["came"]) ** 2).mean() / rows["came"].var()
    low, high = _interval_of_ratio(rows, "chance", "came")
    ratio = {"ratio": mean / rate, "low": low, "high": high}
    return {"events": events, "rate": rate, "mean": mean, **ratio, "bss": bss}


def _gain(rows: pd.DataFrame) -> dict[str, float]:
    high, low = 1 - _interval_of_ratio(rows, "hourly_bs", "daily_bs")
    hourly, daily = rows[["hourly_bs", "daily_bs"]].mean()
    return {"hourly": hourly, "daily": daily, "gain": 1 - hourly / daily, "low": low, "high": high}


def _interval_of_ratio(rows: pd.DataFrame, above: str, below: str) -> np.ndarray:
    """For the ratio of two columns' sums: what holds 95% of 1,000 resamples of runs of 27 days."""
    runs = (rows["issued"] - rows["issued"].min()) // (27 * DAY)
    sums = rows.groupby(runs)[[above, below]].sum().to_numpy()
    draws = sums[np.random.default_rng(0).integers(len(sums), size=(1000, len(sums)))].sum(axis=1)
    draws = draws[draws[:, 1] > 0]
    return np.quantile(draws[:, 0] / draws[:, 1], [0.025, 0.975])


CHECKS = {check.__name__: check for check in (hourly, regions, outages, speed)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("checks", nargs="+", choices=CHECKS)
    parser.add_argument("--design", action="store_true", help="Score 2011 to 2019.")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as folder:
        years = range(2011, 2020) if options.design else range(2020, 2025)
        chosen = Trial(options.data / "solar", Path(folder), years)
        for check in options.checks:
            CHECKS[check](chosen)
