import astropy.units as u
import numpy as np
import pandas as pd
import pytest
from astropy.coordinates import SkyCoord
from astropy.time import Time

from flarebook.run.errors import InputError
from flarebook.stellar import match
from flarebook.stellar.read.stars import load_stars

GAIA = "source_id,ra,dec,parallax,parallax_error,pmra,pmra_error,pmdec,pmdec_error\n"


def stars_from(folder, *texts):
    for number, text in enumerate(texts):
        (folder / f"{number}.csv").write_text(text)
    return load_stars(folder)[0]


def places(ra, dec, **columns):
    return pd.DataFrame({"ra": ra, "dec": dec} | columns)


def test_a_gaia_star_needs_parallax_or_motion_at_three_sigma(tmp_path):
    rows = [
        "4472832130942575872,1,1,3,1,,,,",
        "2,2,2,2,1,3,1,1,1",
        "3,3,3,2,1,2,1,2,1",
        "4,4,4,-9,1,,,,",
    ]
    stars = stars_from(tmp_path, GAIA + "\n".join(rows))
    assert [*stars["name"]] == ["4472832130942575872", "2"]
    assert (stars["epoch"] == 2016).all()
    with pytest.raises(InputError, match="parallax_error"):
        stars_from(tmp_path, "ra,dec,parallax\n1,1,3\n")


def test_simbad_types_decide_and_a_binary_overrules_gaia(tmp_path):
    kinds = ["PM*", "Star", "Y*O", "QSO", "Cl*", "SN*", "HXB", "Pulsar"]
    rows = [f"{kind} {number},{number},0,{kind}" for number, kind in enumerate(kinds)]
    stars = stars_from(tmp_path, "main_id,ra,dec,otype\n" + "\n".join(rows), GAIA + "9,6,0,9,1,,,,")
    found = match.nearest_stars(places([*np.arange(8.0), np.nan], 1 / 3600), stars, 5)
    assert [*found["star"]] == [True] * 3 + [False] * 5 + [pd.NA]
    assert [*found["xray_binary"]] == [False] * 6 + [True, True, False]
    assert found["star_name"][0] == "PM* 0"


@pytest.mark.filterwarnings("ignore:ERFA")
def test_a_fast_star_is_matched_where_it_was_when_observed(tmp_path):
    stars = stars_from(tmp_path, GAIA + "1,269.44850,4.73942,547,1,-801.6,1,10362.4,1")
    motion = {"pm_ra_cosdec": -801.6 * u.mas / u.yr, "pm_dec": 10362.4 * u.mas / u.yr}
    star = SkyCoord(269.44850 * u.deg, 4.73942 * u.deg, obstime=Time("J2016"), **motion)
    then = star.apply_space_motion(Time(52000, format="mjd"))
    catalog = places([then.ra.deg, 269.44850], [then.dec.deg, 4.73942], mjd_start=52000.0)
    found = match.nearest_stars(catalog, stars, 5)
    assert [*found["star"]] == [True, False]
    assert found["star_separation"][0] < 0.01


def test_matches_cross_zero_and_the_pole(tmp_path):
    stars = stars_from(tmp_path, "name,ra,dec\nwrap,359.9995,0\npole,10,89.9995\n")
    found = match.nearest_stars(places([0.0005, 190], [0, 89.9995]), stars, 5)
    np.testing.assert_allclose(found["star_separation"], 3.6, rtol=1e-6)


def test_the_chance_rate_is_that_of_the_stars_density(tmp_path):
    rng = np.random.default_rng(0)
    stars = stars_from(tmp_path, places(*rng.uniform(0, 0.5, (2, 4000))).to_csv(index=False))
    catalog = places(*rng.uniform(0.05, 0.45, (2, 3000)), candidate=False)
    catalog = catalog.join(match.nearest_stars(catalog, stars, 5))
    check = match.matching_check(catalog, stars, 5)
    expected = 1 - np.exp(-4000 / 1800**2 * np.pi * np.array([5, 2.5]) ** 2)
    np.testing.assert_allclose(check["chance_rate"], expected, rtol=0.1)
    np.testing.assert_allclose(check["matched"] / 3000, expected, rtol=0.25)


def test_a_table_of_counterparts_alone_gives_no_chance_rate(tmp_path):
    stars = stars_from(tmp_path, "ra,dec\n1,1\n")
    catalog = places([1.0], [1.0], candidate=True)
    check = match.matching_check(catalog.join(match.nearest_stars(catalog, stars, 5)), stars, 5)
    assert check["chance"].isna().all()
    assert [*check["matched_candidates"]] == [1, 1]


def test_objects_are_linked_by_position_or_by_name():
    ra = [10, 10.001, 10.002, 20, 10, np.nan, np.nan, np.nan]
    catalog = places(ra, 0.0, object=[None, None, None, "x", None, "x", None, None])
    assert [*match.objects(catalog, 5)] == [0, 0, 0, 1, 0, 1, 2, 3]
    assert [*match.objects(catalog[5:], 5)] == [0, 1, 2]


def test_two_curves_of_one_detection_are_one_object_without_a_position():
    catalog = places([np.nan] * 5, np.nan, obs_id=[*"11122"], src_num=["5", "5", "6", None, None])
    assert [*match.objects(catalog, 5)] == [0, 0, 1, 2, 3]


def test_a_star_without_a_name_is_still_matched(tmp_path):
    stars = stars_from(tmp_path, "name,ra,dec\n,10,10\n")
    assert match.nearest_stars(places([10.0], 10.0), stars, 5)["star_name"][0] == "0.csv row 1"


def test_galactic_latitude_agrees_with_astropy():
    sky = places([0.0, 83.6, 266.4], [0.0, 22.0, -29.0])
    expected = SkyCoord(sky["ra"], sky["dec"], unit="deg").galactic.b.deg
    np.testing.assert_allclose(match.galactic_latitude(sky), expected, atol=1e-4)
