"""An archive goes through the build in batches: to the same files, and without repeating work."""

import mmap
import time
from collections import Counter
from dataclasses import fields
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from astropy.io import fits

from flarebook.io.export.formats import encode
from flarebook.run.batch_sizes import with_batch_sizes
from flarebook.run.cache import caching
from flarebook.run.parallel import workers
from flarebook.site.catalog.stellar import write_stellar_catalog
from flarebook.site.downloads import downloads_of
from flarebook.stellar import pipeline
from flarebook.stellar.model.classifier import load_model
from flarebook.stellar.read import load
from flarebook.stellar.settings import StellarSettings
from flarebook.stellar.study import archive, overview, run, sample, shift
from report_pages import partial_report
from small_archives import write_curves
from xray_files import counts_table, fits_table, good_time_table, write_fits

IN_PARTS = {"small_file_bytes": 0, "parquet_rows": 500, "files": 4, "curves": 7, "cached_curves": 8}
TINY = IN_PARTS | {"spill_bytes": 64, "rows": 11, "listed_batches": 1, "cells": 1111}


@pytest.fixture
def folder(tmp_path):
    """A field whose sources rise together, in a table and in single files; then other kinds."""
    rng, folder = np.random.default_rng(0), tmp_path / "curves"
    folder.mkdir()
    since = np.arange(60) - 20.0
    flare = 1 + 6 * np.exp(np.where(since < 0, since, -since / 5))
    field = [counts_table(rng.poisson(20 * flare), curve_id=f"f{n}", obs_id="7") for n in range(8)]
    steady = [counts_table(rng.poisson(20, 60), curve_id=f"s{n}", obs_id="8") for n in range(14)]
    pd.concat([*field[:4], *steady]).to_parquet(folder / "a.parquet")
    for number, table in enumerate(field[4:]):
        table.to_csv(folder / f"b{number}.csv", index=False)
    counts_table([1, 2]).to_csv(folder / "c_short.csv", index=False)
    counts_table(rng.poisson(4 * flare.repeat(5)), 100.0).to_csv(folder / "fine.csv", index=False)
    times = np.sort(np.append(rng.uniform(0, 3e4, 600), 9e3 + rng.exponential(900, 300)))
    photons = fits_table("EVENTS", {"TIME": times})
    write_fits(folder / "photons.fits", photons, good_time_table([(0, 3e4)]))
    return folder


def published(folder, site):
    results = run.run_study(
        StellarSettings(curves=folder, methods=["logit"]), seed=0, simulated=True
    )
    write_stellar_catalog(results, site, simulated=True, budget_bytes=10**9)
    files = {path.relative_to(site).as_posix(): path.read_bytes() for path in site.rglob("*.js")}
    for download, export in downloads_of(partial_report(stellar=results)):
        files |= {export.name + suffix: encode(export, suffix) for suffix in download.suffixes}
    return results, files


def test_batches_on_disk_give_the_files_of_one_batch_in_memory(folder, tmp_path, monkeypatch):
    # So small an archive would otherwise get no map and no comparison with the sample.
    monkeypatch.setattr(overview, "FEWEST_POINTS", 20)
    monkeypatch.setattr(shift, "FEWEST_COMPARED", 10)
    # The simulated sample does not depend on the archive, so it is drawn once.
    draw, model = cache(sample.simulated_variables), load_model()
    monkeypatch.setattr(sample, "simulated_variables", lambda n, _, seed: draw(n, model, seed))
    whole, expected = published(folder, tmp_path / "whole")
    in_memory = load.load_curves(folder)[0]
    with with_batch_sizes(**TINY):
        streamed, found = published(folder, tmp_path / "streamed")

    assert isinstance(streamed.curves.time.base.obj, mmap.mmap)
    names = [f.name for f in fields(whole) if isinstance(getattr(whole, f.name), pd.DataFrame)]
    assert {"catalog", "ranking", "completeness", "embedding", "shift", "histograms"} <= {*names}
    for name in names:
        tables = getattr(streamed, name), getattr(whole, name)
        pd.testing.assert_frame_equal(*tables, check_exact=True, obj=name)
    assert "stellar-ffd.csv" in found
    assert len(found) > 40 and found.keys() == expected.keys()
    assert [name for name in found if found[name] != expected[name]] == []
    assert whole.flares["flags"].str.contains("field_rise").sum() == 8
    assert {"fine", "photons"} <= {*whole.flares["curve_id"]}
    for ours, theirs in [(streamed.curves, in_memory), (streamed.curves.native, in_memory.native)]:
        np.testing.assert_array_equal(ours.columns(), theirs.columns())
    np.testing.assert_array_equal(streamed.curves.events.source.time, in_memory.events.source.time)
    (tmp_path / "catalog.fits").write_bytes(found["stellar-catalog.fits"])
    with fits.open(tmp_path / "catalog.fits") as units:
        assert units[1].verify_checksum() == units[1].verify_datasum() == 1


@pytest.fixture
def work(monkeypatch):
    """Counts how often each file is opened, and each curve measured."""
    done, search, opening = Counter(), pipeline.search, Path.open

    def spy(curves):
        if done["kill"] and sum(name.startswith(("f", "s")) for name in done) >= 16:
            raise KeyboardInterrupt
        done.update(curves.info["curve_id"].tolist())
        return search(curves)

    def watched_open(path, mode="r", *args, **options):
        if path.parent.name == "curves" and "w" not in mode:
            done[f"/{path.name}"] += 1
        return opening(path, mode, *args, **options)

    # The cache does not trust a file that was written a moment ago, so the clock is put forward.
    monkeypatch.setattr(time, "time_ns", lambda now=time.time_ns: now() + 60 * 10**9)
    monkeypatch.setattr(pipeline, "search", spy)
    monkeypatch.setattr(Path, "open", watched_open)
    with workers(1), with_batch_sizes(**IN_PARTS):
        yield done


def loaded(curves, cache):
    with caching(cache):
        return archive.load_archive(StellarSettings(curves=curves))


def test_added_files_alone_are_opened_and_measured(folder, tmp_path, work):
    added = [folder / name for name in ("b2.csv", "fine.csv", "photons.fits")]
    for path in added:
        path.rename(tmp_path / path.name)
    loaded(folder, tmp_path / "cache")
    for path in added:
        (tmp_path / path.name).rename(path)
    work.clear()
    found = loaded(folder, tmp_path / "cache")
    assert {*work} == {"/b2.csv", "/fine.csv", "/photons.fits", "f6", "fine", "photons"}
    expected = loaded(folder, None)
    pd.testing.assert_frame_equal(found.features, expected.features, check_exact=True)
    pd.testing.assert_frame_equal(found.info, expected.info)


def test_curves_added_within_a_file_are_the_only_ones_measured(tmp_path, work):
    path = tmp_path / "curves.csv"
    write_curves(path, [f"c{number:02}" for number in range(20)])
    table, added = pd.read_csv(path), ["c00", "c13"]
    table[~table["curve_id"].isin(added)].to_csv(path, index=False)
    loaded(path, tmp_path / "cache")
    work.clear()
    table.to_csv(path, index=False)
    loaded(path, tmp_path / "cache")
    assert [*work] == added


def test_a_build_killed_halfway_repeats_no_finished_batch(folder, tmp_path, work):
    work["kill"] = 1
    with pytest.raises(KeyboardInterrupt):
        loaded(folder, tmp_path / "cache")
    finished = {*work}
    work.clear()
    every = {*loaded(folder, tmp_path / "cache").info["curve_id"]}
    assert len(every & finished) == 16 and {*work} == every - finished
