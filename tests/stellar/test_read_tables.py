import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import flarebook
from flarebook.run.batch_sizes import with_batch_sizes
from flarebook.run.errors import InputError
from flarebook.stellar.curves import BIN_FIELDS, Curves
from flarebook.stellar.read.load import stream_batches
from flarebook.stellar.read.rebin import joined
from xray_files import counts_table, read_counted, read_curves, write


@pytest.mark.parametrize(
    ("width", "wider"), [(3.24104, 499.12016), (100, 500), (300, 600), (400, 400), (1600, 1600)]
)
def test_only_whole_bins_are_joined(width, wider):
    curve = read_curves(counts_table(np.ones(1540), width))
    assert curve.info["bin_seconds"][0] == pytest.approx(wider)
    np.testing.assert_allclose(curve.counts, wider / width)
    np.testing.assert_allclose(curve.time[:2], [wider / 2, 1.5 * wider])


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.integers(0, 2**32), st.floats(1, 900), st.integers(1, 300))
def test_rebinning_keeps_counts_and_ignores_the_order_of_rows(seed, width, rows):
    rng = np.random.default_rng(seed)
    table = pd.concat(
        counts_table(rng.poisson(2, rows), width, curve_id=name).assign(
            exposure=width * rng.choice([1, 1, 0.5, 0.01], rows)
        )
        for name in ("10", "9")
    )
    table = table[(rng.random(len(table)) < 0.7) | (table.index == 0)]
    curves, shuffled = read_curves(table), read_curves(table.sample(frac=1, random_state=rng))
    assert [*curves.info["curve_id"]] == ["9", "10"]
    assert curves.counts[curves.bins(0)].sum() == table["counts"][table["curve_id"] == "9"].sum()
    assert curves.exposure.sum() == pytest.approx(table["exposure"].sum())
    assert (np.diff(curves.time[curves.bins(1)]) > 0).all()
    np.testing.assert_allclose(curves.error, np.maximum(curves.counts, 1) ** 0.5 / curves.exposure)
    for name in BIN_FIELDS:
        np.testing.assert_array_equal(getattr(curves, name), getattr(shuffled, name))


def test_no_exposure_is_missing_and_no_counts_is_a_measurement():
    curve, dropped = read_counted(counts_table([0, 0, 4], exposure=[0, 500, 500]))
    np.testing.assert_array_equal(curve.rate, [0, 4 / 500])
    np.testing.assert_array_equal(curve.error, [1 / 500, 2 / 500])
    assert dropped == {"no exposure": 1}


def test_a_sliver_at_the_edge_is_no_spike():
    curve = read_curves(counts_table([1, 5, 5, 5, 1], exposure=[2, 500, 500, 500, 2]))
    np.testing.assert_array_equal(curve.time, [750, 1250, 1750])
    np.testing.assert_allclose(curve.rate, [6 / 502, 5 / 500, 6 / 502])


def test_an_empty_curve_keeps_its_row():
    empty = counts_table([np.nan, np.nan], curve_id="a")
    curves = read_curves(pd.concat([empty, counts_table([1, 2], curve_id="b")]))
    assert [*curves.n_bins] == [0, 2]


def test_each_curve_of_a_table_may_have_its_own_kind_of_columns():
    rates = pd.DataFrame({"curve_id": "b", "time": [250, 750], "rate": [1, 2], "error": 0.3})
    scaled = counts_table([1.5, 2.5], curve_id="c")
    curves = read_curves(pd.concat([counts_table([0, 4], curve_id="a"), rates, scaled]))
    np.testing.assert_allclose(curves.rate, [0, 0.008, 1, 2, 0.003, 0.005])
    np.testing.assert_array_equal(curves.counts, [0, 4, *[np.nan] * 4])


