"""Pasted lists, written as people and astropy write them."""

import io

import astropy.units as u
import pytest
from astropy.coordinates import SkyCoord
from astropy.table import Table

M33_X7 = SkyCoord(23.3922, 30.5363, unit="deg")
SGR_A = SkyCoord("17h45m40.04s -29d00m28.1s")
TARGETS = SkyCoord([M33_X7, SGR_A])


def offsets(read, truth):
    places = [[entry["position"][name] for name in ("ra", "dec")] for entry in read["entries"]]
    return SkyCoord(places, unit="deg").separation(truth).arcsec.tolist()


def test_a_position_is_found_among_other_words(call):
    lines = {
        "M33 X-7 23.3922 30.5363": M33_X7,
        "NGC 598 23.3922 30.5363": M33_X7,
        "HD 12 23.3922 +30.5363": M33_X7,
        "7,23.3922,30.5363": M33_X7,
        "2.339220e+01 3.053630e+01": M33_X7,
        "23.3922 30.5363 M33 X-7": M33_X7,
        "23.3922 30.5363 1.2e-14": M33_X7,
        "23.3922 30.5363 5000": M33_X7,
        "12.5 23.3922 30.5363 18.25": M33_X7,
        "a star (RA=23.3922, Dec=30.5363)": M33_X7,
        "Sgr A*, 17 45 40.04, −29 00 28.1": SGR_A,
        "3 17 45 40.04 -29 00 28.1 0.53": SGR_A,
        "Sgr A* 17:45:40.04 -29:00:28.1 8.3 kpc": SGR_A,
        "Sgr A* 17h 45m 40.04s - 29° 00′ 28.1″": SGR_A,
        "CXOGC J174540.04-290028.1": SGR_A,
        "CXOGC J174540.0-290027 266.416833 -29.007806": SGR_A,
    }
    read = call("readList(x)", "\n".join(["# RA and Dec of my targets", *lines]))
    assert offsets(read, SkyCoord(list(lines.values()))) == pytest.approx(
        [0] * len(lines), abs=0.01
    )


@pytest.mark.parametrize("unit", ["deg", "rad"])
def test_astropys_tables_are_read(call, unit):
    table = Table(
        {
            "name": ["M33 X-7", "Sgr A*"],
            "ra_pnt": [10.0, 20.0],
            "dec_pnt": [10.0, 20.0],
            "ra": u.Quantity(TARGETS.ra, unit),
            "dec": u.Quantity(TARGETS.dec, unit),
        }
    )
    spellings = {"printed": "\n".join(table.pformat())}
    without_units = "basic commented_header csv tab fixed_width fixed_width_two_line rst rdb"
    for name in ["ecsv", "ipac", *(without_units.split() if unit == "deg" else [])]:
        table.write(text := io.StringIO(), format=f"ascii.{name}")
        spellings[name] = text.getvalue()
    for name, text in spellings.items():
        read = call("readList(x)", text)
        assert read["columns"] == ["ra", "dec"], name
        assert offsets(read, TARGETS) == pytest.approx([0, 0], abs=0.01), name
        assert [entry["label"] for entry in read["entries"]] == ["M33 X-7", "Sgr A*"], name


def test_the_header_decides_which_columns_hold_the_position(call):
    galactic = M33_X7.galactic
    for text in (
        "obsid,ra_pnt,dec_pnt,ra,dec\n6376,23.46,30.66,23.3922,30.5363",
        "obsid RA_NOM DEC_NOM SC_RA SC_DEC SC_POSERR\n6376 23.46 30.66 23.3922 30.5363 0.5",
        "# From my paper\n\nName,RA(J2000),Dec(J2000),flux\nX-7,01:33:34.128,+30:32:10.68,3",
        "e_RAJ2000|e_DEJ2000|_RAJ2000|_DEJ2000\n0.1|0.2|23.3922|30.5363",
        "pmra,pmdec,ra_error,dec_error,RA_ICRS,DE_ICRS\n1.5,2.5,0.1,0.1,23.3922,30.5363",
        'name,mag,DEJ2000,RAJ2000\r\n"A, b",12.5,30.5363,23.3922',
        "\ufeffName;R.A. (deg);Decl. (deg)\n;23,3922;30,5363",
        'RAJ2000\tDEJ2000\n"h:m:s"\t"d:m:s"\n-------\t-------\n01 33 34.128\t+30 32 10.68',
        "name ra dec\nM33 X-7 01 33 34.128 +30 32 10.68",
        f"RA (h),Dec (deg)\n{M33_X7.ra.hour},30.5363",
        f"GLON,GLAT\n{galactic.l.deg},{galactic.b.deg}",
    ):
        assert offsets(call("readList(x)", text), M33_X7) == pytest.approx([0], abs=0.1), text


def test_what_cannot_be_read_is_not_guessed(call):
    garbled = [
        "361.5 10.5",
        "25 00 00 +10 00 00",
        "X-7 23.39 95.2",
        "1 00 42 44 41 16 08",
        "10,68 41,26",
    ]
    names = ["AB Dor", "NGC 1 23", "CD-53 544", "Gaia DR3 4795598309045006208", "47 Tuc X9"]
    entries = call("readList(x).entries", "\n".join(garbled + names))
    assert not any("position" in entry for entry in entries)
    assert [entry["line"] for entry in entries if entry["isGarbled"]] == garbled
    blank, bad = call("readList(x).entries", "name,ra,dec\nA,,\nB,ten,20")
    assert blank["hasNoPosition"] and bad["isGarbled"]
    with pytest.raises(Exception, match="B1950"):
        call("readList(x)", "RAB1950,DEB1950\n22.69,30.28")
