"""The viewer's own calculations, against astropy, scipy and the Python that they mirror."""

from itertools import combinations, pairwise

import numpy as np
import pytest
from astropy.coordinates import SkyCoord
from astropy.stats import bayesian_blocks
from scipy.stats import poisson

from flarebook.stellar.features.models import MODELS


def bins_of(rate, error, exposure=1.0, counts=None):
    rate, error, exposure = np.broadcast_arrays(rate, error, exposure)
    return [
        {
            **{"time": i + 0.5, "start": i, "end": i + 1, "background": 0.0},
            **{"rate": rate[i], "error": error[i], "exposure": exposure[i]},
            **{
                "counts": np.nan if counts is None else int(counts[i]),
                "isPlain": counts is not None,
            },
        }
        for i in range(len(rate))
    ]


def counted(counts, exposure):
    return bins_of(counts / exposure, np.sqrt(np.maximum(counts, 1)) / exposure, exposure, counts)


BLOCK_STARTS = "x.map((bins) => curves.bayesianBlocks(bins).map((block) => block.start))"


def best_partition(counts, exposure):
    """By trying every one, with the full Poisson likelihood."""
    n = len(counts)
    price = 4 - np.log(73.53 * 0.05 * n**-0.478)
    worth = {
        (a, b): poisson.logpmf(
            counts[a:b], exposure[a:b] * counts[a:b].sum() / exposure[a:b].sum()
        ).sum()
        for a, b in combinations(range(n + 1), 2)
    }
    partitions = ([0, *cuts, n] for k in range(n) for cuts in combinations(range(1, n), k))
    return max(partitions, key=lambda edges: sum(worth[it] - price for it in pairwise(edges)))[:-1]


def test_blocks_of_counts_are_the_best_of_all_partitions(call):
    rng = np.random.default_rng(0)
    exposures = rng.uniform(50, 500, (12, 11))
    counts = rng.poisson(exposures * rng.choice([0.001, 0.02, 0.06], exposures.shape))
    expected = list(map(best_partition, counts, exposures))
    assert call(BLOCK_STARTS, list(map(counted, counts, exposures))) == expected
    assert max(map(len, expected)) > 3


@pytest.mark.parametrize("per_bin", [0.3, 500])
def test_constant_counts_are_one_block_whatever_the_exposure(call, per_bin):
    rng = np.random.default_rng(1)
    exposure = rng.choice([0.1, 1.0], 40, p=[0.2, 0.8])
    curves = [counted(rng.poisson(per_bin * exposure), exposure) for _ in range(50)]
    assert np.mean([len(starts) > 1 for starts in call(BLOCK_STARTS, curves)]) <= 0.1


def test_blocks_of_measures_are_astropys(call):
    rng = np.random.default_rng(2)
    error = rng.uniform(0.5, 1.5, 80)
    rate = rng.normal(np.repeat([0, 4, 1, 0], 20), error)
    edges = bayesian_blocks(np.arange(80) + 0.5, rate, error, fitness="measures", p0=0.05)
    assert len(edges) > 3
    # Fluxes in cgs are this small.
    assert call(BLOCK_STARTS, [bins_of(1e-13 * rate, 1e-13 * error)]) == [[0, *edges[1:-1]]]


def test_rebinning_keeps_counts_and_does_not_bridge_a_gap(call):
    bins = counted(np.array([0, 0, 3, 5, 1, 1, 1, 8]), np.array([1, 1, 1, 0.5, 1, 1, 1, 1]))
    joined = call("curves.rebinned(x, 2)", bins[:5] + bins[7:])
    assert [it["counts"] for it in joined] == [0, 8, 1, 8]
    assert [it["rate"] for it in joined] == pytest.approx([0, 8 / 1.5, 1, 8])
    assert joined[0]["error"] == 0.5


