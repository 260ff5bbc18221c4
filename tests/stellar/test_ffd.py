import numpy as np
import pandas as pd
import pytest
from astropy.table import Table

import flarebook
from commands import flarebook_command
from flare_surveys import RATE_PER_DAY, REFERENCE_COUNTS, survey
from flarebook.stellar.ffd.injection import share_out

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
    curves = pd.concat([first, first.assign(curve_id="s7"), first.assign(curve_id="s8", counts=0)])
    table = flarebook.ffd(curves, sources=at_10_pc(counts), by="star", injections=100)
    alone, with_quiet = (rows.iloc[0] for _, rows in table.groupby("sample"))
    assert alone["flares_above"] == with_quiet["flares_above"] > 0
    assert alone["observed_rate"] == pytest.approx(2 * with_quiet["observed_rate"])
    assert alone["days_watched"] == pytest.approx(len(first) * 100 / 86400, rel=0.01)


def test_curves_without_a_flare_give_no_rows_and_say_so():
    table = flarebook.ffd(pd.DataFrame({"time": np.arange(50) * 500, "counts": 10}))
    assert table.empty
    assert table.attrs["description"].startswith("No flare was found")


def test_an_energy_that_no_curve_allows_is_refused_with_what_is_missing(counts):
    with pytest.raises(flarebook.InputError, match="lack flux_factor"):
        flarebook.ffd(counts, size="energy", sources=at_10_pc(counts).drop(columns="flux_factor"))


def test_blended_flares_share_one_credit_and_a_distant_one_gets_none():
    present = pd.DataFrame({"t_peak": [1000.0, 1100, 9000, 1000], "fluence": [30.0, 90, 50, 50]})
    present = present.assign(copy=[0, 0, 0, 1], decay=300.0, slack=100.0)
    found = pd.DataFrame({"copy": [0], "t_peak": 1050.0, "fluence": 130.0})
    found = found.assign(t_start=900.0, t_end=2000.0)
    shares = share_out(present, found)[["fluence", "measured", "credit"]]
    assert shares.to_numpy().tolist() == [[30, 130, 0.25], [90, 130, 0.75]]
