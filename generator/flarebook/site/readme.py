"""The ReadMe that goes with the downloads, laid out as CDS does, and how to cite them."""

import textwrap
from collections.abc import Sequence

from flarebook import __version__
from flarebook.io.export.table import Export, ascii_prose, is_text, text_width
from flarebook.site.downloads import Download
from flarebook.site.report import Report
from flarebook.solar import columns as solar
from flarebook.stellar import columns as stellar

_WIDTH = 80
_RULE = "-" * _WIDTH
_NOTES = (
    "A missing number is NaN or null, and missing text is empty. A logical that may be missing is "
    "written as 1 or 0. Identifiers are text and may begin with zeros. In FITS, a character "
    "outside ASCII is escaped as in Python. In CSV, text that begins with = + - or @ has an "
    "apostrophe in front, so that no spreadsheet runs it."
)


def citations(report: Report) -> list[str]:
    cited = []
    if report.solar:
        cited.append("The solar method: Florios et al. 2018, Solar Physics 293, 28.")
    if report.stellar:
        cited.append("The X-ray method: Pasquato et al. 2026, Astronomy & Astrophysics 708, A224.")
    if report.simulated:
        cited.append("The data are simulated, and support no claim about the sky.")
    else:
        if report.solar:
            cited.append(
                "SHARP data are by NASA/SDO and the HMI science team (Bobra et al. 2014), and "
                "GOES flare lists by NOAA."
            )
        if report.stellar and not report.site.credits:
            cited.append("For the X-ray data, acknowledge the missions that the inputs come from.")
    software = f"The software: Flarebook {__version__}."
    return [*cited, *report.site.credits, software]


def readme(report: Report, downloads: Sequence[tuple[Download, Export]]) -> str:
    lines = [_wrapped("", report.title), "=" * _WIDTH, "Description:"]
    origin = ", ".join(f"{key}: {value}" for key, value in report.provenance().items())
    lines += [_wrapped("    ", f"Flare catalogs and forecasts ({origin})."), "", "File Summary:"]
    lines += [_RULE, f"{' FileName':<24}{'Records':>9}  Explanations", _RULE]
    for download, export in downloads:
        formats = " ".join(download.suffixes)
        lead = f"{export.name:<24}{len(export.rows):>9}  "
        lines.append(_wrapped(lead, f"{export.description} ({formats})"))
    lines.append(_RULE)
    for _, export in downloads:
        lines += ["", f"Description of file: {export.name}", _RULE]
        lines += [f" {'Format':<7}{'Units':<12}{'Label':<22}Explanations", _RULE]
        for column in export.columns:
            values = export.rows[column.name]
            kind = {"b": "L", "i": "I"}.get(values.dtype.kind, "E")
            form = f"A{text_width(values)}" if is_text(values) else kind
            lead = f" {form:<6} {column.unit or '---':<11} {column.name:<21} "
            lines.append(_wrapped(lead, "? " * bool(values.hasnans) + column.meaning))
        lines.append(_RULE)
    flags = (stellar.FLAGS if report.stellar else {}) | (solar.FLAGS if report.solar else {})
    lines += ["", "Note on flags:"]
    lines += [_wrapped(f"    {flag.name:<23} ", flag.meaning) for flag in flags.values()]
    lines += ["", "Note on values:", _wrapped("    ", _NOTES), "", "How to cite:"]
    lines += [_wrapped("  * ", citation) for citation in citations(report)]
    return "\n".join([*lines, "=" * _WIDTH, "(End)", ""])


def _wrapped(lead: str, text: str) -> str:
    indent = " " * min(len(lead), _WIDTH // 2 + 2)
    return textwrap.fill(ascii_prose(text), _WIDTH, initial_indent=lead, subsequent_indent=indent)
