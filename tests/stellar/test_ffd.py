import numpy as np
import pandas as pd
import pytest
from astropy.table import Table

import flarebook
from commands import flarebook_command
from flare_surveys import RATE_PER_DAY, REFERENCE_COUNTS, SLOW_COUNTS, star_survey, survey
from flarebook.stellar.ffd.injection import match_injected
from flarebook.stellar.listing.curve_facts import summarise
from flarebook.stellar.model.classifier import load_model
from flarebook.stellar.pipeline import find_flares
from flarebook.stellar.read.load import load_curves
from flarebook.stellar.study.frequency import frequencies

SPHERE_10_PC = 1.19649e40  # cm²


@pytest.fixture(scope="module")
def counts():
    return survey(1.8, np.random.default_rng(0), curves=12)


def at_10_pc(counts):
    ids = counts[["curve_id"]].drop_duplicates(ignore_index=True)
    return ids.assign(distance=10.0, flux_factor=1e-12, star=np.where(ids.index < 6, "a", "b"))


def test_the_command_recovers_a_known_law_in_energy(counts, tmp_path):
    counts.to_csv(tmp_path / "curves.csv", index=False)
    at_10_pc(counts).to_csv(tmp_path / "sources.csv", index=False)
    options = ["--sources", tmp_path / "sources.csv", "--injections", "200"]
    done = flarebook_command("ffd", tmp_path / "curves.csv", *options, "--out", tmp_path / "f.fits")
    assert "power law in energy" in done.stdout + done.stderr
    table = Table.read(tmp_path / "f.fits")
    assert (table["energy"].unit, table["corrected_rate"].unit) == ("erg", "1/d")
    reference = REFERENCE_COUNTS * 1e-12 * SPHERE_10_PC
    row = table[np.abs(table["energy"] - reference).argmin()]
    rate = RATE_PER_DAY * (row["energy"] / reference) ** -0.8
    assert row["index_low"] < 1.8 < row["index_high"] < row["index_low"] + 0.8
    assert row["fitted_rate_low"] < rate < row["fitted_rate_high"]
    assert table["completeness"][0] < 0.5 < 0.8 < table["completeness"][-1]


def test_quiet_curves_count_as_time_watched_and_each_sample_has_its_own_rows(counts):
    first = counts[counts["curve_id"] == "s1"]
    curves = pd.concat([first, first.assign(curve_id="s7"), first.assign(curve_id="s8", counts=1)])
    table = flarebook.ffd(curves, sources=at_10_pc(counts), by="star", injections=100)
    alone, with_quiet = (rows.iloc[0] for _, rows in table.groupby("sample"))
    assert alone["flares_above"] == with_quiet["flares_above"] > 0
    assert alone["observed_rate"] == pytest.approx(2 * with_quiet["observed_rate"])
    assert alone["days_watched"] == pytest.approx(len(first) * 100 / 86400, rel=0.01)


def test_curves_without_a_flare_give_their_time_and_an_upper_limit():
    table = flarebook.ffd(pd.DataFrame({"time": np.arange(144) * 600, "counts": 10}))
    assert table[["flares_above", "days_watched"]].to_numpy().tolist() == [[0, 1]]
    assert table.attrs["description"].startswith("No flare was found in 1 day")
    assert "less than 3 times a day" in table.attrs["description"]  # Gehrels (1986): 2.996
    assert "energies need distance and flux_factor" in table.attrs["description"]


def one_flare(name, column="counts"):
    time = np.arange(144) * 600
    counts = 10 + np.round(200 * np.exp(-(time - 30_000) / 1500) * (time >= 30_000))
    curve = pd.DataFrame({"curve_id": name, "time": time})
    if column == "counts":
        return curve.assign(counts=counts)
    return curve.assign(**{column: counts * 1e-14, "error": np.sqrt(counts) * 1e-14})


def test_one_flare_a_day_gives_that_rate_with_poissons_interval_and_a_copy_counts_once():
    table = flarebook.ffd(pd.concat([one_flare("a"), one_flare("copy")]), injections=200)
    [row] = table.to_dict("records")
    assert (row["flares_above"], row["days_watched"]) == (1, 1)
    assert row["corrected_rate"] == pytest.approx(1, rel=0.25)
    assert row["corrected_rate_high"] / row["corrected_rate"] == pytest.approx(5.572, rel=1e-3)
    assert "No index was fitted" in table.attrs["description"]


def test_eruptions_of_one_size_are_not_explained_away_by_a_steep_law(real_data):
    table = flarebook.ffd(real_data / "xray/gsn069-cameras/M1*", injections=200)
    row = table.dropna(subset="corrected_rate").iloc[0]
    assert 0.6 < row["corrected_rate"] * row["days_watched"] / row["flares_above"] < 1.7


