import numpy as np
import pytest
import xarray as xr
from scores.categorical import BinaryContingencyManager

from flarebook.learn.decisions import decision_table, recommended_threshold, value_curve

RNG = np.random.default_rng(0)
CHANCES = RNG.beta(0.2, 20, 200_000).round(
    5
)  # reliable forecasts of an event of one row in a hundred
OUTCOMES = RNG.random(200_000) < CHANCES


@pytest.mark.parametrize("threshold", [0.0015, 0.012, 0.2])
def test_counts_are_those_of_the_scores_package(threshold):
    row = decision_table(CHANCES, OUTCOMES).set_index("threshold").loc[threshold]
    yes, observed = (xr.DataArray(each * 1.0) for each in (threshold <= CHANCES, OUTCOMES))
    table = BinaryContingencyManager(yes, observed)
    counts = [table.get_counts()[f"{name}_count"].item() for name in ("tp", "fn", "fp", "tn")]
    assert list(row[["hits", "misses", "false_alarms", "correct_nulls"]]) == counts
    assert row["far"] == pytest.approx(table.false_alarm_ratio().item())
    assert row["pofd"] == pytest.approx(table.false_alarm_rate().item())


def test_value_by_hand():
    """At a cost of 1 and a loss of 4: two protections and a miss cost 6; never protecting 8."""
    chances, outcomes = [0.9, 0.3, 0.2, *[0.1] * 7, np.nan], [1, 0, 1, *[0] * 7, 1]
    found = value_curve(chances, outcomes, 0.25)["relative_value"].item()
    assert found == pytest.approx((8 - 6) / (8 - 2))


def test_value_is_one_when_perfect_and_the_tss_at_the_rate_of_events():
    assert value_curve(OUTCOMES, OUTCOMES)["relative_value"].tolist() == pytest.approx([1] * 36)
    rate = OUTCOMES.mean()
    tss = decision_table(CHANCES, OUTCOMES, rate)["tss"].item()
    assert value_curve(CHANCES, OUTCOMES, rate)["relative_value"].item() == pytest.approx(tss)


def test_a_reliable_forecast_is_best_taken_at_its_word():
    assert recommended_threshold(CHANCES, OUTCOMES) == pytest.approx(0.01, rel=0.4)
    assert recommended_threshold(CHANCES, OUTCOMES, 0.05) == pytest.approx(0.05, rel=0.3)
    assert recommended_threshold(CHANCES / 5, OUTCOMES, 0.05) == pytest.approx(0.01, rel=0.3)
    assert np.isnan(recommended_threshold([0.1, 0.2], [0, 0]))
