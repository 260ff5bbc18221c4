"""Event lists: gaps, whole fields, and cutting them to sources. The fields are simulated."""

import numpy as np
import pandas as pd
import pytest
from astropy.io import fits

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
        "circle(00:39:48.000,+00:00:00.00,600)\n",  # In CIAO, a bare radius is in pixels.
        "Circle(9.95d,0d,600)\n",
        'circle(29521,25921,30")\n',
        'circle(9.95,0,30")\n',
        "physical\ncircle 29521 25921 0.5'\n",
        "fk5\ncircle(9.95,0,600p)\n",
        "fk5\ncircle(9.95,0,0.00833333333)\n",
        "ellipse(29521,25921,600,600)\n",
    ],
)
def test_a_region_in_any_dialect(tmp_path, photons, text):
    path = write_field(tmp_path / "field.fits", photons)
    curve = read_curves(path, region=write(tmp_path, text, "source.reg"))
    assert curve.info["curve_id"][0] == "field"
    assert curve.counts.sum() == within(photons, "near", 0, RADIUS)
    assert (curve.info["ra"][0], curve.info["dec"][0]) == pytest.approx((9.95, 0), abs=1e-5)


@pytest.mark.parametrize(
    "text",
    [
        "box(29521,25921,400,200)",
        "Rotbox(29521,25921,200,400,90)",
        'box(00:39:48.000,+00:00:00.00,20",200)',
        "rectangle(29321,25821,29721,26021)",
    ],
)
def test_ciaos_boxes(tmp_path, photons, text):
    path = write_field(tmp_path / "field.fits", photons)
    events = fits.getdata(path, "EVENTS")
    inside = (np.abs(events["X"] - 29521) < 200) & (np.abs(events["Y"] - 25921) < 100)
    assert read_curves(path, region=write(tmp_path, text, "box.reg")).counts.sum() == inside.sum()


@pytest.mark.parametrize("elsewhere", ["190,0", "30,20"])
def test_a_shape_in_another_field_is_left_out(tmp_path, photons, elsewhere):
    region = write(tmp_path, f'fk5\ncircle({elsewhere},30")\ncircle(9.95,0,30")', "two.reg")
    curves, left_out = read_counted(write_field(tmp_path / "f.fits", photons), region=region)
    assert [*curves.info["curve_id"]] == ["f/2"]
    assert curves.counts.sum() == within(photons, "near", 0, RADIUS)
    assert left_out["a shape of the region lies outside the field"] == 1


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


def visits(rng, n_visits, photons_a_visit, interval):
    counts = rng.poisson(photons_a_visit, n_visits)
    return np.sort(
        np.repeat(np.arange(n_visits) * interval, counts) + rng.uniform(0, 1e3, sum(counts))
    )


@pytest.mark.parametrize("interval", [5760, 259_200])
@pytest.mark.parametrize("photons_a_visit", [6, 20])
@pytest.mark.parametrize("flare_photons", [0, 300])
def test_short_visits_to_a_faint_source_are_its_good_times(
    interval, photons_a_visit, flare_photons
):
    rng = np.random.default_rng(0)
    flare = 3 * interval + 200 + rng.exponential(100, flare_photons)
    time = np.sort(np.append(visits(rng, 20, photons_a_visit, interval), flare))
    curve = read_curves(pd.DataFrame({"time": time, "energy": 1.0}))
    assert curve.exposure.sum() == pytest.approx(20_000, rel=0.15)
    assert (curve.counts.sum(), curve.info["flags"][0]) == (
        len(time),
        "no_good_times,gaps_inferred",
    )


@pytest.mark.parametrize(("quiet", "n_flares"), [(5, 1), (20, 1), (10, 5), (30, 5)])
def test_the_quiet_time_between_flares_is_not_taken_for_gaps_between_visits(quiet, n_flares):
    rng, are_whole = np.random.default_rng(0), []
    for _ in range(50):
        flares = rng.uniform(0, 1e5, (n_flares, 1)) + rng.exponential(300, (n_flares, 12))
        time = np.sort(np.append(rng.uniform(0, 1e5, quiet), flares))
        are_whole.append(good_times._short_visits(time) is None)
    assert np.mean(are_whole) >= (0.95 if n_flares == 1 else 0.8)