def test_cameras_merge_by_a_weighted_mean_in_flux():
    pn = {"camera": "pn", "time": [250, 750], "rate": [4.0, 4.4], "error": 0.13, "ecf": 1e-12}
    mos = {"camera": "M1", "time": [750, 1250], "rate": [1.0, 2.1], "error": 0.065, "ecf": 4e-12}
    curve = read_curves(pd.concat([pd.DataFrame(pn), pd.DataFrame(mos)]))
    weights = np.array([0.13, 0.26]) ** -2
    np.testing.assert_allclose(curve.rate * 1e12, [4, np.average([4.4, 4], weights=weights), 8.4])
    np.testing.assert_allclose(curve.error * 1e12, [0.13, weights.sum() ** -0.5, 0.26])


def test_a_curve_without_an_ecf_stays_in_rate_beside_those_in_flux():
    table = pd.concat(
        [
            counts_table([1, 2], curve_id="a", camera="pn", ecf=[2e-12, np.nan]),
            counts_table([3, 4], curve_id="b", camera="pn"),
        ]
    )
    curves = read_curves(table)
    np.testing.assert_allclose(curves.rate * 500, [2e-12, 4e-12, 3, 4])
    np.testing.assert_array_equal(curves.info["flux_factor"], [1, np.nan])


def test_merging_faint_cameras_is_unbiased_and_stays_poisson():
    rng = np.random.default_rng(0)
    table = pd.concat(
        counts_table(rng.poisson(1 / ecf, 5000), camera=str(ecf), ecf=ecf)
        for ecf in (1.0, 3.0, 4.0)
    )
    curve = read_curves(table)
    assert curve.rate.mean() * 500 == pytest.approx(1, rel=0.03)
    np.testing.assert_allclose(curve.rate * 500, curve.counts / (1 + 1 / 3 + 1 / 4))


@pytest.mark.parametrize(
    "text",
    [
        "time,rate,error\n1000,1.5,0.2\n2000,2.5,0.3\n",
        "Time (ks);Count Rate [ct/s];Rate Err\n1;1,5;0,2\n2;2,5;0,3\n",
        "time(s)\tflux\tflux_err\n2000\t2.5\t0.3\n1000\t1.5\t0.2\n2000\t2.5\t0.3\n",
        "time,rate,flux,flux_err\n1000,7,1.5,0.2\n2000,8,2.5,0.3\n",
        "```\ntime,rate,error\n1000,1.5,0.2\n2000,2.5,0.3\nTotal,4,0.5\n```\n",
        "1000 1.5 0.2\n2000 2.5 0.3\n",
        "# time (s), half a bin, rate, error rate\n1000 500 1.5 0.2 1\n2000 500 2.5 0.3 1\n",
    ],
)
def test_spellings_of_one_curve(tmp_path, text):
    curve = read_curves(write(tmp_path, text))
    np.testing.assert_allclose(
        [curve.time, curve.rate, curve.error], [[1000, 2000], [1.5, 2.5], [0.2, 0.3]]
    )


@pytest.mark.parametrize(
    "text",
    [
        "mjd,rate,error\n58000.0,1,0.3\n58000.25,2,0.3\n",
        "time,rate,error\n2017-09-04 00:00,1,0.3\n2017-09-04 06:00,2,0.3\n",
    ],
)
def test_dates_become_seconds(tmp_path, text):
    curve = read_curves(write(tmp_path, text))
    np.testing.assert_allclose(curve.info["mjd_zero"][0] + curve.time / 86400, [58000, 58000.25])


@pytest.mark.parametrize("footer", ["", "Total,2000,10\n", "TOTAL:,,10\n", "```\n"])
def test_no_footer_and_no_invisible_character_makes_another_curve(tmp_path, footer):
    rows = "AB Dor,250,1\nAB\u00a0Dor,750,2\n\ufeffsum,250,3\nsum,750,4\nsum,1250,5\n"
    sources = write(tmp_path, "curve_id,distance\nAB\u00a0Dor,15\n", "sources.csv")
    curves = read_curves(write(tmp_path, f"curve_id,time,counts\n{rows}{footer}"), sources=sources)
    assert [*curves.info["curve_id"]] == ["AB Dor", "sum"]
    assert [*curves.n_bins] == [2, 3]
    assert curves.info["distance"][0] == 15


