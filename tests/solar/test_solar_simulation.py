import pytest
from sklearn.metrics import roc_auc_score

from flarebook.run.cache import caching
from flarebook.run.fingerprint import fingerprint
from flarebook.run.parallel import workers
from flarebook.solar.archive import measured
from flarebook.solar.archive.assemble import load_archive, load_rows
from flarebook.solar.predictors.florios import MAGNETOGRAM_PREDICTORS
from flarebook.solar.read.issued import read_issued
from flarebook.solar.read.summaries import read_summaries
from flarebook.solar.simulate import outlook_inputs, write_demo


def test_the_demo_goes_through_the_real_readers_and_can_be_forecast(tmp_path):
    with workers(1):
        archive = load_archive(write_demo(tmp_path, 0, regions=16))
    rows = archive.rows
    assert archive.simulated and not archive.left_out and rows.notna().all(axis=None)
    assert archive.predictors == tuple(MAGNETOGRAM_PREDICTORS)
    assert set(archive.all_flares["assigned_by"]) == {"number", "position", ""}
    assert 0 < rows["observed_m1"].mean() < rows["observed_c1"].mean() < 0.6
    assert roc_auc_score(rows["observed_c1"].astype(bool), rows["wlsg_br"]) > 0.7
    inputs = outlook_inputs(tmp_path)
    summaries, (rival, _) = read_summaries(inputs["summaries"]), read_issued(inputs["rivals"])
    assert not summaries.left_out and (summaries.issued.diff().dropna().dt.days == 1).all()
    assert set(archive.listed.flares["noaa_ar"].dropna()) <= set(summaries.regions["noaa_ar"])
    flared = rival["date"].isin(archive.listed.flares.query("flux >= 1e-6")["start"].dt.normalize())
    assert roc_auc_score(flared, rival["p_c1"]) > 0.7


def test_the_seed_alone_decides_the_files(tmp_path):
    def digest(name, seed):
        write_demo(tmp_path / name, seed, regions=1)
        return fingerprint(sorted((tmp_path / name).rglob("*.*")))

    assert digest("a", 1) == digest("b", 1) != digest("c", 2)


def test_a_saved_table_of_simulated_predictors_stays_simulated(tmp_path):
    settings = write_demo(tmp_path, 0, regions=1)
    with workers(1):
        measured.predictors(settings.magnetograms).to_csv(tmp_path / "saved.csv", index=False)
    assert load_rows(tmp_path / "saved.csv", ["logr_br"]).simulated


def test_a_warm_load_reads_no_magnetogram(tmp_path, monkeypatch):
    settings = write_demo(tmp_path, 0, regions=1)
    with workers(1), caching(tmp_path / "cache"):
        cold = load_archive(settings)
        monkeypatch.setattr(measured, "read_magnetogram", pytest.fail)
        assert load_archive(settings).rows.equals(cold.rows)
