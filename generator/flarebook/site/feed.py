"""Today's files for other programs: `latest.json`, its schema, and the Atom feed (RFC 4287)."""

import json
import uuid
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import pandas as pd

from flarebook.site.charts.today import moment, whole_percent
from flarebook.site.latest import Latest, latest_of
from flarebook.site.report import Report
from flarebook.solar.forecast.now_model import TARGETS
from flarebook.solar.service.health import faults_in_words
from flarebook.solar.service.today import Today

_PAGE = "solar/today.html"


def write_for_programs(report: Report, today: Today, site: Path) -> None:
    files = {
        "latest.json": latest_of(today).model_dump_json(indent=1),
        "latest.schema.json": json.dumps(Latest.model_json_schema(), indent=1),
        "feed.xml": _atom_feed(report, today),
    }
    for name, text in files.items():
        (site / name).write_text(text + "\n", encoding="utf-8")


def _atom_feed(report: Report, today: Today) -> str:
    address = report.site.url.rstrip("/") + "/" if report.site.url else ""
    # A feed reader recognises an entry by its id, so an alert keeps its id from build to build.
    own_id = uuid.uuid5(uuid.NAMESPACE_URL, address or report.title)
    feed = Element("feed", xmlns="http://www.w3.org/2005/Atom")
    updated = max([today.issued, *(alert.issued for alert in today.alerts)])
    _add(feed, id=own_id.urn, title=f"{report.title}: alerts", updated=_stamp(updated))
    _add(SubElement(feed, "author"), name=", ".join(report.site.authors) or report.title)
    SubElement(feed, "link", rel="self", href=address + "feed.xml")
    SubElement(feed, "link", href=address + _PAGE)
    for alert in today.alerts:
        row, entry = today.history.iloc[alert.row], SubElement(feed, "entry")
        _add(
            entry,
            id=uuid.uuid5(own_id, f"{_stamp(alert.issued)} {alert.subject} {alert.kind}").urn,
            title=alert.title + " (recomputed)" * bool(row["recomputed"]),
            updated=_stamp(alert.issued),
            summary=_summary(row),
        )
        SubElement(entry, "link", href=address + _PAGE)
        SubElement(entry, "category", term=f"{alert.subject}-{alert.kind}")
    indent(feed)
    return '<?xml version="1.0" encoding="utf-8"?>\n' + tostring(feed, "unicode")


def _summary(row: pd.Series) -> str:
    chances = (f"{target.upper()}+ {whole_percent(row[f'p_{target}'])}" for target in TARGETS)
    forecast = f"The whole Sun, for 24 hours from {moment(row['issued'])}: {', '.join(chances)}."
    return " ".join([*faults_in_words(row.to_dict()), forecast])


def _add(parent: Element, **texts: str) -> None:
    for tag, text in texts.items():
        SubElement(parent, tag).text = text


def _stamp(time: pd.Timestamp) -> str:
    return f"{time:%Y-%m-%dT%H:%M:%S}Z"
