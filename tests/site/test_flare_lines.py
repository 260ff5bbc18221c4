"""Where a plot draws flares, against the flare's formula."""

import numpy as np
import pandas as pd
import pytest

from flarebook.site.charts.flare_lines import flare_line, flare_views, quiescent_line

SPAN = (0.0, 10_000.0)
SLOPE = (np.array(SPAN), np.array([1.0, 2.0]))


def flares(**columns):
    return pd.DataFrame({"amplitude": 5.0, "rise": 10.0, "decay": 100.0} | columns)


def test_overlapping_flares_add_up_and_distant_ones_are_apart():
    time, rate = flare_line(flares(t_peak=[1000.0, 1100.0, 8000.0]), *SLOPE, SPAN)
    assert rate[time == 1100] == pytest.approx(1.11 + 5 / np.e + 5)
    assert rate[time == 8000] == pytest.approx(1.8 + 5)
    (gap,) = np.flatnonzero(np.isnan(time))
    assert 1100 < time[gap - 1] < time[gap + 1] < 8000


def test_a_flare_cut_at_its_start_is_drawn_from_the_start_of_the_curve():
    time, rate = flare_line(flares(t_peak=[-100.0], rise=np.nan), *SLOPE, SPAN)
    assert (time[0], rate[0]) == (0, pytest.approx(1 + 5 / np.e))


def test_the_quiescent_level_is_not_drawn_across_a_long_gap():
    bins = np.r_[0:4000:10, 4050:5000:10, 8000:10_001:10].astype(float)
    time, level = quiescent_line(*SLOPE, bins)
    assert time == pytest.approx([0, 4990, np.nan, 8000, 10_000], nan_ok=True)
    assert level == pytest.approx(1 + time / 10_000, nan_ok=True)


def test_a_flare_close_behind_another_has_no_number_on_the_whole_curve():
    table = flares(curve_id=[*"aaab"], t_peak=[1000.0, 1100, 5000, 5000], probability=1)
    table = table.assign(significance=9, t_start=np.nan, t_end=np.nan, plot_bin=10)
    assert flare_views(table, SPAN[1])["is_apart"].tolist() == [True, False, True, True]


def test_a_plot_opens_on_the_most_probable_flare_of_each_curve():
    table = flares(curve_id=["a", "a", "a", "b"], probability=[0.9, 1, 1, 0.6], t_peak=500.0)
    table = table.assign(
        significance=[9, 5, 6, 4], t_start=400.0, t_end=[510, 510, 510, 9000], plot_bin=10
    )
    views = flare_views(table, SPAN[1])
    assert views["is_leading"].tolist() == [False, False, True, True]
    assert views["is_brief"].tolist() == [True, True, True, False]
