"""The list of flares against published lists, on the development or the held-out objects."""

from dataclasses import replace

import numpy as np
import pandas as pd

from flarebook.stellar.curves import DAY, Curves
from flarebook.stellar.model import real_sets
from flarebook.stellar.model.examples import overlaps, upside_down
from flarebook.stellar.model.real_sets import Vetted, one_side
from flarebook.stellar.pipeline import find_flares
from flarebook.stellar.read.load import load_curves

TESS_SLACK, GUENTHER_SLACK, MINBAR_SLACK, SGR_SLACK = 120.0, 300.0, 5.0, 500.0
BRIGHT_COUNTS, SHORT_SECONDS, RIGHT_SIZE = 50, 1000, (0.6, 1.7)


def matched(vetted, slack, **options):
    """The marks with their `rows` and best `probability`, and the reports with `marked`."""
    reports = find_flares(vetted.curves, **options)
    pairs = overlaps(reports, vetted.marks, slack)
    best = reports["probability"][pairs["excess"]].groupby(pairs["mark"].to_numpy()).max()
    marks = vetted.marks.assign(rows=pairs["mark"].value_counts(), probability=best)
    marks = marks.fillna({"rows": 0, "probability": 0.0})
    return marks, reports.assign(marked=reports.index.isin(pairs["excess"]))


def guenther(data, is_held_out):
    """Eight TESS curves, with the flares of Günther et al. (2020)."""
    folder = data / "optical"
    paths = (folder / "guenther-2020/curves", folder / "native/tess*")
    curves = Curves.concat([load_curves(path)[0].native for path in paths])
    ids = curves.info["curve_id"]
    stars = "TIC" + ids.str.extract(r"(?:TIC|s0001-0*)(\d+)")[0]
    named = curves.info.assign(curve_id=ids.where(ids.str.startswith("TIC"), stars + "_S01"))
    curves = one_side(replace(curves, info=named), stars, is_held_out)
    listed = pd.read_csv(folder / "guenther-2020/flares.csv")
    listed = listed[listed["curve_id"].isin(curves.info["curve_id"])].reset_index(drop=True)
    peak = listed["peak_btjd"] * DAY
    return Vetted(curves, listed[["curve_id"]].assign(start=peak, peak=peak, stop=peak, flare=True))


def reports_upside_down(vetted):
    return len(find_flares(upside_down(vetted.curves)))


def sgr_a_star(data, band_kev, is_held_out, **options):
    """The published flares with the `rows` that peak in them and their `size` over the published
    one, and the reports with `marked`."""
    vetted = real_sets.sgr_a_star(data, band_kev, is_held_out=is_held_out)
    marks, reports = vetted.marks, find_flares(vetted.curves, **options)
    peak = reports["t_peak"].to_numpy()[:, None]
    is_inside = reports["curve_id"].to_numpy()[:, None] == marks["curve_id"].to_numpy()
    is_inside &= peak > marks["start"].to_numpy() - SGR_SLACK
    is_inside &= peak < marks["stop"].to_numpy() + SGR_SLACK
    marks = marks.assign(
        rows=is_inside.sum(axis=0),
        size=np.nan_to_num(reports["net_counts"]) @ is_inside / marks["counts"],
        bright=marks["counts"] >= BRIGHT_COUNTS,
        short=marks["stop"] - marks["start"] < SHORT_SECONDS,
    )
    marks["right"] = (marks["rows"] == 1) & marks["size"].between(*RIGHT_SIZE)
    return marks, reports.assign(marked=is_inside.any(axis=1))


def active_galaxy(data, is_held_out):
    curves = load_curves(data / "xray/agn-1es1927/*0.3-10.0*")[0]
    return one_side(curves, curves.info["curve_id"].str[3:13], is_held_out)
