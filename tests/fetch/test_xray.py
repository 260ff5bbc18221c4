import gzip
import re
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from astropy.table import Table

import flarebook
from fake_services import tar
from flarebook.stellar.fetch import stars
from flarebook.stellar.fetch.stars import fetch_stars
from flarebook.stellar.fetch.xmm import fetch_xmm
from flarebook.stellar.match import nearest_stars
from flarebook.stellar.read.load import load_curves
from flarebook.stellar.read.stars import load_stars

OBS = "0801780301"
MOS, PN, GRATING = (f"P{OBS}{camera}S001SRCTSR8001.FTZ" for camera in ("M1", "PN", "R1"))
UNSCHEDULED, BANDS = (f"P{OBS}{exposure}SRCTSR8001.FTZ" for exposure in ("M1U002", "PNX000"))
CURVE = gzip.compress(np.random.default_rng(0).bytes(9000))


def visible(folder):
    return sorted(file.name for file in folder.glob("[!.]*"))


def test_a_real_curve_is_fetched_read_and_matched(services, real_data, sky, tmp_path):
    (original,) = (real_data / "xray/xmm-pps").glob("*.FIT")
    services.observations[OBS] = {MOS: gzip.compress(original.read_bytes())}
    fetch_xmm(tmp_path / "xmm", OBS)
    curves = load_curves(tmp_path / "xmm")[0]
    np.testing.assert_array_equal(curves.rate, load_curves(original)[0].rate)
    for catalog in services.catalogs.values():
        catalog["ra"][0], catalog["dec"][0] = curves.info.loc[0, ["ra", "dec"]]
    fetch_stars(tmp_path / "stars", tmp_path / "xmm")
    assert nearest_stars(curves.info, load_stars(tmp_path / "stars")[0], 5)["star"].all()


def test_only_epic_curves_are_kept_and_only_once(services, tmp_path):
    services.observations[OBS] = dict.fromkeys([MOS, PN, GRATING, UNSCHEDULED, BANDS], CURVE)
    fetch_xmm(tmp_path, [OBS, 801780301])
    assert visible(tmp_path) == [MOS, UNSCHEDULED, PN]
    assert set(fetch_xmm(tmp_path, OBS)["status"]) == {"kept"}
    assert [re.search("expflag=(.)", asked)[1] for asked in services.requests] == ["S", "U"]
    (tmp_path / PN).unlink()
    assert fetch_xmm(tmp_path, OBS)["status"].tolist() == ["kept", "kept", "fetched"]


def test_a_large_reply_goes_to_disk_and_not_into_memory(services, tmp_path, monkeypatch):
    services.files["/large"] = tar({MOS: CURVE, "other": bytes(30 * 2**20)})
    monkeypatch.setenv("FLAREBOOK_XSA_URL", f"{services.url}/large")
    tracemalloc.start()
    fetch_xmm(tmp_path, OBS)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert visible(tmp_path) == [MOS] and peak < 5 * 2**20


