"""One build: from a configuration, through both studies, to a published site."""

import os
import tempfile
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from flarebook.config import Config, load_config
from flarebook.io.argument_types import checks_types
from flarebook.io.files import find_files, require_present
from flarebook.io.settings import Section
from flarebook.io.writing import write_whole
from flarebook.run.cache import caching
from flarebook.run.disk import spilling_to
from flarebook.run.errors import InputError
from flarebook.run.fingerprint import file_digest
from flarebook.run.openmp import import_lightgbm
from flarebook.run.parallel import stop_workers, workers
from flarebook.run.progress import timing
from flarebook.run.provenance import announce, refuse_skipped, summed
from flarebook.site.destination import check_destination
from flarebook.site.own_pages import read_own_pages
from flarebook.site.publish import destinations, publish
from flarebook.site.report import Report
from flarebook.solar.scoreboard.run import run_outlook
from flarebook.solar.service.today import forecast_today
from flarebook.solar.study.plan import plan_study
from flarebook.solar.study.run import run_solar_study
from flarebook.stellar.read.region_files import catalog_partner
from flarebook.stellar.study.run import run_study


@checks_types
def build(
    config: str | Path | Config | None = None,
    out: str | Path = "site",
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    cache: str | Path | bool = True,
    strict: bool = False,
) -> Report:
    """Run the studies of a configuration and publish their site.

    If the build fails, an earlier site stays as it was.

    Args:
        config: A TOML file, or what `load_config` gave. Default: the demo, from simulated archives.
        out: The site's folder: new, empty, or one that a build made.
        jobs: How many cores to use. Default: all.
        scheduler: The address of a Dask cluster to use instead.
        cache: A folder for results, True for the user's cache folder, or False for none.
        strict: Stop at a file that cannot be read, and do not skip it.

    Returns:
        A report, whose `solar`, `outlook`, `today` and `stellar` hold every table behind the site.

    >>> import flarebook, numpy as np, pandas as pd, pathlib
    >>> size, noise = np.random.default_rng(0).normal(size=(2, 200))
    >>> rows = pd.DataFrame({"size": size, "flared": 1 * (size + noise > 1)})
    >>> rows.to_csv("simulated.csv", index=False)
    >>> _ = pathlib.Path("flarebook.toml").write_text('''[solar]
    ... sharp = "simulated.csv"
    ... predictors = ["size"]
    ... labels = { m1 = "flared" }
    ... methods = ["logit", "climatology"]
    ... repeats = 2''')
    >>> report = flarebook.build("flarebook.toml", "site", jobs=1)
    >>> report.solar.scores["method"].iloc[-1]
    'climatology'
    """
    out, simulated = Path(out), config is None
    if isinstance(config, str | Path):
        config = load_config(config)
    check_destination(out)
    # A missing OpenMP library is reported before any work is done.
    import_lightgbm()
    with ExitStack() as stack:
        seconds = stack.enter_context(timing())
        stack.enter_context(workers(jobs, scheduler))
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        cache_folder = _cache_folder(cache)
        downloads = _download_folder(cache_folder, scratch)
        stack.enter_context(spilling_to(None if downloads.parent == scratch else cache_folder))
        config = config.downloaded(downloads) if config else _demo(scratch)
        _check_paths(config, out)
        read_own_pages(config.site)  # A bad page is refused before any work is done.
        stack.enter_context(caching(cache_folder, int(config.cache_gb * 1e9)))
        studies = _run_studies(config, simulated=simulated, strict=strict)
        left_out = [omission for one in studies.values() if one for omission in one.left_out]
        report = Report(
            title=config.title,
            seed=config.seed,
            simulated=simulated,
            site=config.site,
            settings=_public_settings(config),
            inputs=_digests(config, downloads),
            omissions=summed(left_out),
            **studies,
        )
        announce(report.omissions, strict=strict)
        publish(report, out, seconds, afresh=not cache)
    return report


def _run_studies(config: Config, *, simulated: bool, strict: bool) -> dict[str, Any]:
    """Run each study that is configured.

    The solar comparison takes minutes, so it runs after all archives have been read. A bad file is
    then reported early.
    """

    def run(study: Callable[..., Any], settings: Section | None) -> Any:
        if settings is None:
            return None
        results = study(settings, seed=config.seed, simulated=simulated)
        if strict:
            refuse_skipped(results.left_out)
        return results

    plan = run(plan_study, config.solar)
    outlook, stellar = run(run_outlook, config.outlook), run(run_study, config.stellar)
    solar = run_solar_study(plan) if plan else None
    stop_workers()
    models = (solar.forecaster if solar else None, outlook.model if outlook else None)
    today = forecast_today(config.today, *models) if config.today else None
    return {"solar": solar, "outlook": outlook, "stellar": stellar, "today": today}


def _check_paths(config: Config, out: Path) -> None:
    """Check that the inputs exist and that the output folders may be written to."""
    # Today's forecast does without an input that is missing, and says so.
    for path in _paths_in(section for name, section in config if name != "today"):
        require_present(path)
    paths = _paths_in(section for _, section in config)
    if config.today and config.today.log:
        paths.append(config.today.log)
    for folder in destinations(config.site, out):
        check_destination(folder, paths)


def _paths_in(sections: Iterable[object]) -> list[Path]:
    found = [one for one in sections if isinstance(one, Section)]
    own = [Path(path) for one in found for paths in one.inputs().values() for path in paths]
    return own + [path for one in found for path in _paths_in(value for _, value in one)]


def _demo(folder: Path) -> Config:
    # This is imported here, because only the demo needs the simulators.
    from flarebook.site.demo import simulate_archives

    return simulate_archives(folder)


def _cache_folder(cache: str | Path | bool) -> Path | None:
    if cache is True:
        return Path(os.environ.get("FLAREBOOK_CACHE") or user_cache_path("flarebook"))
    return Path(cache) if cache else None


def _download_folder(cache: Path | None, scratch: Path) -> Path:
    """The folder for files that are named by URL: in the cache, unless that cannot be written."""
    if cache:
        with suppress(OSError):
            (cache / "downloads").mkdir(parents=True, exist_ok=True)
            write_whole(cache / "downloads/.writable", b"yes")
            return cache / "downloads"
    return scratch / "downloads"


def _public_settings(section: Section) -> dict[str, Any]:
    """The settings to publish. Paths are cut to their last part, to hide the user's folders."""
    nested = {
        name: _public_settings(value) for name, value in section if isinstance(value, Section)
    }
    files = {name: [Path(path).name for path in paths] for name, paths in section.inputs().items()}
    folders = {name: value.name for name, value in section if isinstance(value, Path)}
    return section.model_dump(mode="json") | nested | files | folders


def _digests(config: Config, downloads: Path) -> dict[str, str]:
    """The SHA-256 of each input file.

    Names are relative to the folder that holds all the inputs, to hide the user's own folders.
    """
    files = {*find_files(_paths_in([config.stellar]))}
    # Solar readers take JSON files too, and today's forecast may lack an input.
    for path in _paths_in([config.solar, config.outlook, config.today]):
        for suffixes in (None, [".json"]):
            with suppress(InputError):
                files |= {*find_files(path, suffixes)}
    files |= {*filter(None, map(catalog_partner, files))}
    digests: dict[str, str] = {}
    fetched = {file for file in files if file.is_relative_to(downloads)}
    for group in filter(None, (files - fetched, fetched)):
        absolute = sorted(Path(os.path.normpath(file.absolute())) for file in group)
        common = os.path.commonpath([file.parent for file in absolute])
        digests |= {file.relative_to(common).as_posix(): file_digest(file) for file in absolute}
    return digests
