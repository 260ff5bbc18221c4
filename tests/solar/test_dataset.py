from datetime import date

import numpy as np
import pandas as pd
import pytest

import flarebook
from flarebook.config import Config
from flarebook.solar.study.plan import plan_study
from toy_archive import HOUR, toy_tables, write_toy

COMPLETE, FLARES = toy_tables()
RECORDS = COMPLETE.sample(frac=0.9, random_state=0)
WRITTEN = RECORDS.assign(T_REC=RECORDS["T_REC"].dt.strftime("%Y.%m.%d_%H:%M:%S_TAI"))


def config_in(folder, records=WRITTEN, flares=FLARES, **given):
    return Config(solar=write_toy(folder, records, flares, targets=["c1"], **given))


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    return config_in(tmp_path_factory.mktemp("archive"), cadence_hours=12, split=date(2013, 3, 20))


@pytest.fixture(scope="module")
def data(config, tmp_path_factory):
    return flarebook.dataset(config, tmp_path_factory.mktemp("data"), history="1d")


def test_a_window_holds_the_regions_records_and_the_mask_its_gaps(data):
    assert data.hours == (-24, -18, -12, -6, 0)
    own = data.rows.merge(WRITTEN, left_on=["harpnum", "t_rec"], right_on=["HARPNUM", "T_REC"])
    assert len(own) == len(data.rows)
    times = pd.to_datetime(own["T_REC"], format="%Y.%m.%d_%H:%M:%S_TAI")
    flux = RECORDS.set_index(["HARPNUM", "T_REC"])["USFLUX"]
    for step, hours in enumerate(data.hours):
        expected = flux.reindex(zip(own["HARPNUM"], times + hours * HOUR, strict=True))
        np.testing.assert_allclose(
            data.windows[:, step, data.inputs.index("usflux")], expected, 1e-6
        )
        assert (data.mask[:, step].all(axis=1) == expected.isna()).all()
    assert 0.1 < data.mask[:, 0].mean() < 0.4 and not data.mask[:, -1].any()


def test_nothing_after_a_rows_time_reaches_its_window(data, tmp_path):
    moment = pd.Timestamp("2013-02-20")
    later = RECORDS["T_REC"] > moment
    records = WRITTEN.assign(USFLUX=WRITTEN["USFLUX"].mask(later, WRITTEN["USFLUX"] * 1.1))
    # Each keeps its letter, since a list without small flares would not count as complete.
    larger = FLARES["goes_class"].str[0] + "9.9"
    flares = FLARES.assign(goes_class=FLARES["goes_class"].mask(FLARES["peak"] > moment, larger))
    changed = flarebook.dataset(config_in(tmp_path, records, flares, cadence_hours=12), tmp_path)
    is_earlier = (data.rows["time"] <= moment).to_numpy()
    np.testing.assert_array_equal(changed.windows[is_earlier], data.windows[is_earlier])
    is_changed = np.abs(changed.windows[~is_earlier, -1] - data.windows[~is_earlier, -1]) > 0
    assert is_changed[:, 0].all() and is_changed[:, 1:].any()  # the flux, and the sums of flares


def test_the_splits_are_those_of_a_build_with_a_validation_side(config, data):
    plan = plan_study(config.solar, seed=0, simulated=False)
    assert (data.rows["t_rec"][data.splits["sample"]].array == data.splits["t_rec"].array).all()
    for (protocol, repeat), lines in data.splits.groupby(["protocol", "repeat"]):
        split, sides = plan.splits[protocol][repeat], dict(list(lines.groupby("side")))
        assert list(sides["test"]["sample"]) == list(split.test)
        assert sorted([*sides["train"]["sample"], *sides["validation"]["sample"]]) == list(
            split.train
        )
        assert 0.1 < len(sides["validation"]) / len(split.train) < 0.3
        is_shared = bool({*sides["train"]["region"]} & {*sides["validation"]["region"]})
        assert is_shared == (protocol == "rows")
        if protocol in ("future", "fixed"):
            assert sides["validation"]["time"].min() > sides["train"]["time"].quantile(0.9)


def test_a_ready_table_keeps_its_row_numbers_though_the_archive_sorts_it(tmp_path):
    table = RECORDS[["HARPNUM", "USFLUX"]].assign(flared=1 * (RECORDS["R_VALUE"] > 4))
    table.to_csv(tmp_path / "ready.csv", index=False)
    config = Config(
        solar={"sharp": tmp_path / "ready.csv", "labels": {"m1": "flared"}, "repeats": 1}
    )
    data = flarebook.dataset(config, tmp_path / "data")
    for name in ("rows", "splits"):
        saved = pd.read_parquet(tmp_path / f"data/{name}.parquet")
        pd.testing.assert_frame_equal(saved, getattr(data, name))
    np.testing.assert_allclose(
        data.windows[:, 0, 0], table["USFLUX"].iloc[data.rows["row"] - 1], 1e-6
    )
    with pytest.raises(flarebook.ConfigError, match="no past"):
        flarebook.dataset(config, tmp_path / "data", history="24h")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"history": "a day"}, "no length of time"),
        ({"history": "900d"}, "out of range"),
        ({"history": "2h"}, "shorter than one step, of 6 h"),
        ({"protocol": "stars"}, "no splits of `stars`"),
    ],
)
def test_an_unsound_option_is_refused(config, tmp_path, options, message):
    with pytest.raises(flarebook.ConfigError, match=message):
        flarebook.dataset(config, tmp_path, **options)
    assert not list(tmp_path.iterdir())


def test_a_users_own_file_is_not_replaced(config, tmp_path):
    (tmp_path / "rows.parquet").write_text("mine")
    with pytest.raises(flarebook.ConfigError, match="did not write"):
        flarebook.dataset(config, tmp_path)
