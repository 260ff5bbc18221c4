"""Single pages from a partial report, at a fraction of the cost of a build."""

from dataclasses import fields

from flarebook.site.figures import Figures
from flarebook.site.own_pages import read_own_pages
from flarebook.site.pages import pages_of, render_page, write_pages
from flarebook.site.report import Report
from flarebook.site.settings import SiteSettings


def partial_report(**given):
    """A study may be a `SimpleNamespace` that holds only what the page reads."""
    plain = {"title": "Flarebook", "seed": 0, "simulated": False, "site": SiteSettings()}
    empty = {"settings": {}, "inputs": {}, "omissions": []}
    values = plain | empty | given
    return Report(**{field.name: values.get(field.name) for field in fields(Report)})


def markdown_of(report, path):
    """Every figure of the page is made too, so a broken chart fails here."""
    [page] = pages_of(report, [path])
    return render_page(report, page, figures=Figures(report.simulated), opening="")


def site_of(report, folder, *paths):
    """A site of these pages alone, for a browser."""
    write_pages(report, read_own_pages(report.site), folder, paths)
    return folder
