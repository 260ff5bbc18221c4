"""Event lists: gaps, whole fields, and cutting them to sources. The fields are simulated."""

import numpy as np
import pandas as pd
import pytest

from flarebook.run.errors import InputError
from flarebook.stellar.read import good_times
from xray_files import fits_table, good_time_table, read_counted, read_curves, write, write_fits

PIXEL = 0.05 / 3600
CENTRE, RADIUS = 25921.0, 600.0
SOURCES = {"near": (CENTRE + 3600, CENTRE), "far": (CENTRE - 3600, CENTRE + 7200)}
POSITIONS = pd.DataFrame(
    {"curve_id": ["near", "far", "elsewhere"], "ra": [9.95, 10.05, 190], "dec": [0, 0.1, 0]}
)
SKY = {"TCTYP2": "RA---TAN", "TCRVL2": 10.0, "TCRPX2": CENTRE, "TCDLT2": -PIXEL}
SKY |= {"TCTYP3": "DEC--TAN", "TCRVL3": 0.0, "TCRPX3": CENTRE, "TCDLT3": PIXEL}


@pytest.fixture(scope="module")
def photons():
    rng = np.random.default_rng(0)
    places = [CENTRE + rng.uniform(-12_000, 12_000, (30_000, 2))]
    places += [rng.normal(place, 150, (300, 2)) for place in SOURCES.values()]
    x, y = np.concatenate(places).T
    table = {"TIME": rng.uniform(0, 5000, len(x)), "X": x, "Y": y, "PI": 1000, "PATTERN": 0}
    return pd.DataFrame(table)


def write_field(path, photons, **keywords):
    columns = {name: column.to_numpy() for name, column in photons.items()}
    events = fits_table(
        "EVENTS", columns, **{"TELESCOP": "XMM", "INSTRUME": "EPN"} | SKY | keywords
    )
    return write_fits(path, events, good_time_table([(0, 5000)]))


def within(photons, name, low, high):
    reach = np.hypot(photons["X"] - SOURCES[name][0], photons["Y"] - SOURCES[name][1])
    return reach.between(low, high).sum()


def test_a_whole_field_is_no_curve_with_or_without_its_header(tmp_path, photons):
    for given in (
        write_field(tmp_path / "field.fits", photons),
        photons,
        photons.assign(curve_id="a"),
    ):
        curve = read_curves(given)
        assert (curve.n_bins[0], curve.info["flags"][0]) == (0, "whole_field")


def test_a_list_that_was_cut_before_is_one_source_with_its_position(tmp_path, photons):
    info = read_curves(write_field(tmp_path / "cut.fits", photons[30_000:30_300])).info
    assert (info["ra"][0], info["dec"][0]) == pytest.approx((9.95, 0), abs=1 / 3600)


def test_positions_cut_a_field_with_a_background_from_around_each(tmp_path, photons):
    path = write_field(tmp_path / "field.fits", photons)
    curves, left_out = read_counted(path, sources=POSITIONS.assign(distance=[5, 6, 7]))
    assert curves.info[["curve_id", "distance"]].values.tolist() == [["near", 5], ["far", 6]]
    assert left_out["no curve has this curve_id"] == 1
    events = curves.events
    assert [*events.source.lengths] == [within(photons, name, 0, RADIUS) for name in SOURCES]
    around = [within(photons, name, 2 * RADIUS, 4 * RADIUS) for name in SOURCES]
    assert [*events.background.lengths] == around
    np.testing.assert_allclose(events.area_ratio, 1 / 12, rtol=0.01)
    expected = 30_000 / 5000 * np.pi * RADIUS**2 / 24_000**2
    assert curves.background.mean() == pytest.approx(expected, rel=0.08)


def test_a_source_in_two_lists_gives_two_curves_with_its_facts(tmp_path, photons):
    write_field(tmp_path / "m1.fits", photons, INSTRUME="EMOS1")
    write_field(tmp_path / "pn.fits", photons.assign(PATTERN=photons.index % 2 * 12))
    curves = read_curves(tmp_path, sources=POSITIONS[:1].assign(distance=5, extraction_radius=15))
    assert curves.info[["curve_id", "distance"]].values.tolist() == [["near/m1", 5], ["near/pn", 5]]
    counts = [within(seen, "near", 0, 300) for seen in (photons, photons[::2])]
    assert [*curves.events.source.lengths] == counts


