"""Real files, against their own columns as astropy and NumPy read them."""

import numpy as np
import pandas as pd
import pytest
from astropy.io import fits
from astropy.wcs import WCS

from flarebook.run.errors import InputError
from flarebook.stellar.read.rebin import joined
from xray_files import read_counted


@pytest.fixture
def xray(real_data):
    return real_data / "xray"


def read(path, **options):
    return read_counted(path, **options)[0]


def mean_rate(curve):
    return np.average(curve.rate, weights=curve.exposure)


def test_coarse_xmm_curves_stay_as_they_are_and_agree_with_their_text_twins(xray):
    paths = sorted(xray.glob("xmm-pye2015/*.fits"))
    assert len(paths) == 15
    for path in paths:
        rows, curve = fits.getdata(path), read(path)
        rows = rows[rows["FRACEXP"] > 0]
        np.testing.assert_array_equal([curve.time, curve.rate], [rows["TIME"], rows["RATE"]])
        twin = read(path.parent / "txt" / f"{path.stem}.txt")
        np.testing.assert_allclose(twin.rate, curve.rate, rtol=1e-5)


@pytest.mark.parametrize(
    ("name", "first_edge"),
    [
        ("xmm-pps/P0801780301M1S001SRCTSR8001.FIT", -10),
        ("formats/std2_ao9_01_00.lc", 0),
        ("hard-negatives/GSN069/PN_source_corr_broadband_sub_Edd.lc", -150),
    ],
)
def test_fine_curves_keep_their_start_and_mean(xray, name, first_edge):
    rows, curve = fits.getdata(xray / name), read(xray / name)
    rows = rows[np.isfinite(rows["RATE"])]
    start = curve.time[0] - curve.info["bin_seconds"][0] / 2
    assert start == pytest.approx(rows["TIME"][0] + first_edge, abs=1e-3)
    assert mean_rate(curve) == pytest.approx(
        np.average(rows["RATE"], weights=rows["FRACEXP"]), 1e-4
    )


def test_the_pipeline_header_gives_ids_and_position(xray):
    info = read(xray / "xmm-pps").info.iloc[0]
    assert (info["obs_id"], info["src_num"]) == ("0801780301", "1")
    assert (info["ra"], info["dec"]) == pytest.approx((75.95479, -28.38558))


def test_a_raw_curve_is_corrected_for_its_good_times(xray):
    path = xray / "formats/PN_source_lightcurve_raw.lc"
    curve, rows = read(path), fits.getdata(path)
    assert curve.counts.sum() == pytest.approx(100 * rows["RATE"].sum())
    assert curve.exposure.sum() == pytest.approx(fits.getval(path, "EXPOSURE", 1), rel=0.03)
    assert curve.rate[-1] == pytest.approx(curve.rate[-2], rel=0.1)


def test_erosita_gives_its_broad_band_without_the_slivers(xray):
    path = xray / "formats/LightCurve_bexvar.fits"
    curve = read(path)
    assert curve.counts.sum() == fits.getdata(path)["COUNTS"][:, 0].sum()
    assert curve.rate.min() > 2 and curve.rate.max() < 6


def test_dmextract_curves_keep_their_counts_and_net_rate(xray):
    paths = sorted(xray.glob("chandra-sgra/lightcurves/*"))
    assert len(paths) == 15
    for path in paths:
        rows, curve = fits.getdata(path), read(path)
        rows = rows[rows["EXPOSURE"] > 0]
        rate = rows["NET_RATE" if "NET_RATE" in rows.names else "COUNT_RATE"]
        assert curve.counts.sum() == rows["COUNTS"].sum()
        assert mean_rate(curve) == pytest.approx(np.average(rate, weights=rows["EXPOSURE"]))


def test_an_event_list_agrees_with_the_dmextract_curve_of_the_same_band(xray):
    ours = read(xray / "chandra-sgra/events/03393_sgra_evt2.fits", band_kev=(2, 4))
    theirs = read(xray / "chandra-sgra/lightcurves/3393_sgra_2-4keV_lc300.fits")
    assert ours.counts.sum() == pytest.approx(theirs.counts.sum(), rel=0.01)
    assert ours.exposure.sum() == pytest.approx(theirs.exposure.sum(), rel=1e-3)


@pytest.mark.parametrize(
    ("name", "skipped", "rate_column"),
    [
        ("hard-negatives/NGC4051.dat", 1, 1),
        ("hard-negatives/GSN_069.dat", 0, 2),
        ("hard-negatives/Novara_SBO_candidate_lc_SN_100_GAUSS.qdp", 3, 2),
        ("formats/M51_ULX7_lc_AVA.qdp", 0, 3),
    ],
)
def test_text_curves(xray, name, skipped, rate_column):
    rows = np.genfromtxt(xray / name, skip_header=skipped, usecols=(0, rate_column))
    curve = read(xray / name, bin_seconds=50)
    np.testing.assert_allclose(np.transpose([curve.time, curve.rate]), rows[~np.isnan(rows[:, 1])])


def test_bare_event_lists_keep_every_photon(xray):
    assert read(xray / "flare-stars/COUP551.dat").counts.sum() == 678
    assert read(xray / "flare-stars/EVLac_10679_src*").counts.sum() == 24_337


