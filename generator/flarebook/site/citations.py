"""How to cite a site, the software and the two papers. `CITATION.cff` holds the facts."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import yaml

from flarebook import __version__
from flarebook.io.export.latex_text import for_bibtex
from flarebook.site.bundle import BUNDLE
from flarebook.site.report import Report

_PAPERS = {"solar": "The solar method", "stellar": "The X-ray method"}
# A citation holds this many digits of the digest of the inputs, to identify the edition of a site.
_DIGEST_LENGTH = 12


@dataclass(frozen=True)
class Citation:
    subject: str
    short: str
    """The short form for a sentence, such as "Florios et al. (2018)"."""
    text: str
    bibtex: str
    url: str | None = None


def citations(report: Report) -> list[Citation]:
    papers = [paper(study) for study in _PAPERS if getattr(report, study)]
    return [_site(report), _software(), *papers]


def credits_of(report: Report) -> list[str]:
    """The sentences that acknowledge the sources of the data."""
    owed = []
    if report.simulated:
        owed.append("The data are simulated, and support no claim about the sky.")
    else:
        if report.solar or (report.today and report.today.regions["harpnum"].notna().any()):
            owed.append("SHARP data are by NASA/SDO and the HMI science team (Bobra et al. 2014).")
        if report.solar or report.outlook or report.today:
            owed.append("GOES flare lists and Solar Region Summaries are by NOAA.")
        if report.stellar and not report.site.credits:
            owed.append("For the light curves, acknowledge the missions that the inputs come from.")
    return [*report.site.credits, *owed]


def paper(study: str) -> Citation:
    """The paper that the `solar` or the `stellar` study follows."""
    cited = next(one for one in _declared()["references"] if one["scope"] == _PAPERS[study])
    names = [f"{author['family-names']}, {author['given-names']}" for author in cited["authors"]]
    first, year = cited["authors"][0]["family-names"], cited["year"]
    place = f"{cited['journal']}, {cited['volume']}, {cited['start']}"
    fields = {name: cited[name] for name in ("journal", "year", "volume", "doi")}
    fields |= {"author": " and ".join(names), "pages": cited["start"]}
    return Citation(
        cited["scope"],
        f"{first} et al. ({year})",
        f"{', '.join(names)} {year}, {place}",
        _bibtex("article", f"{first.lower()}{year}", cited["title"], fields),
        f"https://doi.org/{cited['doi']}",
    )


def _software() -> Citation:
    title, author = f"{_declared()['title']} {__version__}", _declared()["authors"][0]["name"]
    fields = {"author": f"{{{author}}}", "note": _declared()["abstract"].rstrip(".")}
    bibtex = _bibtex("misc", "flarebook", title, fields)
    return Citation("The software", title, f"{author}, {title}", bibtex)


def _site(report: Report) -> Citation:
    site, digest = report.site, report.provenance()["inputs"][:_DIGEST_LENGTH]
    inputs = "simulated inputs" if report.simulated else "inputs"
    note = f"Built with Flarebook {__version__} from {inputs} {digest}"
    by = " ".join(filter(None, [", ".join(site.authors), str(site.year or "")]))
    fields = {"author": " and ".join(site.authors), "year": site.year, "note": note}
    return Citation(
        "This site",
        report.title,
        f"{', '.join(filter(None, [by, report.title]))}. {note}",
        _bibtex("misc", f"flarebook-site-{digest}", report.title, fields | {"url": site.url}),
        site.url,
    )


def _bibtex(kind: str, key: str, title: str, fields: Mapping[str, Any]) -> str:
    """A BibTeX entry. Double braces stop BibTeX from changing capitals or splitting a name."""
    lines = [f"  title = {{{{{for_bibtex(title)}}}}},"]
    for name, value in sorted(fields.items()):
        if value:
            is_verbatim = name in ("url", "doi") or str(value).startswith("{")
            lines.append(f"  {name} = {{{value if is_verbatim else for_bibtex(str(value))}}},")
    return "\n".join([f"@{kind}{{{key},", *lines, "}"])


@cache
def _declared() -> dict[str, Any]:
    return yaml.safe_load((BUNDLE / "CITATION.cff").read_text(encoding="utf-8"))