def test_every_model_is_drawn_as_it_was_fitted(call):
    time = np.arange(0.0, 20_000, 500)
    given = {
        "constant": [1.1],
        "linear": [1, 2e-5],
        "quadratic": [1, 2e-5, -1e-9],
        "exponential": [1, 2, 3000],
        "dip": [7000, 900, 0.2, 1],
        "periodic_dip": [7100, 900, 0.2, 1, 5000],
        "eclipse": [4250, 8250, 0.1, 1],
        "periodic_eclipse": [6250, 7250, 0.1, 1, 4100],
        "flare": [1, 5, 6100, 2000, 300],
    }
    for name, model in MODELS.items():
        drawn = call(f"x.map((t) => curves.MODELS.{name}(t, ...{given[name]}))", time.tolist())
        assert drawn == pytest.approx(model.function(time, *given[name])), name


@pytest.mark.parametrize(
    ("text", "truth", "radius"),
    [
        ("10.6847 41.269", "10.6847d 41.269d", None),
        ("10.6847,-0.5", "10.6847d -0.5d", None),
        ("RA=10.6847, Dec=−41.269 r=30", "10.6847d -41.269d", 30),
        ("10.6847\t41.269 2'", "10.6847d 41.269d", 120),
        ("10.6847° +41.269° 0.5 deg", "10.6847d 41.269d", 1800),
        ("00 42 44.3 +41 16 08", "0h42m44.3s 41d16m08s", None),
        ('00:42:44.3 -00:16:08 15"', "0h42m44.3s -0d16m08s", 15),
        ("0h42m44.3s 41°16′08″", "0h42m44.3s 41d16m08s", None),
        ("10d41m04s 41d16m08s", "10d41m04s 41d16m08s", None),
        ("17 45.7 -29 00", "17h45.7m -29d", None),
        ("17 45 40.04 -29 00", "17h45m40.04s -29d", None),
        ("17 45 40.04, -29 00 28.1, 1arcmin", "17h45m40.04s -29d00m28.1s", 60),
        ("2MASS J04072181-1210033", "4h07m21.81s -12d10m03.3s", None),
    ],
)
def test_positions_read_as_astropy_reads_them(call, text, truth, radius):
    found = call("parsePosition(x)", text)
    position = SkyCoord(found["ra"], found["dec"], unit="deg")
    assert position.separation(SkyCoord(truth)).arcsec < 1e-6
    assert found["radius"] == radius


def test_what_is_no_position_is_not_guessed(call):
    texts = ["1575", "AB Dor", "361 0", "10 91", "25 00 00 +10 00 00", "10 61 00 +10 00 00", "1_2"]
    texts += ["1 10.68 -41.26", "10,68 41,26", "1" * 5000 + "x"]
    assert call("x.map(parsePosition)", texts) == [None] * len(texts)


def test_numbers_in_names_are_ordered_as_numbers(call):
    names = ["0", "9", "010", "10_2", "10_10", "105", "ab", "AB Dor", "Gaia 4795598309045006208"]
    names += ["Gaia 4795598309045006209", "J1.05", "j1.25", "J1.5", "J10"]
    assert call("x.sort(filters.orderFor(x))", names[::-1]) == names
    assert call("x.sort(filters.orderFor(x))", ["2.5", "-1", "10", "-20"]) == [
        "-20",
        "-1",
        "2.5",
        "10",
    ]


def test_galactic_and_sexagesimal_coordinates_are_astropys(call):
    places = [[266.41684, -29.00781], [0.001, 89.9], [359.9, -0.2]]
    truth = SkyCoord(places, unit="deg")
    found = call("x.map((it) => sky.toAngles(sky.toGalactic(sky.toVector(...it))))", places)
    assert SkyCoord(found, unit="deg", frame="galactic").separation(truth).arcsec.max() < 0.1
    spelled = call("x.map((it) => sky.sexagesimal(...it))", [places[0], [359.999999, -0.99999999]])
    assert spelled == ["17 45 40.04 −29 00 28.1", "00 00 00.00 −01 00 00.0"]


def test_the_map_finds_the_place_of_its_own_pixels(call):
    code = """x.map((place) => {
      const map = new Projection({longitude: 350, latitude: 60, zoom: 1}, 800, 400);
      return sky.toAngles(map.toVector(map.toPixel(sky.toVector(...place))));
    })"""
    places = [[10, 41], [200, -80], [349, 61]]
    assert np.array(call(code, places)) == pytest.approx(np.array(places))
