"""Reading and validating exported files with tools that are not ours."""

import io
import subprocess

import numpy as np
import pandas as pd
from astropy.table import Table


def run(*command):
    done = subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def assert_valid(path, program):
    if path.suffix == ".fits":
        assert "verification OK" in run(program("fitsverify"), "-q", path)
    else:
        report = run(program("stilts"), "votlint", path)
        assert "WARNING" not in report and "ERROR" not in report, report


def plain(table):
    """Text as text, and all else as floats, so that formats can be compared."""
    table.convert_bytestring_to_unicode()
    columns = {}
    for name in table.colnames:
        column = np.ma.asarray(table[name])
        if column.dtype.kind in "UO":
            text = pd.Series(column.filled(""), dtype="str").str.rstrip()
            is_logical = len(text) > 0 and text.isin(["true", "false"]).all()
            columns[name] = (text == "true").astype(float) if is_logical else text
        else:
            columns[name] = column.astype(float).filled(np.nan)
    return pd.DataFrame(columns)


def opened(path):
    if path.suffix == ".dat":
        return Table.read(path, format="ascii.cds", readme=str(path.with_name("ReadMe")))
    return Table.read(path, format="ascii.mrt" if path.suffix == ".mrt" else None)


def read_in_astropy(path, text=()):
    if path.suffix != ".csv":
        return plain(opened(path))
    converters = dict.fromkeys(text, str)
    return plain(Table.read(path, format="ascii.csv", converters=converters, encoding="utf-8"))


def read_in_stilts(path, program):
    hint = ["ifmt=csv"] if path.suffix == ".csv" else []
    command = [program("stilts"), "tpipe", *hint, f"in={path}", "cmd=clearparams *", "ofmt=votable"]
    return plain(Table.read(io.BytesIO(run(*command).encode()), format="votable"))
