"""What the pages on light curves say of the model, its reasons and its mistakes."""

import html
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import flarebook
from flarebook.site.charts.stellar import mistaken_curve
from flarebook.site.figures import Figures, to_json
from flarebook.site.pages import pages_of
from flarebook.stellar.columns import COLUMNS
from flarebook.stellar.settings import StellarSettings
from flarebook.stellar.study.run import run_study
from report_pages import markdown_of, partial_report
from xray_files import counts_table

PAGES = ["index.md", *(f"stellar/{it}.md" for it in ("archive", "performance", "reasons"))]
SINCE = np.arange(60) - 20.0
FLARE = 8 * np.exp(np.where(SINCE < 0, SINCE, -SINCE / 5))


def curve(number, size):
    counts = np.random.default_rng(number).poisson(20 * (1 + size * FLARE))
    return counts_table(counts, curve_id=f"c{number}")


@pytest.fixture(scope="module")
def stellar(tmp_path_factory):
    path = tmp_path_factory.mktemp("pages") / "curves.csv"
    pd.concat(curve(number, number % 2) for number in range(6)).to_csv(path, index=False)
    return run_study(StellarSettings(curves=[path], methods=["logit"]), seed=0, simulated=False)


def text_of(stellar, path):
    return html.unescape(markdown_of(partial_report(stellar=stellar), path))


def test_the_pages_say_what_the_model_learned_from(stellar):
    for path in ("index.md", "stellar/archive.md", "stellar/reasons.md"):
        text = text_of(stellar, path)
        assert "real flares that astronomers vetted" in text and "simulated curves" in text
        assert "% of variable curves" not in text and "this archive's labels" not in text


@pytest.mark.parametrize("path", PAGES)
def test_no_name_from_the_code_is_shown_as_prose(stellar, path):
    text = re.sub(r"`.*?`|\]\(.*?\)|<td>\w+</td>", "", text_of(stellar, path))
    shown = " ".join([re.sub(r"<[^>]*>", " ", text), *re.findall(r' title="(.*?)"', text)])
    assert {word for word in re.findall(r"\w+_\w+", shown) if word in COLUMNS} == set()


def test_every_quantity_has_its_meaning_on_the_page_of_reasons(stellar):
    text = text_of(stellar, "stellar/reasons.md")
    assert all(COLUMNS[name].meaning.replace("`", "") in text for name in stellar.model.names)


def test_the_performance_page_counts_the_models_own_false_alarms(stellar):
    cut = stellar.cut_false_alarms[:1].assign(false_alarms=603, rejected=562)
    counted = replace(stellar, cut_false_alarms=cut, added_false_alarms=270)
    text = text_of(counted, "stellar/performance.md")
    assert "rejects 562. The model adds 270 false alarms of its own, so it raises 311" in text
    text = text_of(replace(counted, cut_false_alarms=None), "stellar/performance.md")
    assert "model raises 270 false alarms." in text


def test_a_missed_flare_is_marked_where_it_was_simulated(stellar):
    is_missed = stellar.mistakes["outcome"] == "false_negative"
    assert is_missed.any()
    for row in np.flatnonzero(is_missed):
        mistake, by_excess = stellar.mistake_details[row], stellar.mistakes["variant"][row] != "all"
        layout = mistaken_curve(mistake, by_excess=by_excess).layout
        bands = pd.DataFrame(layout["shapes"])
        true = bands[bands["name"] == "True flare"]
        peak = (mistake.true_flares["t_peak"].to_numpy() - mistake.curve.time[0]) / 1000
        assert len(peak) and ((true["x0"] < peak) & (peak < true["x1"])).all()
        assert ("Deciding excess" in set(bands["name"])) == by_excess
        assert "range" not in layout["xaxis"]
        assert not by_excess or mistake.summary in text_of(stellar, "stellar/performance.md")


def test_optical_curves_are_not_called_x_ray_curves(stellar):
    optical = replace(stellar, catalog=stellar.catalog.assign(unit="electron/s"))
    names = [
        {page.nav[0] for page in pages_of(partial_report(stellar=each))}
        for each in (stellar, optical)
    ]
    assert names[0] - names[1] == {"X-ray flares", "X-ray catalog"}
    assert not any("X-ray" in text_of(optical, path) for path in PAGES)


def test_a_figure_keeps_the_digits_of_a_bright_star(stellar):
    mistake = stellar.mistake_details[0]
    bright = replace(mistake.curve, rate=np.full_like(mistake.curve.rate, 1_234_567))
    figures = Figures(simulated=False)
    name = figures.add(mistaken_curve(replace(mistake, curve=bright), by_excess=True), "Star")
    assert "1234567" in to_json(figures.charts[name])


@pytest.mark.parametrize("size", [0, 1])
def test_a_notebook_gives_the_sentence_the_mark_and_every_bar(size):
    own = flarebook.read(curve(0, size))
    plot, bars = own.plot(), own.waterfall()
    for figure in (plot, bars):
        assert own.score()["summary"] in figure.layout.title.text.replace("<br>", " ")
    (mark,) = (shape for shape in plot.layout.shapes if shape.name == "Deciding excess")
    assert mark.x0 < mark.x1 and (not size or mark.x0 < 10 < mark.x1)
    (steps,) = bars.data
    meanings = [COLUMNS[name].meaning.replace("`", "") for name in own.explain()["feature"][1:]]
    assert [text.replace("<br>", " ") for text in steps.hovertext] == meanings
    assert all("(flares: " in label for label in steps.y)


def test_a_stored_model_of_whole_curves_marks_no_excess(request):
    model = request.config.rootpath / "tests/stellar/stored/version-2-model.json"
    own = flarebook.read(curve(0, 1), model=model)
    assert [shape.name for shape in own.plot().layout.shapes] == [None]
    assert not any("(flares: " in label for label in own.waterfall().data[0].y)