def test_each_sample_keeps_its_own_unit_and_one_without_a_distance_is_not_called_quiet():
    curves = [one_flare("a"), one_flare("b", "flux (erg/s/cm2)")]
    table = flarebook.ffd(curves, by="curve_id", injections=100)
    assert table["unit"].tolist() == ["count/s", "erg/s/cm2"]
    assert table["flares_above"].tolist() == [1, 1]
    sources = pd.DataFrame({"curve_id": ["b"], "distance": 10})
    table = flarebook.ffd(curves, by="curve_id", size="energy", sources=sources, injections=100)
    assert "a: Every curve was left out" in table.attrs["description"]
    assert "distance and flux_factor" in str(table.attrs["left_out"][0])


def test_small_surveys_of_slow_flares_in_unlike_stars_give_the_true_law_on_average():
    """One survey's index scatters by 0.25, and the logarithm of its rate by 0.5."""
    fits = []
    for number in range(4):
        table = flarebook.ffd(star_survey(2.0, np.random.default_rng([8, number])))
        row = table.dropna(subset="fitted_rate").query("fluence >= @SLOW_COUNTS").iloc[0]
        rate = RATE_PER_DAY * SLOW_COUNTS / row["fluence"]
        fits.append([row["index"], np.log(row["fitted_rate"] / rate)])
    index, rate_error = np.mean(fits, axis=0)
    assert index == pytest.approx(2, abs=0.3)
    assert rate_error == pytest.approx(0, abs=0.6)


def test_a_site_counts_no_flare_of_a_curve_that_reviewers_rejected(counts):
    curves, model = load_curves(counts)[0], load_model()
    flares = find_flares(curves, model)
    catalog = curves.info.assign(input="all", unmeasured="", **summarise(curves))
    catalog["n_flares"] = catalog["curve_id"].map(flares["curve_id"].value_counts()).fillna(0)
    catalog["label"] = pd.array([False] * 4 + [True] + [None] * 7, "boolean")
    sample = frequencies(curves.take, catalog, flares, np.arange(12), model, 0.5, 0)[0]
    assert (sample.curves, sample.table["flares_above"][0]) == (12, catalog["n_flares"][4:].sum())
    assert catalog["n_flares"][:4].sum() > 0


def test_an_energy_that_no_curve_allows_is_refused_with_what_is_missing(counts):
    with pytest.raises(flarebook.InputError, match="lack flux_factor"):
        flarebook.ffd(counts, size="energy", sources=at_10_pc(counts).drop(columns="flux_factor"))


def test_an_injected_flare_is_matched_with_what_it_blends_with_and_a_distant_one_is_not():
    flares = [
        (0, -1, 1000, 90),  # the curve's own
        (0, 0, 1100, 30),
        (0, 1, 1200, 10),  # lost under a larger injected one
        (0, 2, 9000, 50),  # far away
        (1, 3, 1000, 120),  # alone
        (2, 4, 1000, 20),  # tips something that was not listed before
    ]
    present = pd.DataFrame(flares, columns=["copy", "number", "t_peak", "fluence"])
    present = present.astype({"t_peak": float, "fluence": float}).assign(decay=300.0, slack=100.0)
    found = pd.DataFrame({"copy": [0, 1, 2], "t_peak": 1050.0, "fluence": 130.0})
    matched = match_injected(present, found.assign(t_start=900.0, t_end=2000.0)).sort_index()
    assert matched.reset_index().to_numpy().tolist() == [
        [0, 130, 90, 0],
        [3, 130, 0, 1],
        [4, 130, 110, 2],
    ]


def test_an_injected_flare_belongs_to_the_row_that_it_lies_in_though_another_peak_is_nearer():
    present = pd.DataFrame({"number": [-1, 0], "t_peak": [1000.0, 4800], "fluence": [100.0, 50]})
    present = present.assign(copy=0, decay=300.0, slack=100.0)
    rows = {"t_start": [900.0, 5200], "t_peak": [1000.0, 5300], "t_end": [5100.0, 5600]}
    found = pd.DataFrame(rows).assign(copy=0, fluence=[150.0, 40])
    assert match_injected(present, found).to_numpy().tolist() == [[150, 100, 0]]


def test_an_excess_of_under_three_sigmas_is_in_no_distribution():
    counts = np.random.default_rng(0).poisson(20, 30)
    curve = pd.DataFrame({"time": np.arange(30) * 600, "counts": counts})
    listed = flarebook.flares(curve, threshold=1e-9)
    assert len(listed) and (listed["significance"] < 3).all()
    table = flarebook.ffd(curve, threshold=1e-9)
    assert table["flares_above"].tolist() == [0]
    assert "under 3 sigmas" in str(table.attrs["left_out"][0])
