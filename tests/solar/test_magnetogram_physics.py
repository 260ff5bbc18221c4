"""The predictors on fields whose answers are known."""

import numpy as np
import pytest
from scipy import ndimage

from flarebook.solar.magnetogram.declarations import HMI_PIXEL_MM
from flarebook.solar.magnetogram.ising import ising_of_pixels
from flarebook.solar.magnetogram.lines import Lines, decay_index_ratio
from flarebook.solar.magnetogram.measure import measure, spectral_index
from flarebook.solar.magnetogram.partitions import find_partitions
from flarebook.solar.magnetogram.potential import horizontal_field, surfaces
from magnetogram_baseline import direct_horizontal_field, direct_ising
from solar_files import bipole, grid


def buried_poles(y, x, z, half_distance, depth):
    """Bx, By and Bz of two opposite monopoles below the surface."""
    field = 0
    for sign in (1, -1):
        arm = np.array(np.broadcast_arrays(x - sign * half_distance, y, z + depth))
        field = field + sign * 1e5 * arm / np.sum(arm**2, axis=0) ** 1.5
    return field


def mottled(seed, shape=(70, 110)):
    return 4000 * ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), 3)


def values(field, pixel_mm=HMI_PIXEL_MM, kind="blos"):
    return measure(field, pixel_mm, kind).values


def test_potential_field_at_the_surface_is_that_of_buried_poles():
    y, x = grid(300, 400)
    bx, by, bz = buried_poles(y, x, 0, half_distance=10, depth=5)
    (surface,) = surfaces(bz, HMI_PIXEL_MM, [0])
    middle = np.s_[100:200, 140:260]
    assert np.allclose(surface.vertical, bz, atol=0.01)
    assert np.allclose(surface.horizontal[middle], np.hypot(bx, by)[middle], rtol=0.005, atol=1)


def test_potential_field_aloft_equals_the_sum_over_pixels():
    field, heights = mottled(0) + 50, np.array([10.0, 25, 50])
    y, x = np.array([20.0, 50, 70]), np.array([30.0, 120, 100])
    direct = direct_horizontal_field(field, 1.5, y, x, heights)
    assert np.allclose(horizontal_field(field, 1.5, y, x, heights), direct, rtol=0.02, atol=0.3)


@pytest.mark.parametrize("half_distance", [15, 25, 40])
def test_critical_height_above_two_poles(half_distance):
    """Midway, B ∝ (d² + (h + D)²)^−1.5, whose decay index is 1.5 at h = √(d² + D²)."""
    y, x = grid(200, 260, 1.5)
    bz = buried_poles(y, x, 0, half_distance, depth=3)[2]
    line = Lines(np.array([[-y[0, 0], -x[0, 0]]]), np.array([30.0]), np.array([0]))
    expected = 30 / np.hypot(half_distance, 3)
    assert decay_index_ratio(bz, 1.5, line, 0) == pytest.approx(expected, rel=0.01)


def test_decay_index_ratio_of_a_whole_magnetogram():
    y, x = grid(320, 400)
    found = values(8 * buried_poles(y, x, 0, half_distance=14, depth=8)[2])
    # The critical height is √(d² + D²) midway, and rises a little towards the line's ends.
    height = found["tlmpil"] / found["di"]
    assert np.hypot(14, 8) < height < np.hypot(np.hypot(14, 8), found["tlmpil"] / 2 / np.sqrt(3))


def test_a_line_that_is_stable_to_50_mm_has_no_ratio():
    y, x = grid(200, 260, 1.5)
    line = Lines(np.array([[-y[0, 0], -x[0, 0]]]), np.array([30.0]), np.array([0]))
    assert decay_index_ratio(buried_poles(y, x, 0, 70, 3)[2], 1.5, line, 0) == 0


