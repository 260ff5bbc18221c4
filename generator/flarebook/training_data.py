"""`flarebook.dataset`: from a configuration to the files for training a model elsewhere."""

import re
import tempfile
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path

import pandas as pd

from flarebook import __version__
from flarebook.config import Config, load_config
from flarebook.io.argument_types import checks_types
from flarebook.io.arguments import Quantity, number_in
from flarebook.run.errors import ConfigError
from flarebook.run.progress import log
from flarebook.run.provenance import announce
from flarebook.solar.forecast.history import HOUR
from flarebook.solar.study.dataset import (
    FILES,
    MANIFEST,
    Dataset,
    Window,
    open_dataset,
    write_dataset,
)
from flarebook.solar.study.plan import Plan, plan_study

_DURATION = re.compile(r"(\d{1,6}(?:\.\d+)?) *(min|m|h|hours?|d|days?|)")
_HOURS_IN = {"m": 1 / 60, "h": 1, "d": 24, "": 1}
_MOST_HOURS = 720  # no HARP stays on the disk for half as long


@checks_types
def dataset(
    config: str | Path | Config,
    out: str | Path = "dataset",
    *,
    history: str | float | timedelta | Quantity | None = None,
    step: str | float | timedelta | Quantity | None = None,
    protocol: str | Sequence[str] | None = None,
    scaled: bool = False,
    baselines: bool = False,
    strict: bool = False,
) -> Dataset:
    """Write the solar study's rows, each with a window of its past, and its labels and splits.

    The rows and the test sides are those that a build of the same configuration ranks methods on.
    No window holds a record from after its row's time.

    Args:
        config: A TOML file with a `[solar]` section, or what `load_config` gave.
        out: A folder: new, empty, or one that `dataset` wrote.
        history: How far back a window reaches, as `"24h"`, `"2d"` or hours. Default:
            `solar.history_hours`, or none for a table without HARPs and times.
        step: The time between a window's steps. Default: the archive's usual one.
        protocol: The protocols whose splits to write. Default: all that the archive allows.
        scaled: Whether the windows hold logarithms of the inputs that span decades, as Flarebook's
            own methods see them. Nothing is fitted to do this.
        baselines: Whether also to fit the baselines on every split, and write their forecasts.
        strict: Stop at a file that cannot be read, and do not skip it.

    Returns:
        A `Dataset`, with the tables `rows`, `splits` and `baselines`; the arrays `windows` and
        `mask`, by row, step and input; the names of the `inputs`; and the `hours` of the steps.

    >>> import flarebook, numpy as np, pandas as pd, pathlib
    >>> rng = np.random.default_rng(0)
    >>> times = pd.date_range("2014-01-01", periods=400, freq="3h")
    >>> rows = pd.DataFrame({"harpnum": np.arange(400) // 20, "time": times})
    >>> rows.assign(size=rng.random(400), flared=rng.integers(2, size=400)).to_csv("simulated.csv")
    >>> _ = pathlib.Path("flarebook.toml").write_text('''[solar]
    ... sharp = "simulated.csv"
    ... predictors = ["size"]
    ... labels = { m1 = "flared" }''')
    >>> data = flarebook.dataset("flarebook.toml", history="12h")
    >>> data.windows.shape, data.hours
    ((400, 5, 1), (-12.0, -9.0, -6.0, -3.0, 0.0))
    """
    out, reach, spacing = Path(out), _duration("--history", history), _duration("--step", step)
    if spacing is not None and spacing < pd.Timedelta(minutes=1):
        raise ConfigError("--step", "it is under a minute", "Give one such as 12min or 1h")
    _check_destination(out)
    config = config if isinstance(config, Config) else load_config(config)
    if config.solar is None:
        raise ConfigError("dataset", "the configuration has no [solar]", "Add that section")
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=out) as scratch:
        settings, draft = config.solar.downloaded(Path(scratch)), Path(scratch)
        if reach is not None and reach / HOUR > settings.history_hours and settings.split:
            settings = settings.model_copy(update={"history_hours": reach / HOUR})
            advice = "Set solar.history_hours = %g, so that a build leaves out the same rows."
            log.warning(advice, reach / HOUR)
        plan = plan_study(settings, seed=config.seed, simulated=False)
        announce(plan.left_out, strict=strict)
        if reach is None:
            reach = HOUR * (0 if "row" in plan.keys else settings.history_hours)
        window, facts = (
            Window(reach, spacing, scaled),
            {"flarebook": __version__, "seed": config.seed},
        )
        protocols = _protocols(plan, protocol)
        tables = write_dataset(plan, draft, window, protocols, baselines=baselines, facts=facts)
        for name in FILES:  # an earlier run's baselines must not stay beside new splits
            (out / name).unlink(missing_ok=True)
            if (draft / name).exists():
                (draft / name).replace(out / name)
    return open_dataset(out, tables)


def _duration(option: str, given: str | float | timedelta | None) -> pd.Timedelta | None:
    if given is None:
        return None
    if not isinstance(given, str):
        hours = number_in("h", given, option)
    elif found := _DURATION.fullmatch(given.strip().lower()):
        hours = float(found[1]) * _HOURS_IN[found[2][:1]]
    else:
        raise ConfigError(option, f"`{given}` is no length of time", "Write it as 24h, 2d or 36min")
    if not 0 <= hours <= _MOST_HOURS:
        raise ConfigError(option, f"`{given}` is out of range", "Give from 0 to 30 days")
    return (hours * HOUR).round("s")


def _check_destination(out: Path) -> None:
    """Files of a user's own may stand beside ours, but must not be replaced by them."""
    if out.is_file():
        raise ConfigError(out, "it is a file", "Give a folder as --out")
    is_ours = (out / MANIFEST).is_file() and b'"flarebook"' in (out / MANIFEST).read_bytes()[:100]
    if not is_ours and (taken := [name for name in FILES if (out / name).exists()]):
        cause = f"it holds a {taken[0]} that `dataset` did not write"
        raise ConfigError(out, cause, "Give another folder as --out")


def _protocols(plan: Plan, wanted: str | Sequence[str] | None) -> list[str]:
    names = list(dict.fromkeys([wanted] if isinstance(wanted, str) else wanted or plan.splits))
    if absent := [name for name in names if name not in plan.splits]:
        cause = f"there are no splits of `{absent[0]}`. {plan.untested.get(absent[0], '')}".strip()
        raise ConfigError("--protocol", cause, f"Give any of {', '.join(plan.splits)}")
    return names
