"""The command that writes data for training a solar model elsewhere."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import flarebook
from flarebook.cli.options import Jobs, Strict


def dataset(
    config: Annotated[Path, Argument(metavar="CONFIG", help="A TOML file with [solar].")],
    out: Annotated[Path, Option(metavar="DIR", help="The folder to write.")] = Path("dataset"),
    history: Annotated[
        str | None,
        Option(metavar="24h", help="How far back a window reaches. Default: solar.history_hours."),
    ] = None,
    step: Annotated[
        str | None, Option(metavar="1h", help="Between a window's steps. Default: the archive's.")
    ] = None,
    protocol: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Write only this protocol's splits. May be repeated."),
    ] = None,
    scaled: Annotated[
        bool, Option("--scaled", help="Take logarithms of the inputs that span decades.")
    ] = False,
    baselines: Annotated[
        bool, Option("--baselines", help="Also write the baselines' forecasts for each split.")
    ] = False,
    jobs: Jobs = None,
    strict: Strict = False,
) -> None:
    """Write windows, labels and splits of a solar archive, for a model of your own."""
    from flarebook.cli.terminal import reporting, say

    with reporting(), flarebook.workers(jobs):
        data = flarebook.dataset(
            config,
            out,
            history=history,
            step=step,
            protocol=protocol,
            scaled=scaled,
            baselines=baselines,
            strict=strict,
        )
    rows, steps, inputs = data.windows.shape
    splits = len(data.splits[["protocol", "repeat"]].drop_duplicates())
    say(f"Wrote {rows:,} rows × {steps} steps × {inputs} inputs, and {splits} split(s), to {out}")


COMMANDS = (dataset,)
