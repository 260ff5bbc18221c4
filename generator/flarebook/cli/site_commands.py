"""The commands that make and show a site."""

import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import flarebook
from flarebook.cli.options import DEGRADED, Jobs, Strict


def build(
    config: Annotated[Path | None, Argument(help="A TOML file. Without it: the demo.")] = None,
    out: Annotated[Path, Option(metavar="DIR", help="The site's folder.")] = Path("site"),
    jobs: Jobs = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    cache: Annotated[
        Path | None, Option(metavar="DIR", help="Default: $FLAREBOOK_CACHE, or your cache folder.")
    ] = None,
    no_cache: Annotated[bool, Option("--no-cache", help="Neither read nor keep results.")] = False,
    strict: Strict = False,
) -> None:
    """Run the studies and build their site.

    With --strict, exit status 3 means that the site was built, and that an input of today's
    forecast is stale.
    """
    from flarebook.cli.terminal import reporting, say

    started = time.perf_counter()
    with reporting():
        report = flarebook.build(
            config,
            out,
            jobs=jobs,
            scheduler=scheduler,
            cache=False if no_cache else cache or True,
            strict=strict,
        )
    what = "the demo, from simulated data," if report.simulated else "the site"
    say(f"Built {what} in {time.perf_counter() - started:.0f} s. Open {out / 'index.html'}")
    if strict and report.today and report.today.faults:
        raise Exit(DEGRADED)


def serve(
    site: Annotated[Path, Argument(metavar="[DIR]", help="A built site.")] = Path("site"),
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
) -> None:
    """Serve a built site on localhost."""
    from flarebook.cli.terminal import say

    with flarebook.serve(site, port=port) as server, suppress(KeyboardInterrupt):
        say(f"Serving {site} at http://127.0.0.1:{server.server_port}/ (Ctrl-C stops it)")
        server.serve_forever()


def init(
    folder: Annotated[Path, Argument(metavar="[DIR]", help="Where to write them.")] = Path(),
) -> None:
    """Write a commented configuration and a GitHub Pages workflow."""
    from flarebook.cli.terminal import say

    files = flarebook.init(folder)
    for file in files:
        say(f"Wrote {file}")
    say(f"Name your data in {files[0]}, then run: flarebook build {files[0]}")


COMMANDS = (build, serve, init)
