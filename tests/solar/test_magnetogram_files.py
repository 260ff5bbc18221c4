"""From FITS files to rows: pairing, real frames, and what a fault costs."""

import numpy as np
import pandas as pd
import pytest
from astropy.coordinates import angular_separation
from astropy.io import fits
from astropy.wcs import WCS

from flarebook.io.flags import has_flag
from flarebook.run.errors import InputError
from flarebook.run.parallel import workers
from flarebook.solar.archive.assemble import load_rows
from flarebook.solar.archive.measured import measure_frames, predictors
from flarebook.solar.magnetogram.measure import measure
from flarebook.solar.magnetogram.noise import viewing_cosines
from flarebook.solar.predictors.florios import MAGNETOGRAM_PREDICTORS, QUANTITIES
from flarebook.solar.read.magnetograms import find_frames, read_magnetogram
from solar_files import archive_of, bipole, flare_list, write, write_patch

BLOS, BR = ([f"{name}_{field}" for name in QUANTITIES] for field in ("blos", "br"))


@pytest.fixture(scope="module")
def real(real_data):
    with workers(1):
        return measure_frames(find_frames(real_data / "magnetograms")[0])[0]


def test_r_equals_the_headers_on_every_real_frame(real):
    difference = (real["logr_blos"] - real["r_value"]).abs().dropna()
    assert len(difference) == 116  # 115 from HMI and one from MDI
    assert difference.max() < 0.001


def test_ising_energy_of_noaa_11158_is_the_direct_sum(real):
    assert real.loc[real["harpnum"] == 377, "ising_br"].dropna().item() == pytest.approx(
        37017.468, abs=0.001
    )


def test_noaa_11429_stands_above_the_regions_of_its_days(real):
    march = real[real["time"].dt.strftime("%Y-%m") == "2012-03"]
    great, others = march[march["harpnum"] == 1449], march[march["harpnum"] != 1449]
    for name in MAGNETOGRAM_PREDICTORS:
        assert name.startswith("fspi") or great[name].min() > others[name].max(), name


def test_the_viewing_angle_is_that_of_astropys_projection(real_data):
    magnetogram = read_magnetogram(next(real_data.glob("magnetograms/march*/*.1425.*.Br.fits")))
    cards, shape = magnetogram.keywords, magnetogram.field.shape
    projection = WCS(naxis=2)
    projection.wcs.ctype, projection.wcs.cdelt = ["CRLN-CEA", "CRLT-CEA"], [0.03, 0.03]
    projection.wcs.crpix = cards["crpix1"], cards["crpix2"]
    projection.wcs.crval = cards["crval1"], cards["crval2"]
    places = np.radians(projection.array_index_to_world_values(*np.indices(shape)[:, ::9, ::9]))
    angles = angular_separation(*places, *np.radians([cards["crln_obs"], cards["crlt_obs"]]))
    cosines = viewing_cosines(shape, magnetogram.pixel_mm, cards)
    np.testing.assert_allclose(cosines[::9, ::9], np.cos(angles), atol=1e-9)


def test_noise_far_from_the_centre_does_not_pass_for_a_region(tmp_path):
    def at_70_degrees(field, **cards):
        return predictors(write_patch(tmp_path, field, "Br", **cards)).iloc[0]

    pointing = {"CRPIX1": 96.5, "CRPIX2": 64.5, "CRVAL1": 10, "CRVAL2": 0}
    pointing |= {"CRLN_OBS": 300, "CRLT_OBS": 0}
    region = bipole(128, 192)
    noise = np.random.default_rng(0).normal(0, 85, region.shape)
    assert at_70_degrees(noise, **pointing)["ising_br"] < at_70_degrees(noise)["ising_br"] / 20
    true, seen = at_70_degrees(region), at_70_degrees(region + noise, **pointing)
    for name in ("tlmpil_br", "wlsg_br"):
        assert seen[name] == pytest.approx(true[name], rel=0.2)


def test_real_faults_are_flagged_and_cost_only_what_they_touch(real):
    assert has_flag(real, "bad_quality").sum() == 21 + 6
    truncated = real[has_flag(real, "unreadable_blos")]
    assert truncated["harpnum"].item() == 1455
    assert truncated[BLOS].isna().all(axis=None) and truncated[BR].notna().all(axis=None)
    limb = real[real["harpnum"] == 1422]
    assert has_flag(limb, "limb").all() and limb[BLOS + BR].notna().all(axis=None)


