"""A report to a site on disk."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

from flarebook.io.export.formats import write
from flarebook.learn.modelfile import model_name
from flarebook.run.fingerprint import fingerprint
from flarebook.run.progress import log, stage
from flarebook.site.build_record import recipe_of, write_build_record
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
    """The site's folder, and that of the downloads which are hosted elsewhere."""
    out = out.absolute()
    return [out, out.with_name(f"{out.name}-downloads")] if settings.downloads_url else [out]


def publish(report: Report, out: Path, seconds: dict[str, float], *, afresh: bool) -> None:
    """Write the site beside `out`, and put it in place only once it is whole.

    A site that would come out the same is left as it is, unless it is wanted `afresh`.
    """
    own = read_own_pages(report.site)
    folders, recipe = destinations(report.site, out), fingerprint((recipe_of(report), own))
    if not afresh and all(is_current(folder, recipe) for folder in folders):
        log.info("The site is up to date")
        return
    with ExitStack() as stack:
        drafts = [stack.enter_context(replacing(folder, recipe)) for folder in folders]
        site = drafts[0]
        # MkDocs empties its folder, and the pages need the sizes of the files.
        files = site.with_name("downloads")
        files.mkdir()
        with stage("Writing the downloads"):
            listing = _write_downloads(report, files, drafts[-1] if len(drafts) > 1 else files)
        with stage("Writing the pages"):
            write_pages(report, own, site, **listing)
            del listing  # its tables are as large as the results
            files.rename(site / "downloads")
        with stage("Writing the catalogs' data"):
            _write_catalogs(report, site)
        if report.today:
            write_for_programs(report, report.today, site)
        write_build_record(report, seconds, site / "downloads/build.json")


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