@pytest.mark.parametrize(
    "fault",
    [
        "cut",
        "cut silently",
        tar({MOS: CURVE, PN: CURVE})[: 512 + 512 * -(-len(CURVE) // 512)],
        tar({MOS: CURVE, PN: CURVE[:-100]}),
    ],
    ids=["cut", "cut silently", "cut between members", "damaged member"],
)
def test_part_of_an_observation_never_passes_for_all(services, tmp_path, fault):
    services.observations[OBS] = {MOS: CURVE, PN: CURVE}
    services.fail(*[fault] * 5)
    with pytest.raises(flarebook.InputError, match=r"cut off|not a whole"):
        fetch_xmm(tmp_path, OBS)
    assert list(tmp_path.iterdir()) == []


def test_private_empty_and_unknown_observations_are_named(services, tmp_path):
    services.observations |= {OBS: {MOS: CURVE}, "0900000101": 401}
    unknown = ["0000000201", "0000000301", "0000000401"]
    services.observations |= dict.fromkeys(unknown, b"<html>No results found</html>")
    absent = ["0900000101", "0000000101", *unknown]
    left_out = fetch_xmm(tmp_path, [*absent, OBS]).attrs["left_out"]
    assert [each.source for each in left_out] == [f"Observation {obs_id}" for obs_id in absent]
    assert (visible(tmp_path), services.waits) == ([MOS], [])


def test_an_id_is_only_digits(services, tmp_path):
    with pytest.raises(flarebook.ConfigError, match="no observation id"):
        fetch_xmm(tmp_path, [OBS, f"{OBS}&level=ODF"])
    assert services.requests == []


@pytest.fixture
def sky(services, tmp_path):
    """Four sources, each with a star on it, another at 70″ and a third at 80″."""
    sources = pd.DataFrame({"curve_id": ["a'; --", "b", "c", "d"], "ra": [0, 10, 200, 359.5]})
    sources.assign(dec=-30).to_csv(tmp_path / "sources.csv", index=False)
    offsets = np.tile([0, 70, 80], 4)
    place = {"ra": np.repeat(sources["ra"].to_numpy(), 3), "dec": -30 + offsets / 3600}
    names = [f"{offset} from {ra:g}" for offset, ra in zip(offsets, place["ra"], strict=True)]
    motion = {name: np.ma.array(np.ones(12), mask=offsets == 70) for name in ("pmra", "pmdec")}
    errors = {f"{name}_error": [0.1] * 12 for name in ("parallax", "pmra", "pmdec")}
    gaia = {"designation": names, "ref_epoch": [2016.0] * 12, "parallax": [9.0] * 12}
    services.catalogs = {
        "gaiadr3.gaia_source": Table(gaia | place | motion | errors),
        "basic": Table({"main_id": names, "otype": ["PM*"] * 12} | place | motion),
    }
    return tmp_path / "sources.csv"


def check_stars(folder):
    wanted = [f"{offset} from {ra}" for offset in (0, 70) for ra in (0, 10, 200, 359.5)]
    assert sorted(load_stars(folder)[0]["name"]) == sorted(2 * wanted)


def test_positions_go_in_batches_and_only_once(services, sky, tmp_path, monkeypatch):
    monkeypatch.setattr(stars, "POSITIONS_IN_A_JOB", 2)
    pd.read_csv(sky).head(1).to_csv(tmp_path / "first.csv", index=False)
    for sources in (tmp_path / "first.csv", sky, sky):
        fetch_stars(tmp_path / "stars", sources=sources)
    assert [len(upload) for upload in services.uploads] == [1, 1, 2, 1, 2, 1]
    assert services.jobs == {}
    check_stars(tmp_path / "stars")


def test_a_reply_at_the_row_limit_is_split(services, sky, tmp_path):
    services.row_limit = 3
    fetch_stars(tmp_path / "stars", sources=sky)
    check_stars(tmp_path / "stars")
    services.row_limit = 1
    with pytest.raises(flarebook.InputError, match="will not send all"):
        fetch_stars(tmp_path / "crowded", sources=sky)


@pytest.mark.parametrize("where", ["/async", "/async/0", "/phase", "/results/result"])
@pytest.mark.parametrize("fault", [503, 429, "hang up", "cut", "cut silently", b"<html></html>"])
def test_a_job_survives_a_fault_at_any_step(services, sky, tmp_path, fault, where):
    services.fail(fault, where=where)
    fetch_stars(tmp_path / "stars", sources=sky)
    check_stars(tmp_path / "stars")
    assert fault != 429 or services.waits == [30]


def test_a_failed_job_gives_its_reason(services, sky, tmp_path):
    services.job_outcome = "ERROR"
    with pytest.raises(flarebook.InputError, match="no room"):
        fetch_stars(tmp_path / "stars", sources=sky)
    assert services.jobs == {}


def test_empty_sky_is_an_answer(services, sky, tmp_path):
    sky.write_text("curve_id,ra,dec\na,100,5\n")
    fetch_stars(tmp_path / "stars", sources=sky)
    found = load_stars(tmp_path / "stars")[0]
    assert not nearest_stars(pd.read_csv(sky), found, 5)["star"].any()


def test_sources_without_positions_are_refused(sky, tmp_path):
    sky.write_text("curve_id,distance\na,10\n")
    with pytest.raises(flarebook.InputError, match="no source has a position"):
        fetch_stars(tmp_path, sources=sky)
