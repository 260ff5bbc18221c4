"""The catalog's shards, read back without the viewer."""

import base64
import json
import zlib
from dataclasses import replace

import numpy as np
import pytest

from flarebook.run.parallel import workers
from flarebook.site.catalog.listing import BLOCK
from flarebook.site.catalog.names import search_keys
from flarebook.site.catalog.stellar import write_stellar_catalog
from generated_catalog import generated_results


@pytest.fixture(scope="module")
def results():
    return generated_results(1000)


def write(results, site, budget=10**9):
    return write_stellar_catalog(results, site, simulated=True, budget_bytes=budget)


def read(site, name):
    (path,) = site.glob(f"data/stellar/*/{name}.js")
    body = zlib.decompress(base64.b64decode(path.read_text().split('"')[1]))
    at = 4 + int.from_bytes(body[:4])
    header = json.loads(body[4:at])
    for key, dtype, size in header["arrays"]:
        planes = np.frombuffer(body, np.uint8, size * np.dtype(dtype).itemsize, at)
        header["values"][key] = np.frombuffer(
            planes.reshape(np.dtype(dtype).itemsize, size).T.tobytes(), dtype
        )
        at += len(planes)
    return header["values"]


def files(site):
    return {path.relative_to(site): path.read_bytes() for path in site.rglob("*.js")}


def with_curves(site):
    ids = read(site, "columns/0")["values"]
    starts = range(0, len(ids), BLOCK)
    drawn = [read(site, f"details/{start // BLOCK}")["drawn"].tolist() for start in starts]
    return {ids[start + i] for start, places in zip(starts, drawn, strict=True) for i in places}


def test_the_bytes_do_not_depend_on_the_workers(results, tmp_path):
    for jobs in (1, 2):
        with workers(jobs):
            summary = write(results, tmp_path / str(jobs))
    assert files(tmp_path / "1") == files(tmp_path / "2")
    assert summary.bytes == sum(map(len, files(tmp_path / "2").values()))
    assert (summary.curves_left_out, summary.probability_cut) == (0, None)


def test_a_budget_is_met_by_leaving_out_the_least_probable(results, tmp_path):
    summary = write(results, tmp_path, budget=800_000)
    assert 750_000 < summary.bytes <= 800_000
    kept = results.catalog["probability"] > summary.probability_cut
    assert with_curves(tmp_path) == set(results.catalog["curve_id"][kept])
    assert summary.curves_left_out == (~kept).sum() > 0


def test_no_budget_leaves_out_a_candidate(results, tmp_path):
    write(results, tmp_path, budget=0)
    assert with_curves(tmp_path) == set(results.catalog.query("candidate")["curve_id"])


def test_a_table_of_features_without_positions_or_scores_is_written(results, tmp_path):
    bare = replace(
        results,
        curves=None,
        flares=None,
        catalog=results.catalog.assign(ra=np.nan, dec=np.nan, probability=np.nan, candidate=False),
        features=results.features[:0],
        shap=results.shap[:0],
    )
    assert write(bare, tmp_path, budget=0).curves_left_out == 0
    assert len(read(tmp_path, "sky")["boxes"]) == len(read(tmp_path, "details/0")["scored"]) == 0


def test_summaries_are_not_searched_and_take_few_bytes(results, tmp_path):
    without = replace(results, catalog=results.catalog.drop(columns="summary"))
    added = write(results, tmp_path / "with").bytes - write(without, tmp_path / "without").bytes
    assert 0 < added < 20 * len(results.catalog)
    ids = read(tmp_path / "with", "columns/0")["values"][:BLOCK]
    summaries = results.catalog.set_index("curve_id")["summary"]
    assert read(tmp_path / "with", "details/0")["summaries"] == summaries[ids].tolist()


def test_a_tight_budget_keeps_every_quantity_and_the_probability(results, tmp_path):
    write(results, tmp_path, budget=0)
    block, ids = read(tmp_path, "details/0"), read(tmp_path, "columns/0")["values"][:BLOCK]
    shap = results.shap.set_index("curve_id").loc[ids]
    kept = block["shap"].reshape(BLOCK, -1)
    assert kept == pytest.approx(shap.drop(columns="base_value").to_numpy(), abs=0.001)
    total = block["base"] + kept.sum(axis=1) + block["rest"]
    assert total == pytest.approx(shap.sum(axis=1).to_numpy(), abs=1e-5)


def test_a_name_is_found_from_each_word():
    keys = ["23", "1 23", "dor1 23\tdor 1 23", "abdor1 23\tab dor 1 23"]
    assert list(search_keys(" AB_Dor 1_23")) == keys