def test_flipping_a_real_magnetogram_changes_nothing(real_data):
    magnetogram = read_magnetogram(next(real_data.glob("magnetograms/harp377-all*/*.Br.fits")))
    found, flipped = (
        measure(sign * magnetogram.field, magnetogram.pixel_mm, "br").values for sign in (1, -1)
    )
    assert flipped == pytest.approx(found, rel=1e-9)


def test_segments_pair_by_harp_and_time(tmp_path):
    for segment in ("magnetogram", "Br", "Br_err", "Bp", "continuum"):
        write_patch(tmp_path, bipole() * (1 + len(segment) / 10), segment, harp=10)
    write_patch(tmp_path, bipole(), "Br", harp=9, stamp="20140105_000000", LON_FWT=-31.0)
    table = predictors(tmp_path)
    assert table["harpnum"].tolist() == [9, 10]
    assert table["time"].astype(str).tolist() == ["2014-01-04 23:59:25", "2014-01-05 11:59:25"]
    assert table["flags"].tolist() == ["missing_blos,far_from_meridian", ""]
    assert table.loc[0, BLOS].isna().all() and table.loc[0, BR].notna().all()
    assert table.loc[1, "wlsg_blos"] > table.loc[1, "wlsg_br"] > table.loc[0, "wlsg_br"]


@pytest.mark.parametrize("kept", [0, 100, 2880, 6000, -3000])
def test_a_truncated_file_costs_its_own_values(tmp_path, kept):
    cut, _ = write_patch(tmp_path, bipole()), write_patch(tmp_path, bipole(), "Br")
    whole = predictors(tmp_path)
    cut.write_bytes(cut.read_bytes()[:kept])
    table = predictors(tmp_path)
    assert [each.source for each in table.attrs["left_out"]] == [cut.name]
    assert table["flags"].item() == "unreadable_blos" and table[BLOS].isna().all(axis=None)
    assert table[BR].equals(whole[BR])
    with pytest.raises(InputError, match=cut.name):
        predictors(cut)
    with pytest.raises(InputError, match=cut.name):
        predictors(tmp_path, strict=True)


def test_the_unit_of_the_pixels_is_converted_or_asked_for(tmp_path):
    def measured(field, **cards):
        path = tmp_path / "hmi.sharp_cea_720s.7.20140105_120000_TAI.Br.fits"
        fits.writeto(path, field, fits.Header(cards), overwrite=True)
        return predictors(path)[BR].iloc[0].tolist()

    in_gauss = measured(bipole(), BUNIT="Mx/cm^2")
    assert measured(bipole() / 1e4, BUNIT="T") == pytest.approx(in_gauss, rel=1e-3)
    in_radians = {"CDELT1": np.radians(0.03), "CUNIT1": "rad"}
    assert measured(bipole(), BUNIT="Gauss", **in_radians) == pytest.approx(in_gauss)
    for faint in (bipole() / 1e4, bipole() * 0):
        with pytest.raises(InputError, match="State the unit"):
            measured(faint)
    with pytest.raises(InputError, match="'m/s' of `BUNIT`"):
        measured(bipole(), BUNIT="m/s")


def test_pixels_off_the_disk_count_as_empty(tmp_path):
    field = bipole()
    field[:, -5:] = 0
    whole = predictors(write_patch(tmp_path, field))
    field[:, -5:] = np.nan
    limb = predictors(write_patch(tmp_path, field))
    assert has_flag(limb, "limb").all() and not has_flag(whole, "limb").any()
    assert np.allclose(limb[["tlmpil_blos", "wlsg_blos"]], whole[["tlmpil_blos", "wlsg_blos"]])


def test_name_or_header_alone_identifies_a_file(tmp_path):
    path = write_patch(tmp_path, bipole(), QUALITY=12345)
    expected = predictors(path)[["harpnum", "time", *BLOS]]
    path.write_bytes(path.read_bytes().replace(b"12345", b"  nan"))
    renamed = path.rename(tmp_path / "my region.magnetogram.fits")
    pd.testing.assert_frame_equal(predictors(renamed)[expected.columns], expected)
    cards = dict.fromkeys(["HARPNUM", "T_REC", "NOAA_ARS", "CDELT1", "CUNIT1", "LON_FWT"])
    bare = write_patch(tmp_path, bipole(), **cards)
    pd.testing.assert_frame_equal(predictors(bare)[expected.columns], expected)
    assert has_flag(predictors(bare), "no_keywords").all()
    with pytest.raises(InputError, match="neither its name nor its header"):
        predictors(bare.rename(renamed))