@pytest.mark.parametrize(
    "text",
    [
        "# Region file format: DS9\nglobal color=green\nphysical\ncircle(29521,25921,600)\n",
        'fk5;circle(9.95,0,30") # color=red\n',
        "circle(29521,25921,600)\n",
        "# Region file format: CIAO version 1.0\ncircle(00:39:48.000,+00:00:00.00,0.5')\n",
        "physical\nellipse(29521,25921,600,600,30)\n",
    ],
)
def test_a_region_in_any_dialect(tmp_path, photons, text):
    path = write_field(tmp_path / "field.fits", photons)
    curve = read_curves(path, region=write(tmp_path, text, "source.reg"))
    assert curve.info["curve_id"][0] == "field"
    assert curve.counts.sum() == within(photons, "near", 0, RADIUS)
    assert (curve.info["ra"][0], curve.info["dec"][0]) == pytest.approx((9.95, 0), abs=1e-5)


def test_a_region_file_may_name_sources_exclude_parts_and_give_the_background(tmp_path, photons):
    lines = ["physical", "circle(29521,25921,600) # text={a}", "-circle(29521,25921,100)"]
    lines += ["circle(22321,33121,600)", "annulus(29521,25921,1200,1800) # background"]
    path = write_field(tmp_path / "field.fits", photons)
    curves = read_curves(path, region=write(tmp_path, "\n".join(lines), "all.reg"))
    assert [*curves.info["curve_id"]] == ["field/a", "field/2"]
    counts = [within(photons, "near", 100, 600), within(photons, "far", 0, 600)]
    assert [*curves.events.source.lengths] == counts
    np.testing.assert_allclose(curves.events.area_ratio, [35 / 180, 36 / 180], rtol=0.01)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("point(1,2)", "no shape with an area"), ("circle(1,2,3)", "no photon"), ("", "no source's")],
)
def test_a_region_that_cuts_nothing_is_named(tmp_path, photons, text, cause):
    with pytest.raises(InputError, match=cause):
        read_curves(
            write_field(tmp_path / "f.fits", photons), region=write(tmp_path, text, "r.reg")
        )


def test_the_chandra_catalogs_region_is_found_beside_its_events(tmp_path, photons):
    write_field(tmp_path / "acisf00001_000N027_r0007_regevt3.fits", photons, CONTENT="REGEVT3")
    shape = {"X": [29521.0], "Y": [25921.0], "SHAPE": ["Ellipse"], "R": [[600.0, 200]]}
    region = fits_table("SRCREG", shape | {"ROTANG": [[90.0, 0]], "COMPONENT": [1]})
    write_fits(tmp_path / "acisf00001_000N020_r0007_reg3.fits", region)
    curve, left_out = read_counted(tmp_path)
    inside = np.hypot((photons["X"] - 29521) / 200, (photons["Y"] - 25921) / 600) < 1
    assert (len(curve), curve.counts.sum()) == (1, inside.sum())
    assert [*left_out] == ["photon outside the sources' regions"]


def test_a_time_filter_of_xmm_outranks_the_first_good_times(tmp_path):
    subspace = {"DSTYP1": "CCDNR", "DSVAL1": "1", "DSTYP2": "TIME", "DSREF2": ":GTI00004"}
    events = fits_table(
        "EVENTS", {"TIME": [10.0, 600], "PI": [900] * 2, "CCDNR": [1, 1]}, **subspace
    )
    tables = good_time_table([(0, 9000)], "STDGTI01"), good_time_table([(0, 1000)], "GTI00004")
    assert read_curves(write_fits(tmp_path / "e.fits", events, *tables)).exposure.sum() == 1000


def test_gaps_and_a_wrong_time_stamp_are_told_from_the_photons():
    time = 5e6 + np.random.default_rng(0).uniform(0, 30_000, 3000)
    time = time[(time - 5e6) % 6000 < 2000]
    curve, left_out = read_counted(pd.DataFrame({"time": [0, *time]}))
    assert curve.exposure.sum() == pytest.approx(10_000, rel=0.03)
    assert left_out == {"photon outside the good times": 1}
    assert "gaps_inferred" in curve.info["flags"][0]


def test_steady_flaring_framed_and_bursting_lists_have_no_gaps():
    rng = np.random.default_rng(1)
    for _ in range(100):
        steady = rng.uniform(0, 50_000, rng.choice([3, 50, 5000]))
        flare = 20_000 + rng.exponential(rng.choice([10, 100, 3000]), 3000)
        for time in (np.r_[steady, 0, 50_000], np.r_[steady, flare]):
            framed = time // 3.2 * 3.2 + rng.uniform(0, 0.1, len(time))
            if len(steady) > 3 or np.ptp(flare) < 2000:
                assert len(good_times.inferred(np.sort(framed))) == 1
