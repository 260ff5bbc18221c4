"""Where a plot draws flares, against the flare's formula."""

import numpy as np
import pandas as pd
import pytest

from flarebook.site.charts.flare_lines import flare_line, flare_views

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


def test_a_plot_opens_on_the_most_probable_flare_of_each_curve():
    table = flares(curve_id=["a", "a", "a", "b"], probability=[0.9, 1, 1, 0.6], t_peak=500.0)
    table = table.assign(
        significance=[9, 5, 6, 4], t_start=400.0, t_end=[510, 510, 510, 9000], plot_bin=10
    )
    views = flare_views(table, SPAN[1])
    assert views["is_leading"].tolist() == [False, False, True, True]
    assert views["is_brief"].tolist() == [True, True, True, False]
