"""Damaged files end in an answer or in an `InputError`, never in a traceback."""

import json
import random
import re
import tarfile
from contextlib import suppress

import pytest

from flarebook.run.errors import InputError
from flarebook.solar.archive.assemble import load_rows
from flarebook.solar.archive.flare_list import read_flares
from flarebook.solar.archive.measured import predictors
from flarebook.solar.read.issued import read_issued
from flarebook.solar.read.regions import read_region_map
from flarebook.solar.read.summaries import read_summaries
from solar_files import bipole, write_patch

ROUNDS = 15
SPLINTERS = [b"", b" ", b"\n", b",", b'"', b"-1", b"0", b"9" * 25, b"1e999", b"nan", b"////", b"\0"]
SPLINTERS += [b"\xff", "²٣".encode(), b"9999", b"X", b"1.5", b"T", b"0001"]
SHARP = "HARPNUM,T_REC,NOAA_ARS,QUALITY,LAT_FWT,LON_FWT,USFLUX\n" + "".join(
    f'7,2014.01.05_0{hour}:00:00_TAI,"11944,11946",0x0400,-9,5,2e22\n' for hour in (0, 3)
)
REPLY = {"HARPNUM": "7", "T_REC": "2014.01.05_00:00:00_TAI", "USFLUX": "2e22"}
SUMMARY = """:Product: 0105SRS.txt
:Issued: 2014 Jan 05 0030 UTC
I.  Regions with Sunspots.  Locations Valid at 04/2400Z
1944 S09E38   101  1280 Fkc  21   52 Beta-Gamma-Delta
1941  S13W75   212
II. Regions Due to Return 05 Jan to 07 Jan
"""
SAMPLES = {
    "sharp.csv": SHARP,
    "sharp.json": json.dumps({"keywords": [{"name": k, "values": [v]} for k, v in REPLY.items()]}),
    "regions.txt": "HARPNUM NOAA_ARS\n7 11944,11946\n8 11950\n",
    "flares.csv": """start_time,peak_time,end_time,label,noaa_ar,obs,goes_location
2014-01-04 23:50:00,2014-01-04 00:05:00,2014/01/04 00:20,M1.0,1944,G15,"(0, 0)"
2014-01-05 10:00:00,2014-01-05 10:10:00,2014/01/05 10:20,C2.5,0,G16,S09E33
""",
    "flares.events.txt": """:Product: 20140105events.txt
:Created: 2014 Jan 08 0357 UT
:Date: 2014 01 05
6910 +     0215   0229      0243  G15  5   XRA  1-8A      B8.0    1.2E-03   1944
6910       0216   0228      0250  HOL  3   FLA  S09E37    SF                1944
""",
    "flares.report.txt": (
        "31777140105  0457 0517 0507 S07E50                         C 21    G15  1.9E-03 11944\n"
    ),
    "flares.plain.txt": "2014 01 01 1840 1852 1903 M9.9 1936\n2014 01 07 0224 0233 0256 M1.7 NaN\n",
    "summaries.txt": SUMMARY,
    "summaries.csv": "date,noaa_number,location,area,z_class\n2014-01-05,1944,S09E38,1280,FKC\n",
    "issued.txt": ":Issued: 2014 Jan 05 2200 UTC\nIII.  Event probabilities 06 Jan-08 Jan\n"
    "Class M    75/75/75\nClass X    30/30/30\n",
    "issued.csv": "date,lead_days,p_m1\n2014-01-06,1,0.75\n2014-01-07,2,0.7\n",
}
READERS = {
    "sharp": lambda files: load_rows(files, ()).rows,
    "regions": lambda files: read_region_map(files)[0],
    "flares": lambda files: read_flares(files).flares,
    "summaries": lambda files: read_summaries(files).regions,
    "issued": lambda files: read_issued(files)[0],
}


def damaged(content, seed):
    draw = random.Random(seed)
    for _ in range(draw.randint(1, 3)):
        words = [word.span() for word in re.finditer(rb"\w+", content)] or [(0, 0)]
        start = draw.randrange(len(content) + 1)
        start, end = draw.choice(
            [draw.choice(words), (start, start + draw.choice([0, 1, 9, 10**6]))]
        )
        content = content[:start] + draw.choice(SPLINTERS) + content[end:]
    return content


@pytest.mark.parametrize("name", [*SAMPLES, "summaries.tar"])
def test_text_files(tmp_path, name):
    path, read = tmp_path / name, READERS[name.split(".")[0]]
    path.write_text(SAMPLES.get(name, SUMMARY))
    if path.suffix == ".tar":
        member = tarfile.TarInfo("SRS.txt")
        member.size = len(SUMMARY)
        path.write_bytes(member.tobuf() + SUMMARY.encode().ljust(1536, b"\0"))
    assert len(read([path]))
    whole = path.read_bytes()
    for seed in range(ROUNDS):
        path.write_bytes(damaged(whole, seed))
        with suppress(InputError):
            read([path])


@pytest.mark.parametrize("name", ["hmi.7.20140105_120000_TAI.Br.fits", "Br.fits"])
def test_magnetograms(tmp_path, name):
    whole = write_patch(tmp_path, bipole(24, 32)).read_bytes()
    values = [card.end() for card in re.finditer(rb"[A-Z][A-Z0-9_ ]{7}= ", whole)]
    for seed in range(3 * ROUNDS):
        draw, content = random.Random(seed), bytearray(whole)
        if seed % 3:
            start = draw.choice(values)
            content[start : start + 70] = draw.choice([*SPLINTERS, b"'text'"]).rjust(20).ljust(70)
        else:
            start = draw.randrange(values[-1], len(whole.rstrip(b"\0")))
            content[start : start + 4] = draw.randbytes(4)
        (tmp_path / name).write_bytes(content)
        with suppress(InputError):
            assert len(predictors(tmp_path / name)) == 1
