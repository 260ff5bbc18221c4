import pandas as pd

from flarebook.run.cache import caching
from flarebook.stellar.settings import StellarSettings
from flarebook.stellar.study import archive
from small_archives import write_curves


def test_curves_added_anywhere_are_the_only_ones_measured(tmp_path, monkeypatch):
    path = tmp_path / "curves.csv"
    write_curves(path, [f"c{number:02}" for number in range(40)])
    table, added = pd.read_csv(path), ["c00", "c13", "c27"]
    settings, measured = StellarSettings(curves=path), []
    expected = archive.load_archive(settings)

    def spy(curves, measure=archive.examine):
        measured.extend(curves.info["curve_id"])
        return measure(curves)

    monkeypatch.setattr(archive, "_BATCH", 8)
    monkeypatch.setattr(archive, "examine", spy)
    with caching(tmp_path / "cache"):
        table[~table["curve_id"].isin(added)].to_csv(path, index=False)
        archive.load_archive(settings)
        measured.clear()
        table.to_csv(path, index=False)
        found = archive.load_archive(settings)

    assert measured == added
    pd.testing.assert_frame_equal(found.features, expected.features, check_exact=True)
    peaks = (pd.concat(each.peaks).sort_values("row", kind="stable") for each in (found, expected))
    pd.testing.assert_frame_equal(*(each.reset_index(drop=True) for each in peaks))