def test_a_count_rate_without_errors_gets_poisson_errors_and_a_flag(tmp_path):
    curve = read_curves(write(tmp_path, "time(s)\tflux(cts/s)\n200\t4\n600\t1\n"))
    np.testing.assert_allclose(curve.error, [0.1, 0.05])
    assert curve.info["flags"][0] == "errors_estimated"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time,flux\n1,2\n2,3\n", "no column for `error`.*with `columns`"),
        ("250 3 500\n750 4 500\n", "no header.*with `columns`"),
        ("time,rate,error\n58000.01,1,0.3\n58000.02,1,0.3\n", "MJD or seconds.*`mjd`"),
        ("time,rate,error\n58000,1,0.3\n58001,1,0.3\n", "MJD or seconds"),
        ("time,rate,error\n2458000.1,1,0.3\n2458000.2,1,0.3\n", "be JD or seconds.*`time_days`"),
        ("name,time,counts\na,0,1\na,500,1\nb,9000,5\nb,9500,5\n", "curve_id=name"),
        ("time,counts,ra,dec\n0,1,-999,-999\n", "`ra` is -999"),
        ("time,rate,error\n5,1,0.3\n5,2,0.3\n", "two different rows.*`camera`"),
        ("time,rate,error\n5,1,0.3\n5e12,2,0.3\n", "past the limit of 100"),
        ("time,counts\n5,-1.5\n505,2\n", "background subtracted"),
        ("time (fortnights),counts\n5,1\n", "fortnights"),
    ],
)
def test_what_is_ambiguous_or_past_a_limit_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_curves(write(tmp_path, text))


def test_too_many_bins_are_refused():
    with pytest.raises(InputError, match="200,001 bins"):
        read_curves(counts_table(np.ones(200_001)))


def test_a_column_map_settles_it(tmp_path):
    names = {"time": "col1", "counts": "col2", "exposure": "col3"}
    curve = read_curves(write(tmp_path, "250 3 500\n750 4 400\n"), columns=names)
    np.testing.assert_allclose(curve.rate, [3 / 500, 4 / 400])


def test_qdp_has_unequal_errors_missing_values_and_upper_limits(tmp_path):
    lines = [
        "READ TERR 1 2",
        "!Time T_+ve T_-ve Rate Ratepos Rateneg",
        "1000 300 -200 2.0 0.4 -0.2",
        "1500 250 -250 NO NO NO",
        "NO NO NO NO NO NO",
        "2000 250 -250 3.0 -",
        "0.5 -0.5 ! continued",
        "2500 250 -250 9.0 0 0",
    ]
    curve, dropped = read_counted(write(tmp_path, "\n".join(lines), "swift.qdp"))
    np.testing.assert_allclose(
        [curve.time, curve.rate, curve.error, curve.exposure],
        [[1000, 2000], [2, 3], [0.3, 0.5], [500, 500]],
    )
    assert dropped == {"no rate or counts": 1, "no error": 1}


def test_a_text_event_list_takes_a_band(tmp_path):
    path = write(tmp_path, "Time Ener\n0 0.7\n100 3.4\n600 0.9\n1000 1.8\n", "photons.dat")
    np.testing.assert_array_equal(read_curves(path, band_kev=(0.5, 2)).counts, [1, 2])


