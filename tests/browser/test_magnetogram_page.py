"""The magnetogram page, from real patches and real flares."""

from types import SimpleNamespace

import pytest

import flarebook
from report_pages import partial_report, site_of
from solar_files import HARP_MAP, SWPC_LIST, archive_of


@pytest.fixture(scope="module")
def built(real_data, tmp_path_factory):
    patches = real_data / "magnetograms"
    files = [patches / "harp377-all-segments", *sorted(patches.rglob("*.7115.*Br.fits"))[:2]]
    with flarebook.workers(1):
        archive, _ = archive_of(
            magnetograms=files, flares=real_data / SWPC_LIST, regions=real_data / HARP_MAP
        )
    report = partial_report(solar=SimpleNamespace(archive=archive))
    return archive, site_of(report, tmp_path_factory.mktemp("site"), "solar/magnetograms.md")


def traces_of(figure):
    figure.scroll_into_view_if_needed()
    figure.locator(".main-svg").first.wait_for()
    return figure.evaluate(
        "plot => plot._fullData.map(t => ({name: t.name, y: [...(t.y ?? [])], text: t.hovertext}))"
    )


def test_the_page_shows_each_regions_field_predictors_and_flares(built, served, visit, axe):
    archive, folder = built
    page = visit(served(folder) + "solar/magnetograms.html")
    assert page.locator(".fb-switch label").count() == 2
    page.get_by_role("radio", name="HARP 377, NOAA 11158").check()
    panel = page.locator('.fb-panel[data-region="377"]')
    figures = panel.locator("[data-figure]")
    drawn = {trace["name"]: trace for trace in traces_of(figures.first)}
    assert len(drawn["Strong inversion lines"]["y"]) > 50 and drawn["Partitions"]["y"]
    line_of_sight, _, flares = traces_of(figures.nth(1))
    assert line_of_sight["y"] == pytest.approx([4.83], abs=0.05)  # JSOC's own R_VALUE
    assert "X2.2" in flares["text"]
    titles = panel.locator("figcaption strong").all_inner_texts()
    assert {"Spectral index through time.", "Decay index ratio through time."} < {*titles}
    traces_of(figures.nth(3))
    assert figures.nth(3).locator(".ytitle").text_content() == "Inversion line length (Mm)"
    assert archive.examples.n_regions == 2 and axe(page) == []