def test_a_table_with_its_own_names_needs_a_column_map(xray):
    path = xray / "flare-stars/TIC277539431/stacked_xray_lightcurve.csv"
    with pytest.raises(InputError, match="with `columns`"):
        read(path)
    curve = read(path, columns={"rate": "events_minus_bkg", "error": "std"})
    assert mean_rate(curve) == pytest.approx(pd.read_csv(path)["events_minus_bkg"].mean())


def test_the_chandra_archive_keeps_every_curve_and_count(xray):
    folder = xray / "chandra-galaxies"
    curves = read(folder / "curves.parquet", sources=folder / "sources.parquet")
    counts = np.bincount(curves.owner, curves.counts, 44_422)
    np.testing.assert_array_equal(counts, curves.info["total_counts"])
    assert [*curves.info.loc[0, ["curve_id", "obs_id"]]] == ["0", "6376"]
    assert curves.info["mjd_zero"][0] == pytest.approx(50814 + curves.info["t0"][0] / 86400)


def test_a_curve_from_lcurve_has_the_date_of_its_good_times(xray):
    path = xray / "xronos/lcurve_new.fits"
    curve, header = read(path), fits.getheader(path, "RATE")
    start = header["MJDREFI"] + fits.getdata(path, "GTI")["START"][0] / 86400
    assert curve.info["mjd_zero"][0] + curve.native.time[0] / 86400 == pytest.approx(
        start, abs=2e-3
    )


@pytest.mark.filterwarnings("ignore::astropy.wcs.FITSFixedWarning")
def test_the_catalogs_events_cut_at_a_dmextract_curves_region(xray, tmp_path):
    theirs = read(xray / "fast-transients/lc23022_0.3-7_3s.fits")
    ra, dec = theirs.info.loc[0, ["ra", "dec"]]
    (tmp_path / "r.reg").write_text(f'icrs;ellipse({ra},{dec},15",20",340.277)')
    events = xray / "fast-transients/*regevt3*"
    ours = read(events, region=tmp_path / "r.reg", band_kev=(0.3, 7))
    # The same ellipse, cut here with astropy alone, must hold exactly the same photons.
    with fits.open(next(xray.glob("fast-transients/*regevt3*"))) as hdus:
        photons, wcs = (
            hdus["EVENTS"].data,
            WCS(hdus["EVENTS"].header, keysel=["pixel"], colsel=[11, 12]),
        )
        x, y = wcs.wcs_world2pix(ra, dec, 1)
        offset = (photons["x"] - x + 1j * (photons["y"] - y)) * np.exp(-1j * np.radians(340.277))
        is_inside = np.hypot(offset.real / 15, offset.imag / 20) * 0.492 < 1
        assert ours.counts.sum() == np.sum(is_inside & (np.abs(photons["energy"] - 3650) <= 3350))
    # The curve comes from a later processing, which kept 20 more photons. But it must have ours.
    bins, width = theirs.native, theirs.native.info["bin_seconds"][0]
    edges = np.append(bins.time - width / 2, bins.time[-1] + width / 2)
    shared = np.minimum(np.histogram(ours.events.source.time, edges)[0], bins.counts).sum()
    assert (
        shared == pytest.approx(ours.counts.sum(), rel=0.02) and shared >= 0.9 * bins.counts.sum()
    )
    assert ours.exposure.sum() == pytest.approx(theirs.exposure.sum(), rel=0.01)
    assert read(events).info["ra"][0] == pytest.approx(ra, abs=0.002)


def test_a_mos_field_is_cut_at_a_flaring_source(xray):
    path = xray / "more-formats/m1_S002_ImagingEvts_events_gtifiltered.fit"
    assert read(path).info["flags"][0] == "whole_field"
    curve = read(path, sources=pd.DataFrame({"curve_id": ["s"], "ra": 67.9054, "dec": 17.7093}))
    assert curve.rate.max() > 10 * curve.background.mean() > 0


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("UVCet_events.csv", 12_660),
        ("B1509_RXTE_short.fits", 25_828),
        ("em01_080156_020_LightCurve_00002_c010.fits", 118_437),
        ("src.evt", 144),
    ],
)
def test_further_missions_keep_every_photon(xray, name, counts):
    assert read(xray / "more-formats" / name).counts.sum() == counts


def test_fine_xmm_curves_keep_their_errors_when_they_are_joined_again(xray):
    paths = sorted(xray.glob("xmm-stonks/pps/*PN*"))
    assert len(paths) > 20
    ratios = []
    for path in paths:
        coarse, rows = joined(read(path).native, 500), fits.getdata(path, 1)
        rows = rows[np.isfinite(rows["RATE"]) & (rows["FRACEXP"] > 0)]
        stated = np.hypot.reduce(rows["ERROR"] * rows["FRACEXP"]) / rows["FRACEXP"].sum()
        error = np.hypot.reduce(coarse.error * coarse.exposure) / coarse.exposure.sum()
        assert error == pytest.approx(stated, rel=0.05)
        ratios.append(np.std(np.diff(coarse.rate) / np.hypot(coarse.error[1:], coarse.error[:-1])))
    assert np.median(ratios) == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("name", ["flare-stars/COUP551.dat", "more-formats/UVCet_events.csv"])
def test_a_flare_star_keeps_its_quiet_time_and_all_its_photons(xray, name):
    curve, left_out = read_counted(xray / name)
    assert (curve.info["flags"][0], left_out) == ("no_good_times", {})