def test_files_are_named_by_their_paths_only_where_names_collide(tmp_path):
    for name in ("a/pi.01.csv", "a/lc.csv", "b/lc.csv.gz"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        counts_table([1, 2]).to_csv(tmp_path / name, index=False)
    ids = read_curves(tmp_path / "*" / "*").info["curve_id"]
    assert [*ids] == ["a/lc.csv", "pi.01", "b/lc.csv.gz"]


@pytest.mark.parametrize("name", ["large.parquet", "large.csv"])
@pytest.mark.parametrize("order", ["Name", "time"])
def test_a_large_table_streams_if_its_curves_lie_together(tmp_path, order, name):
    table = pd.concat(counts_table(np.arange(3 + 2 * n), Name=n) for n in range(6))
    table.sort_values(order).to_parquet(tmp_path / "large.parquet", index=False)
    table.sort_values(order).to_csv(tmp_path / "large.csv", index=False)
    with with_batch_sizes(parquet_rows=16, text_bytes=250, small_file_bytes=0, curves=1):
        batches = stream_batches(tmp_path / name, columns={"curve_id": "name"})
        streamed = [curves for curves, _ in batches if len(curves)]
    assert len(streamed) >= 4 if order == "Name" else len(streamed) == 1
    np.testing.assert_array_equal(Curves.concat(streamed).counts, table["counts"])
    assert [*Curves.concat(streamed).n_bins] == [3, 5, 7, 9, 11, 13]


def test_observation_and_source_number_stand_in_for_an_id():
    table = pd.concat(counts_table([1, 2], obs_id="0722360301", src_num=n) for n in (4, 5))
    assert [*read_curves(table).info["curve_id"]] == ["0722360301/4", "0722360301/5"]


def test_one_id_in_two_tables_is_refused(tmp_path):
    for name in ("a.csv", "b.csv"):
        counts_table([1, 2], curve_id=7).to_csv(tmp_path / name, index=False)
    with pytest.raises(InputError, match=r"curve 7 is also in a\.csv"):
        read_curves(tmp_path)


def test_sources_join_on_ids_that_are_text(tmp_path):
    pd.concat(counts_table([1, 2], curve_id=n) for n in (7, 8)).to_parquet(tmp_path / "c.parquet")
    text = "curve_id,obs_id,ra,dec,t0,field\n7,0722360301,01:00:00,-00:30:00,86400000,3\n9,,,,,4\n"
    curves, dropped = read_counted(tmp_path / "c.parquet", sources=write(tmp_path, text))
    known, unknown = (
        row[["obs_id", "ra", "dec", "mjd_zero", "field"]] for _, row in curves.info.iterrows()
    )
    assert [*known] == ["0722360301", 15, -0.5, 51814, 3]
    assert unknown.isna().all()
    assert dropped == {"no curve has this curve_id": 1}


def test_a_column_is_set_aside_even_if_an_earlier_catalog_set_it_aside_too(tmp_path):
    sources = write(tmp_path, "curve_id,flags,flags_given\na,ours,theirs\n")
    info = read_curves(counts_table([1, 2], curve_id="a"), sources=sources).info
    assert [*info.loc[0, ["flags", "flags_given", "flags_given_given"]]] == ["", "theirs", "ours"]


def test_the_inputs_own_bins_and_photons_survive_batching():
    photons = pd.DataFrame({"time": [0.0, 30, 700, 990], "energy": [1.0, 2, 3, 4]})
    tables = [counts_table(np.arange(20), 50.0), photons, counts_table([7, 8])]
    curves = Curves.concat(list(read_curves(tables).take([2, 1, 0]).batches(1)))
    np.testing.assert_array_equal(curves.counts, [7, 8, 2, 2, 45, 145])
    np.testing.assert_array_equal(curves.native.counts, [7, 8, 2, 2, *range(20)])
    assert [*curves.native.info["bin_seconds"]] == [500, 500, 50]
    assert [*curves.has_events] == [False, True, False]
    source = curves.events.source
    np.testing.assert_array_equal(source.energy[source.of(1)], [1, 2, 3, 4])
    again = joined(curves.native, 500)
    for name in BIN_FIELDS:
        np.testing.assert_allclose(getattr(again, name), getattr(curves, name))


def bright_table(rows=60):
    rate = np.random.default_rng(0).normal(0.1, 0.015, rows)
    return pd.DataFrame({"time": 500.0 * np.arange(rows), "rate": rate, "error": 0.015})


@pytest.mark.parametrize("fill", [-99, -999.0, -1, 9999, 1e30])
def test_a_fill_value_is_no_measurement(fill):
    table = bright_table()
    curve, left_out = read_counted(table.assign(rate=table["rate"].mask(table.index == 7, fill)))
    np.testing.assert_array_equal(curve.rate, table["rate"].drop(7))
    assert left_out == {"a fill value, such as -99": 1}


def test_a_rate_of_minus_one_is_a_measurement_where_rates_scatter_so_far():
    table = bright_table(4).assign(rate=[0.5, -1, -0.7, 1.2], error=0.9)
    assert read_curves(table).n_bins[0] == 4


@pytest.mark.parametrize(
    "marks",
    [
        {"upper_limit": [0, 1, 0]},
        {"UL": [False, True, False]},
        {"l_rate": [None, "<", None]},
        {"upper_limit": [np.nan, 0.5, 0.4]},
        {"rate": ["0.1", "<0.5", "0.2"]},
    ],
)
def test_an_upper_limit_is_no_measurement(marks):
    curve, left_out = read_counted(bright_table(3).assign(rate=[0.1, 0.5, 0.2]).assign(**marks))
    assert ([*curve.rate], left_out) == ([0.1, 0.2], {"an upper limit": 1})


def test_zeros_among_bright_bins_are_gaps():
    table = bright_table()
    is_gap = table.index % 12 >= 8
    table.loc[is_gap, ["rate", "error"]] = 0
    curve, left_out = read_counted(table)
    np.testing.assert_array_equal(curve.time, table["time"][~is_gap])
    assert left_out == {"a gap written as zeros": 20}


@pytest.mark.parametrize(
    "expected", [np.full(200, 2.0), np.r_[[0] * 40, 900 * 0.8 ** np.arange(15)]]
)
def test_zeros_of_a_faint_source_and_before_a_transient_are_measurements(expected):
    counts = np.random.default_rng(0).poisson(expected)
    table = bright_table(len(counts)).assign(rate=counts / 500, error=counts**0.5 / 500)
    np.testing.assert_array_equal(read_curves(table).counts, counts)


def test_an_id_may_begin_like_a_comment_and_a_row_may_be_commented_out(tmp_path):
    rows = "curve_id,time,counts\na,250,1\n# a,750,9\n# 13,250,2\n# see, my, notes\n# 13,750,3\n"
    curves = read_curves(write(tmp_path, rows))
    assert ([*curves.info["curve_id"]], [*curves.counts]) == (["# 13", "a"], [2, 3, 1])


@pytest.mark.parametrize("name", ["target", "Source Name", "star_id"])
def test_two_targets_are_not_taken_for_one_curve(name):
    with pytest.raises(InputError, match="could name 2 curves"):
        read_curves(counts_table([1, 2, 3, 4], **{name: [*"AABB"]}))


def visits(steps):
    """Visits of 1 ks, with 1,000 more counts in one of them."""
    counts = np.random.default_rng(0).poisson(200, len(steps)) + 1000 * (
        np.arange(len(steps)) == 30
    )
    rates = {"rate": counts / 1000, "error": counts**0.5 / 1000}
    return pd.DataFrame({"time": np.cumsum(steps), "counts": counts, "exposure": 1000.0} | rates)


IRREGULAR, DAILY = np.random.default_rng(1).uniform(1e5, 5e5, 60), np.full(60, 86400.0)


@pytest.mark.parametrize(
    ("steps", "names"),
    [
        (IRREGULAR, ["counts", "exposure"]),
        (DAILY, ["counts", "exposure"]),
        (IRREGULAR, ["rate", "error"]),
    ],
)
def test_a_visit_lasts_as_long_as_its_exposure(steps, names):
    (excess,) = flarebook.flares(visits(steps)[["time", *names]], all=True).itertuples()
    assert excess.fluence == pytest.approx(1000, abs=50) and excess.duration < 2000


def test_rows_that_are_not_visits_keep_their_cadence():
    def usual_width(table):
        curve = read_curves(table).native
        return curve.info["bin_seconds"][0], curve.info["flags"][0]

    # Snapshots every ten minutes follow a flare, and a monitor's daily means have large errors.
    assert usual_width(counts_table(np.full(60, 9), 600, exposure=30.0)) == (600, "")
    assert usual_width(visits(DAILY)[["time", "rate", "error"]].drop([3, 4, 9])) == (86400, "")
    fluxes = visits(IRREGULAR)[["time", "rate", "error"]].rename(columns={"rate": "flux"})
    assert usual_width(fluxes) == (pytest.approx(np.median(IRREGULAR[1:])), "width_assumed")
