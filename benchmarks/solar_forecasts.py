"""The figures of the manual's solar validation page, from the public archives in DATA/solar.

python -m benchmarks solar_forecasts DATA CHECK...

`design` forecasts each year up to 2019 from those before it: try changes on that. `disk` and
`regions` score 2020 to 2024 with models trained up to 2019, and each look at them wears them out
as a test.
"""

import argparse
import logging
import resource
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from flarebook.learn import bootstrap
from flarebook.learn.scores import probability_scores
from flarebook.learn.splits import stream
from flarebook.solar.archive.assemble import load_archive
from flarebook.solar.archive.grades import CLASSES
from flarebook.solar.archive.observations import read_observations
from flarebook.solar.forecast.days import observed_days
from flarebook.solar.forecast.forecaster import Forecaster
from flarebook.solar.forecast.now_model import NowModel
from flarebook.solar.forecast.outlook import outlook
from flarebook.solar.forecast.outlook_model import OutlookModel
from flarebook.solar.forecast.regions import forecast
from flarebook.solar.forecast.training import train_models
from flarebook.solar.read.issued import read_issued
from flarebook.solar.scoreboard import scores as scoreboard
from flarebook.solar.scoreboard.baselines import baselines
from flarebook.solar.scoreboard.run import run_outlook
from flarebook.solar.scoreboard.settings import OutlookSettings
from flarebook.solar.settings import SolarSettings

LAST_TRAINING_DAY = pd.Timestamp("2019-12-31")
TEST_YEARS = (2020, 2024)
SHOWN = ["period", "target", "lead_days", "method", "days_issued", "own_bs", "flarebook_bs"]
SHOWN += ["gain", "gain_low", "gain_high"]


class Archives:
    def __init__(self, data: Path, model: Path | None) -> None:
        solar, self.model = data / "solar", model
        self.flares = [solar / "goes-swpc-2010-2025", solar / "goes-swpc-1996-2018"]
        self.summaries = [solar / "srs-1996-2023", solar / "year-2024/summaries.csv"]
        self.regions = solar / "harp-noaa-map"
        self.old_sharp, self.new_sharp = solar / "sharp-hourly", f"{solar}/sharp-cycle25/*.csv"
        self.rivals = [f"{solar}/swpc-rsga/*.tar.gz", f"{solar}/leka-2019-benchmark/*_release.csv"]
        self.rivals.append(f"{solar}/year-2024/2024_RSGA.tar.gz")


@cache
def models_of_2019(data: Archives) -> tuple[Forecaster, OutlookModel, NowModel]:
    seen = read_observations(data.flares, data.summaries, data.old_sharp, data.regions)
    return train_models(seen, LAST_TRAINING_DAY)


def design(data: Archives) -> None:
    settings = OutlookSettings(
        flares=data.flares,
        summaries=data.summaries,
        rivals=data.rivals,
        end=LAST_TRAINING_DAY.date(),
    )
    results = run_outlook(settings, seed=0, simulated=False)
    show(results.scores.query("method == 'NOAA' and period in @results.runs")[SHOWN])
    leka = results.scores.query("period == '2016-2017' and lead_days == 1 and target != 'x1'")
    show(leka[["target", "rank", "method", "days_issued", "bss", "gain", "gain_low", "gain_high"]])


def disk(data: Archives) -> None:
    model, (first, last) = models_of_2019(data)[1], TEST_YEARS
    days: dict[str, Any] = {"start": f"{first}-01-01", "end": f"{last}-12-31", "model": model}
    listed, noaa = (
        read_observations(data.flares, data.summaries).of_disk,
        read_issued(data.rivals)[0],
    )
    sources = {
        "flares and summaries": (data.flares, data.summaries),
        "flares alone": (data.flares,),
        "flares, summaries and SHARP records": (data.flares, data.summaries, data.new_sharp),
    }
    for place, (name, given) in enumerate(sources.items()):
        ours = outlook(*given, regions=data.regions, **days)
        ours = ours.join(observed_days(listed, ours["date"].unique()), on="date")
        others = pd.concat([noaa, baselines(listed, ours[["date", "lead_days", "issued"]])])
        years = [(year, year) for year in range(first, last + 1) if not place]
        scores = scoreboard.score_table(
            scoreboard.by_class_and_lead(ours, others), [TEST_YEARS, *years], 0
        )
        print(f"From {name}:")
        show(scores.query("method == 'NOAA'")[SHOWN])
        own = scores.query("method == 'flarebook' and lead_days == 1")
        show(own[["period", "target", "days", "event_days", "mean_forecast", "bss"]])


def regions(data: Archives) -> None:
    """The last record of each HARP and day, labelled as a build would label it."""
    model = Forecaster.load(data.model) if data.model else models_of_2019(data)[0]
    files: dict[str, Any] = {"flares": data.flares[0], "regions": data.regions}
    rows = load_archive(SolarSettings(sharp=data.new_sharp, targets=CLASSES, **files)).rows
    rows = rows.assign(day=rows["record_time"].dt.date).drop_duplicates(
        ["harpnum", "day"], keep="last"
    )
    sources = {
        "SHARP records, flares and summaries": {"summaries": data.summaries, **files},
        "SHARP records and flares": files,
        "SHARP records alone": {},
    }
    records = []
    for name, given in sources.items():
        chances = forecast(data.new_sharp, model, **given).filter(regex="^(p_|harpnum|time)")
        for target in CLASSES:
            both = rows.merge(chances).dropna(subset=[f"observed_{target}", f"p_{target}"])
            pair = both[f"p_{target}"].to_numpy(), both[f"observed_{target}"].to_numpy(bool)
            groups = bootstrap.resample_groups(both["group"].to_numpy(), stream(0, "regions"))
            draws = groups.brier_skill(pd.RangeIndex(len(both)).to_numpy(), pair[0][None], pair[1])
            record = {"from": name, "target": target, "rows": len(both), "rate": pair[1].mean()}
            record |= {"mean_forecast": pair[0].mean(), "bss": probability_scores(*pair)["bss"]}
            records.append(record | dict(bootstrap.interval(pd.DataFrame(draws.T), "bss").iloc[0]))
    show(pd.DataFrame(records))


def speed(data: Archives) -> None:
    given = [f"--flares={path}" for path in data.flares] + [f"--summaries={data.summaries[0]}"]
    for first, last in (("1999-01-01", "2023-12-31"), ("2017-09-06", "2017-09-06")):
        with tempfile.TemporaryDirectory() as folder:
            days = [f"--start={first}", f"--end={last}", f"--out={folder}/outlook.csv"]
            command = [sys.executable, "-m", "flarebook", "outlook", *given, *days]
            started, used = time.perf_counter(), childrens_cpu_seconds()
            subprocess.run(command, check=True, capture_output=True)
            wall, cpu = time.perf_counter() - started, childrens_cpu_seconds() - used
        print(f"outlook from {first} to {last}: {wall:.1f} s, {cpu:.1f} s of CPU")


def childrens_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def show(table: pd.DataFrame) -> None:
    print(table.round(4).to_string(index=False), end="\n\n", flush=True)


CHECKS = {check.__name__: check for check in (design, disk, regions, speed)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("checks", nargs="+", choices=CHECKS)
    parser.add_argument("--model", type=Path, help="For `regions`: a site trained up to 2019.")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    archives = Archives(options.data, options.model)
    for chosen in options.checks:
        CHECKS[chosen](archives)