@pytest.mark.parametrize("columns", [["time"], ["time", "energy"]])
@pytest.mark.parametrize("pasted", [slice(500, 600), slice(None)])
@pytest.mark.parametrize("copies", [1, 2])
@pytest.mark.parametrize("is_sorted", [False, True])
def test_rows_that_were_pasted_again_count_once(columns, pasted, copies, is_sorted):
    rng = np.random.default_rng(0)
    time = np.sort(rng.uniform(0, 1e4, 1000)).round(1)
    real = pd.DataFrame({"time": time, "energy": rng.uniform(1, 5, 1000)})[columns]
    listed = pd.concat([real, *[real[pasted]] * copies])
    curve, left_out = read_counted(listed.sort_values("time") if is_sorted else listed)
    np.testing.assert_array_equal(curve.events.source.time, time)
    assert left_out == {"photon that repeats an earlier row": len(listed) - len(real)}


@pytest.mark.parametrize("photons_a_frame", [0.1, 2, 50])
def test_photons_that_share_a_frame_are_all_kept(photons_a_frame):
    counts = np.random.default_rng(0).poisson(photons_a_frame, 5000)
    listed = pd.DataFrame({"time": np.repeat(3.2 * np.arange(5000), counts), "energy": 1.0})
    assert read_curves(listed).counts.sum() == counts.sum()


def burst(rng, x, y):
    table = {"TIME": rng.uniform(2000, 2500, len(x)), "X": x, "Y": y, "PI": 1000, "PATTERN": 0}
    return pd.DataFrame(table)


def excess(curve, values):
    """In the bin of `burst`, as counts."""
    return (values[4] - np.delete(values, 4).mean()) * curve.exposure[4]


def test_a_flare_of_the_whole_field_shows_in_the_background_of_a_source(tmp_path, photons):
    rng = np.random.default_rng(1)
    protons = burst(rng, *(CENTRE + rng.uniform(-12_000, 12_000, (2, 100_000))))
    path = write_field(tmp_path / "f.fits", pd.concat([photons, protons]))
    curve = read_curves(path, sources=POSITIONS[:1])
    assert excess(curve, curve.background) == pytest.approx(excess(curve, curve.rate), rel=0.25)
    assert excess(curve, curve.background) > 150


def test_a_neighbours_flare_is_cut_out_and_its_wings_show_in_the_background(tmp_path, photons):
    rng, (x, y) = np.random.default_rng(1), SOURCES["near"]
    flare = burst(rng, *rng.normal((x + 800, y), 350, (10_000, 2)).T)
    path = write_field(tmp_path / "f.fits", pd.concat([photons, flare]))
    positions = pd.DataFrame(
        {"curve_id": ["steady", "b"], "ra": [9.95, 9.95 - 40 / 3600], "dec": 0}
    )
    curves = read_curves(path, sources=positions)
    steady, flaring = curves.take([0]), curves.take([1])
    assert [*curves.info["flags"]] == ["overlapping_region"] * 2
    assert excess(flaring, flaring.rate) == pytest.approx(7700, rel=0.03)
    assert excess(flaring, flaring.background) < 200
    assert excess(steady, steady.rate) < within(flare, "near", 0, RADIUS) / 3
    assert excess(steady, steady.background) == pytest.approx(excess(steady, steady.rate), rel=0.15)


def test_drawn_regions_that_overlap_are_kept_and_flagged(tmp_path, photons):
    text = "circle(29521,25921,600)\ncircle(30321,25921,600)\ncircle(22321,33121,600)\n"
    path = write_field(tmp_path / "f.fits", photons)
    curves = read_curves(path, region=write(tmp_path, text, "s.reg"))
    assert [*curves.info["flags"]] == ["overlapping_region", "overlapping_region", ""]
    assert curves.events.source.lengths[0] == within(photons, "near", 0, RADIUS)