def test_lengths_follow_the_headers_pixel_size(tmp_path):
    fine = predictors(write_patch(tmp_path, bipole()))
    coarse = predictors(write_patch(tmp_path, bipole()[::2, ::2], CDELT1=0.06))
    assert coarse["tlmpil_blos"].item() == pytest.approx(fine["tlmpil_blos"].item(), rel=0.05)
    with pytest.raises(InputError, match="not an equal-area"):
        predictors(write_patch(tmp_path, bipole(), CDELT1=0.504, CUNIT1="arcsec"))


def test_a_vast_image_is_refused_from_its_header(tmp_path):
    path = tmp_path / "hmi.sharp_cea_720s.1.20140105_120000_TAI.Br.fits"
    cards = {"SIMPLE": True, "BITPIX": -64, "NAXIS": 2, "NAXIS1": 10**5, "NAXIS2": 10**5}
    path.write_text(fits.Header(cards).tostring())
    with pytest.raises(InputError, match="100000 × 100000 pixels"):
        predictors(path)


def test_a_bad_record_keeps_its_row_but_feeds_no_model(tmp_path):
    write_patch(tmp_path, bipole(), QUALITY=66560)
    write_patch(tmp_path, bipole(), stamp="20140105_150000")
    assert predictors(tmp_path)[BLOS].notna().all(axis=None)
    archive, _ = archive_of(magnetograms=tmp_path, flares=flare_list(tmp_path / "flares.csv"))
    assert archive.predictors == tuple(BLOS) and not archive.simulated
    assert has_flag(archive.rows, "bad_quality").tolist() == [True, False]
    assert archive.rows["logr_blos"].isna().tolist() == [True, False]


def test_a_few_magnetograms_are_shown_and_the_keywords_studied(tmp_path):
    for harp in (7, 8):
        (folder := tmp_path / "patches" / str(harp)).mkdir(parents=True)
        write_patch(folder, bipole(), harp=harp, NOAA_ARS=str(11937 + harp))
    days = [f"3,2014.01.{day:02}_00:00:00_TAI,11940,1e22" for day in range(2, 12)]
    settings = {
        "sharp": write(tmp_path / "sharp.csv", "HARPNUM,T_REC,NOAA_ARS,USFLUX", *days),
        "flares": flare_list(tmp_path / "flares.csv", ("2014-01-05 18:00", "X1.2", 11945)),
    }
    alone, _ = archive_of(**settings)
    both, _ = archive_of(magnetograms=tmp_path / "patches", **settings)
    assert both.rows.equals(alone.rows) and alone.examples is None
    first, second = both.examples.regions
    assert (first.harpnum, first.flares["goes_class"].item(), len(second.flares)) == (8, "X1.2", 0)
    picture = first.picture
    middle = picture.image.shape[1] * picture.pixel_mm / 2
    assert np.allclose(picture.lines["x"], middle, atol=0.1)
    assert (np.sign(picture.partitions["x"] - middle) == np.sign(picture.partitions["flux"])).all()
    assert picture.outlines["x"].min() + picture.outlines["x"].max() == pytest.approx(
        2 * middle, 0.02
    )


def test_new_rows_come_from_patches_or_from_their_saved_table(tmp_path):
    patch = write_patch(tmp_path, bipole(), USFLUX=2e22)
    predictors(patch).to_csv(tmp_path / "predictors.csv", index=False)
    direct, saved = (load_rows(path, BLOS).rows for path in (patch, tmp_path / "predictors.csv"))
    pd.testing.assert_frame_equal(direct, saved)
    assert load_rows(patch, ["usflux"]).rows["usflux"].item() == 2e22


@pytest.mark.parametrize("beside_a_full_header", [False, True])
def test_a_saved_table_leaves_unstated_regions_to_the_map(tmp_path, beside_a_full_header):
    if beside_a_full_header:
        write_patch(tmp_path, bipole(), NOAA_ARS=None, T_REC=None)
        write_patch(tmp_path, bipole(), harp=8, NOAA_ARS="")
    else:
        write_patch(tmp_path, bipole(), NOAA_ARS=None)
    predictors(tmp_path).to_csv(tmp_path / "predictors.csv", index=False)
    region_map = write(tmp_path / "map.txt", "HARPNUM NOAA_ARS", "7 11944", "8 11945")
    rows = load_rows(tmp_path / "predictors.csv", BLOS, regions=region_map).rows
    assert rows["noaa_ars"].tolist() == (["11944", ""] if beside_a_full_header else ["11944"])