@pytest.mark.parametrize("pixel_mm", [HMI_PIXEL_MM, 2 * HMI_PIXEL_MM])
def test_length_and_gradient_of_a_circular_line(pixel_mm):
    radius, gauss, width = 20, 1500, 5
    r = np.hypot(*grid(round(110 / pixel_mm), round(120 / pixel_mm), pixel_mm))
    found = values(gauss * np.sin(np.clip((radius - r) / width, -np.pi, np.pi)), pixel_mm)
    smoothing = np.exp(-((10 * HMI_PIXEL_MM / width) ** 2) / 24)
    assert found["tlmpil"] == pytest.approx(2 * np.pi * radius, rel=0.005)
    assert found["wlsg"] == pytest.approx(2 * np.pi * radius * gauss / width * smoothing, rel=0.01)


@pytest.mark.parametrize("degrees", [0, 17, 45, 90])
def test_a_straight_line_has_its_length_in_any_direction(degrees):
    y, x = grid(220, 220)
    turned = (x + 1j * y) * np.exp(1j * np.radians(degrees))
    across, along = turned.real, turned.imag
    # The gradient across the line falls to the fine pass's threshold 20 Mm either side.
    slope = 16 / HMI_PIXEL_MM * (1 + 15 * np.tanh((20 - np.abs(along)) / 8)).clip(0)
    assert values(slope * across * np.exp(-(across**2) / 200))["tlmpil"] == pytest.approx(40, abs=1)


def test_gentle_or_short_lines_are_not_strong():
    y, x = grid(200, 200)
    gentle = 60 * x * np.exp(-(x**2 + y**2) / 400)
    short = 900 * x * np.exp(-(x**2 + y**2) / 2)
    assert values(gentle)["tlmpil"] == values(short)["tlmpil"] == 0
    assert values(3 * gentle)["tlmpil"] > 10


def test_the_radial_field_needs_a_stronger_horizontal_field():
    assert 0 < values(bipole(), kind="br")["wlsg"] < values(bipole(), kind="blos")["wlsg"]


@pytest.mark.parametrize(("alpha", "pixel_mm"), [(1, 0.36), (5 / 3, 0.36), (3, 0.36), (2, 1.5)])
def test_spectral_index_of_a_power_law(alpha, pixel_mm):
    k = np.hypot(np.fft.fftfreq(256)[:, None], np.fft.rfftfreq(384))
    k[0, 0] = np.inf
    phases = np.exp(2j * np.pi * np.random.default_rng(1).random(k.shape))
    field = np.fft.irfft2(k ** (-(alpha + 1) / 2) * phases)
    assert spectral_index(field, pixel_mm) == pytest.approx(alpha, abs=0.02)


@pytest.mark.parametrize("shape", [(70, 110), (33, 17), (5, 64)])
def test_ising_energy_equals_the_direct_sum(shape):
    field = mottled(2, shape)
    assert ising_of_pixels(field) == pytest.approx(direct_ising(field), rel=1e-10)


def test_partitions_of_separate_spots():
    y, x = grid(121, 201)

    def spot(gauss, x_pixels, radius=2):
        return gauss * np.exp(-((x - x_pixels * HMI_PIXEL_MM) ** 2 + y**2) / (2 * radius**2))

    field = spot(2000, -60) + spot(1500, -30) + spot(-2000, 20) + spot(-400, 70, radius=0.8)
    found = find_partitions(field, HMI_PIXEL_MM)
    assert np.allclose(sorted(found.centres[:, 1] - 100), [-60, -30, 20], atol=0.2)
    assert found.flux.min() == pytest.approx(-2 * np.pi * 4 * (2000 - 100) * 1e16, rel=0.01)
    assert values(field)["ising_part"] == pytest.approx(1 / 80**2 + 1 / 50**2, rel=0.01)
    assert len(find_partitions(spot(800, -7) + spot(800, 7), HMI_PIXEL_MM).flux) == 1
    assert len(find_partitions(spot(2000, -10) + spot(2000, 10), HMI_PIXEL_MM).flux) == 2


@pytest.mark.parametrize("seed", range(3))
def test_flipping_the_polarity_changes_nothing(seed):
    field = mottled(seed)
    found = values(field)
    assert all(value > 0 for value in found.values())
    assert values(-field) == pytest.approx(found, rel=1e-9)


@pytest.mark.parametrize("gauss", [0, 500])
def test_a_uniform_field_has_no_structure(gauss):
    found = values(np.full((40, 50), float(gauss)))
    del found["fspi"]
    assert set(found.values()) == {0}
