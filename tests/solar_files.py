"""Builders of small solar files."""

import numpy as np
import pandas as pd
from astropy.io import fits

from flarebook.solar.archive.assemble import load_archive
from flarebook.solar.magnetogram.declarations import HMI_PIXEL_MM
from flarebook.solar.settings import SolarSettings

HOURLY = "solar/sharp-hourly/sharp_hourly.csv.gz"
SWPC_LIST = "solar/goes-swpc-2010-2025/ftp_20100101_20251115.csv"
HARP_MAP = "solar/harp-noaa-map/all_harps_with_noaa_ars.txt"


def write(path, *lines):
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


def flare_list(path, *flares, first="2014-01-01", last="2014-02-01"):
    """A list of `start, class, region[, satellite, lat, lon]`, between two small flares."""
    lines = ["start_time,peak_time,goes_class,noaa_ar,satellite,lat,lon"]
    for start, *rest in [(first, "B1.0", 0), *flares, (last, "B1.0", 0)]:
        peak = pd.Timestamp(start) + pd.Timedelta(minutes=5)
        lines.append(",".join(map(str, [pd.Timestamp(start), peak, *rest, "", "", ""][:7])))
    return write(path, *lines)


def archive_of(**settings):
    """The archive, and the reasons for what it left out."""
    archive = load_archive(SolarSettings(**settings))
    return archive, {each.reason: each.rows for each in archive.left_out}


def grid(height, width, pixel_mm=HMI_PIXEL_MM):
    """y and x in Mm from the middle of an image."""
    y, x = np.mgrid[:height, :width]
    return (y - (height - 1) / 2) * pixel_mm, (x - (width - 1) / 2) * pixel_mm


def bipole(height=64, width=96):
    y, x = grid(height, width)
    return 600 * x * np.exp(-(x**2) / 18 - y**2 / 50)


def write_patch(folder, field, segment="magnetogram", harp=7, stamp="20140105_120000", **cards):
    """A Rice-compressed SHARP file. A card given as None is left out."""
    when = pd.Timestamp(stamp.replace("_", "T"))
    usual = {"HARPNUM": harp, "T_REC": f"{when:%Y.%m.%d_%H:%M:%S}_TAI", "NOAA_ARS": "11944"}
    usual |= {"CDELT1": 0.03, "CUNIT1": "degree", "QUALITY": 0, "LAT_FWT": -9.0, "LON_FWT": 5.0}
    header = fits.Header(
        {key: value for key, value in (usual | cards).items() if value is not None}
    )
    image = fits.CompImageHDU(np.asarray(field, np.float32), header, quantize_level=-0.01)
    path = folder / f"hmi.sharp_cea_720s.{harp}.{stamp}_TAI.{segment}.fits"
    fits.HDUList([fits.PrimaryHDU(), image]).writeto(path, overwrite=True)
    return path


def summary_text(day, *spots, plages="None", returning="None"):
    lines = [
        f":Product: {day:%m%d}SRS.txt",
        f":Issued: {day:%Y %b %d} 0030 UTC",
        "I.  Regions with Sunspots.",
        "Nmbr Location  Lo  Area  Z   LL   NN Mag Type",
        *(spots or ["None"]),
        "IA. H-alpha Plages without Spots.",
        plages,
        "II. Regions Due to Return",
        returning,
    ]
    return "\n".join([*lines, ""])


def report_text(day, m_class="40/35/30", x_class="05/05/01"):
    first, last = (day + pd.Timedelta(days=lead) for lead in (1, 3))
    lines = [
        f":Product: {day:%m%d}RSGA.txt",
        f":Issued: {day:%Y %b %d} 2200 UTC",
        f"III.  Event probabilities {first:%d %b}-{last:%d %b}",
        f"Class M    {m_class}",
        f"Class X    {x_class}",
        "IV.  Penticton 10.7 cm Flux",
    ]
    return "\n".join([*lines, ""])
