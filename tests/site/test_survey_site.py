"""A survey's site is about the survey."""

import html
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from flarebook.site.navigation import as_mkdocs_nav
from flarebook.site.pages import pages_of
from flarebook.stellar.settings import StellarSettings
from flarebook.stellar.study.review import expected_flares
from flarebook.stellar.study.run import run_study
from report_pages import markdown_of, partial_report
from xray_files import counts_table

SINCE = np.arange(60) - 20.0
FLARE = 8 * np.exp(np.where(SINCE < 0, SINCE, -SINCE / 5))
# The first two are cameras of one observation. The last is steady.
SOURCES = {
    "curve_id": [*"abcdefg"],
    "object": ["Sgr A*"] * 3 + [None] * 4,
    "ra": [266.4] * 3 + [10.0, 10.0, 20.0, 30.0],
    "dec": -29.0,
    "t0": [3e8, 3e8, 4e8, 3e8, 4e8, 3e8, 3e8],
}


@pytest.fixture(scope="module")
def stellar(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("survey"), np.random.default_rng(0)
    for file, names in (("1.csv", "abc"), ("2.csv", "defg")):
        rates = {name: 20 * (1 + (name != "g") * FLARE) for name in names}
        curves = (counts_table(rng.poisson(rate), curve_id=name) for name, rate in rates.items())
        pd.concat(curves).to_csv(folder / file, index=False)
    pd.DataFrame(SOURCES).to_csv(folder / "sources.csv", index=False)
    settings = StellarSettings(
        curves=[folder / "1.csv", folder / "2.csv"],
        input_names=["Galactic centre", "<b>M31</b>"],
        sources=folder / "sources.csv",
        methods=["logit"],
    )
    return run_study(settings, seed=0, simulated=False)


def page(stellar, path):
    return markdown_of(partial_report(stellar=stellar), path)


def test_inputs_go_by_their_names(stellar):
    assert stellar.catalog["input"].tolist() == ["Galactic centre"] * 3 + ["<b>M31</b>"] * 4
    assert "Galactic centre" in page(stellar, "index.md") and "<b>" not in page(stellar, "index.md")
    with pytest.raises(ValueError, match="one name for each entry"):
        StellarSettings(curves=["a.csv", "b.csv"], input_names=["One"])


def test_the_overview_says_what_the_candidates_are(stellar):
    text = html.unescape(page(stellar, "index.md"))
    assert "The candidates are curves of 3 objects." in text
    assert "Sgr A*</a>, of the input “Galactic centre”, has 3 of the 6." in text
    assert "J004000.0-290000</a>, of the input “<b>M31</b>”, has 2 of the 6." in text


def test_expected_flares_count_no_second_camera_and_no_rise_of_the_field(stellar):
    probability = stellar.catalog.set_index("curve_id")["probability"]
    assert stellar.expected["expected"][0] == pytest.approx(probability[[*"acdef"]].sum())
    assert "is counted once, which leaves out 1 of" in page(stellar, "index.md")
    catalog = stellar.catalog.assign(flags=["field_rise"] + [""] * 6)
    flagged = replace(stellar, expected=expected_flares(catalog))
    assert flagged.expected["expected"][0] == pytest.approx(probability[[*"bcdef"]].sum())
    assert "leaves out 1 of the candidates, in which the" in page(flagged, "stellar/archive.md")


def test_a_section_with_nothing_to_show_is_left_out_and_the_record_says_why(stellar):
    paths = [each.path for each in pages_of(partial_report(stellar=stellar))]
    assert "stellar/frequency.md" not in paths
    text = "".join(
        page(stellar, f"stellar/{it}.md") for it in ("archive", "reasons", "performance")
    )
    assert {"matching", "embedding", "frequencies"} <= set(stellar.omitted)
    assert "Stars at these positions" not in text and not re.search(r"(?m)^## .*\n\s*## ", text)
    for reason in stellar.omitted.values():
        assert reason not in html.unescape(text)
        assert reason in html.unescape(page(stellar, "build.md"))


def test_simulated_curves_come_after_the_surveys_own_results(stellar):
    nav = as_mkdocs_nav(pages_of(partial_report(stellar=stellar)))
    [section] = [entry["X-ray flares"] for entry in nav if "X-ray flares" in entry]
    assert section[-1] == {"Performance": "stellar/performance.md"}
    assert "simulated sample" not in page(stellar, "stellar/archive.md")
    assert re.findall(r"(?m)^## (.*)", page(stellar, "stellar/reasons.md"))[-1].startswith(
        "One fea"
    )
