"""The ReadMe of the downloads, in the format of the CDS."""

from collections.abc import Iterator, Sequence

from flarebook.io.export.cds import RULE, WIDTH, byte_by_byte, record_length, wrapped
from flarebook.io.export.table import Export
from flarebook.io.export.units import spelled
from flarebook.site.citations import citations, credits_of
from flarebook.site.downloads import Download
from flarebook.site.report import Report
from flarebook.solar import columns as solar
from flarebook.stellar import columns as stellar

_NOTES = (
    "A missing number is NaN, null or blank, and missing text is empty. A logical that may be "
    "missing, and any in a .dat file, is written as 1 or 0. Identifiers are text and may begin "
    "with zeros. In FITS and .dat files, a character outside ASCII is escaped as in Python. In "
    "CSV, text that begins with = + - or @ has an apostrophe in front, so that no spreadsheet "
    "runs it."
)


def readme(report: Report, downloads: Sequence[tuple[Download, Export]]) -> str:
    fixed_width = [export for download, export in downloads if ".dat" in download.suffixes]
    lines = [*_heading(report), "", *_file_summary(fixed_width)]
    for export in fixed_width:
        lines += ["", *byte_by_byte(export, f"{export.name}.dat")]
    for download, export in downloads:
        lines += ["", *_other_formats(download, export)]
    flags = (stellar.FLAGS if report.stellar else {}) | (solar.FLAGS if report.solar else {})
    lines += ["", "Note on flags:"]
    lines += [wrapped(f"    {flag.name:<23} ", flag.meaning) for flag in flags.values()]
    lines += ["", "Note on values:", wrapped("    ", _NOTES), "", "Acknowledgements:"]
    lines += [wrapped("    ", credit) for credit in credits_of(report)]
    lines += ["", "How to cite:"]
    lines += [
        wrapped("  * ", f"{cited.subject}: {cited.text}. {cited.url or ''}")
        for cited in citations(report)
    ]
    return "\n".join([*lines, "=" * WIDTH, "(End)", ""])


def _heading(report: Report) -> Iterator[str]:
    title = wrapped("", report.title)
    yield from (title, "=" * WIDTH, title)
    if report.site.authors:
        yield wrapped("    ", ", ".join(report.site.authors))
    origin = ", ".join(f"{key}: {value}" for key, value in report.provenance().items())
    yield from ("=" * WIDTH, "Description:")
    yield wrapped("    ", f"Flare catalogs and forecasts ({origin}).")


def _file_summary(exports: Sequence[Export]) -> Iterator[str]:
    yield from ("File Summary:", RULE, f"{' FileName':<21}Lrecl  Records  Explanations", RULE)
    yield f"{'ReadMe':<21}{WIDTH:>5}{'.':>9}  This file"
    for export in exports:
        name = f"{export.name}.dat"
        yield wrapped(
            f"{name:<20} {record_length(export):>5}{len(export.rows):>9}  ", export.summary
        )
    yield RULE


def _other_formats(download: Download, export: Export) -> Iterator[str]:
    suffixes = " ".join(suffix for suffix in download.suffixes if suffix != ".dat")
    yield f"Description of file: {export.name} ({suffixes})"
    if ".dat" in download.suffixes:
        yield f"    The rows and columns of {export.name}.dat."
        return
    yield wrapped("    ", f"{export.summary} {len(export.rows)} records.")
    yield from (RULE, f" {'Units':<12}{'Label':<22}Explanations", RULE)
    for column in export.columns:
        lead = f" {spelled(column.unit, 'cds') or column.unit or '---':<11} {column.name:<21} "
        yield wrapped(lead, "? " * bool(export.rows[column.name].hasnans) + column.meaning)
    yield RULE
