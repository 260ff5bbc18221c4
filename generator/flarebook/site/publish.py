"""Writing a report as a site: its downloads, pages and catalogs, and the record of the build."""

import json
import platform
from contextlib import ExitStack
from importlib.metadata import distributions, version
from pathlib import Path
from typing import Any

from flarebook import __version__
from flarebook.io.export.formats import write
from flarebook.learn.modelfile import model_name
from flarebook.run.cache import NUMERIC_LIBRARIES
from flarebook.run.fingerprint import fingerprint, source_files
from flarebook.run.progress import log, stage
from flarebook.site.bundle import BUNDLE, SITE_SOURCES, TEMPLATES
from flarebook.site.catalog.regions import write_region_catalog
from flarebook.site.catalog.stellar import write_stellar_catalog
from flarebook.site.destination import is_current, replacing
from flarebook.site.downloads import downloads_of
from flarebook.site.feed import write_for_programs
from flarebook.site.own_pages import read_own_pages
from flarebook.site.pages import write_pages
from flarebook.site.readme import readme
from flarebook.site.report import Report
from flarebook.site.settings import SiteSettings


def destinations(settings: SiteSettings, out: Path) -> list[Path]:
    """The folder of the site and, if `downloads_url` is set, the folder of the large downloads."""
    out = out.absolute()
    return [out, out.with_name(f"{out.name}-downloads")] if settings.downloads_url else [out]


def publish(report: Report, out: Path, seconds: dict[str, float], *, afresh: bool) -> None:
    """Write a draft of the site, and move it into `out` when it is complete.

    If the site in `out` is the same already, nothing is written, unless `afresh` is true.
    """
    own = read_own_pages(report.site)
    folders = destinations(report.site, out)
    build_digest = fingerprint((_digest_of_build(report), own))
    if not afresh and all(is_current(folder, build_digest) for folder in folders):
        log.info("The site is up to date")
        return
    with ExitStack() as stack:
        drafts = [stack.enter_context(replacing(folder, build_digest)) for folder in folders]
        site = drafts[0]
        # The downloads are written first, since the pages state their sizes. They wait beside the
        # site, because MkDocs empties its folder.
        files = site.with_name("downloads")
        files.mkdir()
        with stage("Writing the downloads"):
            listing = _write_downloads(report, files, drafts[-1] if len(drafts) > 1 else files)
        with stage("Writing the pages"):
            write_pages(report, own, site, **listing)
            del listing  # This frees a copy of every large table.
            files.rename(site / "downloads")
        with stage("Writing the catalogs' data"):
            _write_catalogs(report, site)
        if report.today:
            write_for_programs(report, report.today, site)
        _write_build_record(report, seconds, site / "downloads/build.json")


def _write_downloads(report: Report, files: Path, bulk: Path) -> dict[str, Any]:
    """Write tables, models and the ReadMe, and return what the downloads page lists."""
    downloads = list(downloads_of(report))
    sizes: dict[str, int] = {}
    for download, export in downloads:
        for suffix in download.suffixes:
            file = (bulk if download.is_bulk else files) / (export.name + suffix)
            with file.open("wb") as opened:
                write(export, suffix, opened)
            sizes[file.name] = file.stat().st_size
    if report.stellar:
        report.stellar.model.save(files / model_name("stellar"))
    if report.solar:
        report.solar.forecaster.save(files / model_name("solar"))
    if report.outlook:
        report.outlook.model.save(files / model_name("outlook"))
    for folder in () if report.is_today_alone else {files, bulk}:
        (folder / "ReadMe").write_text(readme(report, downloads), encoding="ascii")
    return {
        "downloads": downloads,
        "sizes": sizes,
        "bulk_address": (report.site.downloads_url or "downloads").rstrip("/") + "/",
    }


def _write_catalogs(report: Report, site: Path) -> None:
    if report.solar:
        write_region_catalog(report.solar, site, simulated=report.simulated)
    if report.stellar:
        room = int(report.site.max_gb * 1e9) - _size_of(site)
        write_stellar_catalog(report.stellar, site, simulated=report.simulated, budget_bytes=room)
    if (size := _size_of(site)) > report.site.max_gb * 1e9:
        log.warning(
            "The site takes %.2f GB, which is over `site.max_gb`. "
            "Set `site.downloads_url` to host the catalog files elsewhere.",
            size / 1e9,
        )


def _size_of(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


def _digest_of_build(report: Report) -> str:
    """A digest of all that a site depends on: the results, the code and the installed packages."""
    sources = source_files(Path(__file__).parents[1], TEMPLATES, SITE_SOURCES)
    installed = {f"{package.name} {package.version}" for package in distributions()}
    return fingerprint((report, sources, BUNDLE / "mkdocs.yml", BUNDLE / "CITATION.cff", installed))


def _write_build_record(report: Report, seconds: dict[str, float], path: Path) -> None:
    """Write `build.json`, which records the versions, the settings and the inputs."""
    record = {
        "format": "flarebook-build",
        "version": 1,
        "data": report.provenance()["data"],
        "versions": {"flarebook": __version__, "python": platform.python_version()}
        | {name: version(name) for name in NUMERIC_LIBRARIES},
        "seed": report.seed,
        "settings": report.settings,
        "inputs_digest": report.provenance()["inputs"],
        "inputs": report.inputs,
        "dropped": [omission._asdict() for omission in report.omissions],
        "seconds": {stage: round(taken, 2) for stage, taken in seconds.items()},
    }
    path.write_text(json.dumps(record, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
