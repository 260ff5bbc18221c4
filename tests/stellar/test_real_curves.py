"""The shipped model on real curves. The manual's validation page says which of them it has seen."""

import numpy as np
import pandas as pd
import pytest

import real_flares as real
from flarebook.stellar.model import real_sets
from flarebook.stellar.pipeline import find_flares
from flarebook.stellar.score import flares, score
from sun_as_a_star import observe_sun

BOTH_SIDES = (False, True)


def together(results):
    """The marks and the reports of the development and the held-out objects."""
    return [pd.concat(tables, ignore_index=True) for tables in zip(*results, strict=True)]


@pytest.fixture(scope="module")
def xray(real_data):
    return real_data / "xray"


@pytest.fixture(scope="module")
def tess_marks(real_data):
    sides = (real_sets.tess_dwarfs(real_data, is_held_out=side) for side in BOTH_SIDES)
    marks = together(real.matched(vetted, real.TESS_SLACK) for vetted in sides)[0]
    return marks[marks["flare"].fillna(False)]


@pytest.fixture(scope="module")
def pye_stars(xray):
    return score(xray / "xmm-pye2015/*.fits").set_index("curve_id")


def test_the_vetted_flares_of_tess_dwarfs_are_found(tess_marks):
    assert len(tess_marks) == 190
    assert (tess_marks["rows"] > 0).mean() >= 0.9
    assert (tess_marks.query("peak_sigma > 30")["rows"] == 1).all()


@pytest.mark.parametrize("curve", ["TIC2470992_S10", "TIC248223026_S10", "TIC396862832_S05"])
def test_scattered_light_days_away_hides_no_real_flare(tess_marks, curve):
    largest = tess_marks[tess_marks["curve_id"] == curve].nlargest(1, "peak_sigma").iloc[0]
    assert largest["peak_sigma"] > 50 and largest["probability"] > 0.9


def test_the_flares_of_guenther_and_others_are_found(real_data):
    sides = (real.guenther(real_data, side) for side in BOTH_SIDES)
    marks = together(real.matched(vetted, real.GUENTHER_SLACK) for vetted in sides)[0]
    assert len(marks) == 59 and (marks["rows"] > 0).sum() >= 53


def test_each_burst_of_minbar_is_one_row(real_data):
    sides = (real_sets.minbar_bursts(real_data, is_held_out=side) for side in BOTH_SIDES)
    marks = together(real.matched(vetted, real.MINBAR_SLACK) for vetted in sides)[0]
    assert len(marks) == 206 and (marks["rows"] == 1).sum() >= 200


def test_the_published_flares_of_sgr_a_star_are_found(real_data):
    marks, reports = together(real.sgr_a_star(real_data, None, side) for side in BOTH_SIDES)
    found = marks["rows"] > 0
    assert len(marks) == 60
    assert found[marks["bright"]].mean() >= 0.93
    assert found[marks["short"]].sum() >= 6
    assert reports["marked"].mean() >= 0.9


@pytest.mark.parametrize(
    ("observation", "counts"), [("01561", 610), ("26760", 115), ("14392", 715)]
)
def test_a_large_flare_of_sgr_a_star_has_its_published_counts(xray, observation, counts):
    found = flares(xray / f"chandra-sgra/events/{observation}_sgra_evt2.fits", band_kev=(2, 8))
    largest = found.nlargest(1, "net_counts").iloc[0]
    assert largest["net_counts"] == pytest.approx(counts, abs=3 * np.sqrt(counts))
    assert largest["probability"] == found["probability"].max()


def test_the_suns_listed_flares_are_found(real_data):
    sun = observe_sun(real_data, seed=0)
    reports = find_flares(sun.curves, peaks=True)
    is_found = sun.found(reports)
    # Between draws of the photon noise, the number found has a scatter of one flare in the 76.
    assert is_found.sum() + 1 >= 0.85 * len(is_found)
    assert sun.false(reports).mean() <= 0.02


def test_real_bursts_eruptions_and_galaxies(xray):
    burst = xray / "fast-transients/lc23022_0.3-7_3s.fits"
    assert score(burst)[["variable", "candidate"]].all(axis=None)
    assert flares(burst, peaks=True).nlargest(1, "amplitude")["decay"].item() < 10
    assert np.ptp(score(xray / "gsn069-cameras/*src.lc")["probability"]) < 0.15
    assert score(xray / "agn-1es1927/*0.3-10.0*")["candidate"].sum() <= 1
    assert not score(xray / "hard-negatives/NGC4051.dat")["candidate"].any()


def test_sv_cam_lists_only_its_two_flares(xray):
    assert len(flares(xray / "xmm-pye2015/SV_Cam_PN.fits")) == 2


def test_the_second_hump_of_uv_ceti_flags_its_fit(xray):
    largest = flares(xray / "more-formats/UVCet_events.csv").nlargest(1, "fluence").iloc[0]
    assert "poor_fit" in largest["flags"]


def test_the_largest_rows_of_a_rotating_k2_star_are_its_two_flares(real_data):
    found = flares(real_data / "optical/native/ktwo211117077-c04_llc.fits")
    assert (found["peak_ratio"] > 1.05).sum() == 2
    # The star turns in three days, so a crest of its rotation would last far longer.
    assert found["duration"].max() < 6 * 3600


def test_as_many_real_flare_stars_are_candidates_as_the_papers_cut_takes(pye_stars):
    assert len(pye_stars) == 15 and pye_stars["candidate"].sum() >= 8


_WITHIN_WANDER = "Flares no higher than the star's own wander get a low probability"


@pytest.mark.xfail(strict=True, reason=_WITHIN_WANDER)
def test_real_flare_stars_are_candidates(pye_stars):
    assert pye_stars["candidate"].sum() >= 13


@pytest.mark.xfail(strict=True, reason=_WITHIN_WANDER)
def test_the_small_flare_of_ab_doradus_is_listed(xray):
    assert len(flares(xray / "xmm-pye2015/AB_Dor_1.fits")) == 1
