"""A simulated solar archive for the demo, in the same files as a real one.

Each region is a bipole of Gaussian spots that emerges and decays. In some, a second bipole
emerges and runs into the first. Flares come at a rate that grows with the flux and with that
collision, times a factor of the region's own that no magnetogram shows. The flare list, the
region summaries and a rival's forecasts run on for some years after the last magnetogram.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from flarebook.run.arrays import Floats
from flarebook.solar.goes import class_flux, flux_class
from flarebook.solar.magnetogram.declarations import MM_PER_DEGREE
from flarebook.solar.position import degrees_a_day
from flarebook.solar.settings import SolarSettings

CADENCE_HOURS = 6
_DAYS_SEEN = 5
_FIRST_DAY = pd.Timestamp("2012-01-01")
_DAYS_PER_REGION = 10
_FIRST_NOAA = 10000
_SHAPE = (52, 88)
_PIXEL_DEGREES = 0.12
_SPOTS_A_POLE = 5
_NOISE_GAUSS = {"magnetogram": 10, "Br": 25}
_SMALLEST_FLARE = 4e-7
# Flares above a flux are about as rare as its inverse, up to the largest ever seen.
_FLUX_INDEX, _LARGEST_FLARE = 1.05, 2e-3
_ACTIVE_DAYS = np.arange(-2, _DAYS_SEEN + 2)
# For each region with magnetograms, this many more are only in the lists, which cost little.
_LISTED_ONLY = 1.2
_RIVAL_ERROR = 0.9  # of the logarithm of the rate that it assumes
_SUMMARY = """:Product: {day:%m%d}SRS.txt
:Issued: {day:%Y %b %d} 0030 UTC
# Simulated
I.  Regions with Sunspots.
{lines}II. Regions Due to Return
"""
_UNNUMBERED_SHARE = 0.15
# GOES watches the whole Sun, so a flare that starts during another's rise is not listed.
_ONE_AT_A_TIME = pd.Timedelta(minutes=20)
_FITS_BLOCK = 2880


@dataclass(frozen=True)
class _Region:
    harpnum: int
    first_seen: pd.Timestamp
    lat: float
    first_lon: float
    size: float
    """From 0.3 for a few pores to 1.2 for a great group."""
    mature_day: float
    intrusion: float
    """How strong the second bipole grows, beside the first."""
    collision_day: float
    restlessness: float

    def lon(self, days: Floats) -> Floats:
        return self.first_lon + days * degrees_a_day(np.array(self.lat))

    def growth(self, days: Floats) -> Floats:
        age = days - self.mature_day
        return _rise(age + 1.5) * np.exp(-0.07 * np.maximum(age, 0))

    def collision(self, days: Floats) -> Floats:
        age = days - self.collision_day
        return _rise(2 * age) * _rise(4 - age)

    def flares_a_day(self, days: Floats) -> Floats:
        stress = 0.6 + 70 * (self.intrusion * self.collision(days)) ** 3
        return 2 * self.restlessness * (self.size * self.growth(days)) ** 4 * stress


def write_demo(folder: Path, seed: int, *, regions: int = 70) -> SolarSettings:
    """Write simulated magnetograms, a flare list and a HARP map, and return their settings.

    The files of `outlook_inputs` are written too.
    """
    magnetograms = folder / "simulated-magnetograms"
    magnetograms.mkdir(parents=True, exist_ok=True)
    harps, n_listed = np.arange(1, regions + 1), round(regions * (1 + _LISTED_ONLY))
    flares, drawn = [_unrelated_flares(np.random.default_rng([seed, 0]), n_listed)], []
    for harpnum in range(1, n_listed + 1):
        random = np.random.default_rng([seed, harpnum])
        drawn.append(region := _draw_region(random, harpnum))
        if harpnum <= regions:
            _write_magnetograms(magnetograms, region, random)
        flares.append(_flares(region, random))
    paths, region_map = outlook_inputs(folder), folder / "simulated-harps.txt"
    flare_list, daily = paths["flares"], _daily_states(drawn)
    paths["summaries"].write_text(_summaries(daily), encoding="ascii")
    _rival(daily, np.random.default_rng([seed, 0, 1])).to_csv(paths["rivals"], index=False)
    events = pd.concat(flares).sort_values("start")
    events[~(events["start"].diff() < _ONE_AT_A_TIME)].to_csv(flare_list, index=False)
    harp_map = pd.DataFrame({"HARPNUM": harps, "NOAA_ARS": _FIRST_NOAA + harps})
    harp_map.to_csv(region_map, sep=" ", index=False)
    files = {"magnetograms": magnetograms, "flares": flare_list, "regions": region_map}
    effort = {"cadence_hours": CADENCE_HOURS, "repeats": 5, "elimination_runs": 1}
    return SolarSettings.model_validate(files | effort)


def outlook_inputs(folder: Path) -> dict[str, Path]:
    """The `[outlook]` section for a folder of `write_demo`."""
    names = {"flares": "flares.csv", "summaries": "summaries.txt", "rivals": "rival.csv"}
    return {key: folder / f"simulated-{name}" for key, name in names.items()}


def _rise(x: Floats) -> Floats:
    return 1 / (1 + np.exp(-x))


def _draw_region(random: np.random.Generator, harpnum: int) -> _Region:
    day = harpnum * _DAYS_PER_REGION + int(random.integers(2 * _DAYS_PER_REGION))
    return _Region(
        harpnum=harpnum,
        first_seen=_FIRST_DAY + pd.Timedelta(days=day),
        lat=random.choice([-1, 1]) * random.uniform(8, 26),
        first_lon=random.uniform(-50, -20),
        size=0.4 + 0.8 * random.beta(1.6, 1.2),
        mature_day=random.uniform(-2, 3),
        intrusion=random.beta(0.9, 0.9),
        collision_day=random.uniform(-2, 4),
        restlessness=random.lognormal(0, 0.5),
    )


def _radial_field(region: _Region, days: Floats, random: np.random.Generator) -> Floats:
    """Br in gauss as [day, y, x]: four poles, each a cluster of drifting spots."""
    growth, collision = region.growth(days), region.collision(days)
    # Joy's law tilts the leading pole towards the equator; Hale's gives it its sign.
    tilt, sign = -np.radians(region.lat) / 2 + random.normal(0, 0.15), np.sign(region.lat)
    leading = (12 + 20 * region.size * growth) * np.exp(1j * tilt)
    approach = (22 - 12 * collision) * np.exp(1j * random.uniform(0.6, 1.4) * np.pi)
    poles = np.column_stack([leading, -leading, leading + approach, -leading - approach])
    second = region.intrusion * (0.2 + 0.8 * collision) * growth
    strength = sign * np.column_stack([growth, -growth, -second, second])

    each = (4, _SPOTS_A_POLE)
    scatter, drift = random.normal(size=(2, *each)) + 1j * random.normal(size=(2, *each))
    spots = poles[:, :, None] + 6 * region.size * scatter + 0.5 * days[:, None, None] * drift
    gauss = strength[:, :, None] * random.uniform(400, 1100, each)
    radius = (region.size**0.7 * random.uniform(2.5, 5.5, each))[..., None]
    y, x = ((np.arange(n) - (n - 1) / 2) * _PIXEL_DEGREES * MM_PER_DEGREE for n in _SHAPE)
    along_y = np.exp(-(((y - spots.imag[..., None]) / radius) ** 2) / 2) * gauss[..., None]
    along_x = np.exp(-(((x - spots.real[..., None]) / radius) ** 2) / 2)
    return np.einsum("dpsy,dpsx->dyx", along_y, along_x) * random.lognormal(0, 0.15, _SHAPE)


def _write_magnetograms(folder: Path, region: _Region, random: np.random.Generator) -> None:
    days = np.arange(0, _DAYS_SEEN, CADENCE_HOURS / 24)
    fields = _radial_field(region, days, random)
    for day, lon, radial in zip(days, region.lon(days), fields, strict=True):
        when = region.first_seen + pd.Timedelta(days=day)
        keywords = {
            "SIMULATE": True,
            "HARPNUM": region.harpnum,
            "T_REC": f"{when:%Y.%m.%d_%H:%M:%S}_TAI",
            "QUALITY": 0,
            "CDELT1": _PIXEL_DEGREES,
            "CUNIT1": "degree",
            "LAT_FWT": round(region.lat, 2),
            "LON_FWT": round(lon, 2),
        }
        foreshortening = np.cos(np.radians(region.lat)) * np.cos(np.radians(lon))
        for segment, field in (("magnetogram", radial * foreshortening), ("Br", radial)):
            name = f"simulated.sharp_cea.{region.harpnum}.{when:%Y%m%d_%H%M%S}_TAI.{segment}.fits"
            noisy = field + random.normal(0, _NOISE_GAUSS[segment], _SHAPE)
            _write_image(folder / name, noisy, keywords)


def _write_image(path: Path, gauss: Floats, keywords: dict[str, str | float]) -> None:
    from astropy.io.fits import Header

    shape = {"SIMPLE": True, "BITPIX": 16, "NAXIS": 2, "NAXIS1": _SHAPE[1], "NAXIS2": _SHAPE[0]}
    # An HDU object would check thousands of like headers, at several times the cost.
    content = Header(shape | keywords).tostring().encode() + np.rint(gauss).astype(">i2").tobytes()
    path.write_bytes(content + bytes(-len(content) % _FITS_BLOCK))


def _flares(region: _Region, random: np.random.Generator) -> pd.DataFrame:
    hours = np.arange(_ACTIVE_DAYS[0], _ACTIVE_DAYS[-1] + 1, 1 / 24)
    days = np.repeat(hours, random.poisson(region.flares_a_day(hours) / 24))
    days += random.uniform(0, 1 / 24, len(days))
    is_numbered = random.random(len(days)) > _UNNUMBERED_SHARE
    return _events(region.first_seen, days, random).assign(
        noaa_ar=np.where(is_numbered, _FIRST_NOAA + region.harpnum, 0),
        lat=np.rint(random.normal(region.lat, 1, len(days))),
        lon=np.rint(random.normal(region.lon(days), 2)),
    )


def _daily_states(regions: list[_Region]) -> pd.DataFrame:
    """Each region at each midnight of its life, with its true flare rate on the next day."""
    days = _ACTIVE_DAYS.astype(float)
    states = [
        {
            "day": region.first_seen + pd.to_timedelta(days, unit="D"),
            "number": region.harpnum,
            "lat": region.lat,
            "lon": region.lon(days),
            "strength": region.size * region.growth(days),
            "mixing": region.intrusion * region.collision(days),
            "rate": region.flares_a_day(days + 0.5),
        }
        for region in regions
    ]
    return pd.concat(map(pd.DataFrame, states), ignore_index=True)


def _summaries(daily: pd.DataFrame) -> str:
    """NOAA's text, in which a group's area and classes follow its flux and its collision."""
    lines = dict.fromkeys(pd.date_range(_FIRST_DAY, daily["day"].max()), "")
    for state in daily.itertuples():
        place = f"{'NS'[state.lat < 0]}{abs(state.lat):02.0f}"
        place += f"{'WE'[state.lon < 0]}{abs(state.lon):02.0f}"
        size, mixing = min(int(4 * state.strength), 3), min(int(6 * state.mixing), 2)
        mcintosh = ("Bxo", "Cso", "Dai", "Ekc")[size]
        hale = ("Beta", "Beta-Gamma", "Beta-Gamma-Delta")[mixing]
        area, extent, spots = 300 * state.strength**2, 12 * state.strength, 1 + 25 * state.strength
        lines[state.day] += (
            f"{state.number:04d} {place} 000 {area:04.0f} {mcintosh} {extent:02.0f} {spots:02.0f} "
            f"{hale}\n"
        )
    return "".join(_SUMMARY.format(day=day, lines=text) for day, text in lines.items())


def _rival(daily: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    """Forecasts by someone who knows each day's true rate, but only roughly."""
    days = pd.date_range(_FIRST_DAY, daily["day"].max())
    rate = daily.groupby("day")["rate"].sum().reindex(days, fill_value=0) + 1 / _DAYS_PER_REGION
    forecasts = []
    for lead in (1, 2, 3):
        assumed = rate * random.lognormal(0, _RIVAL_ERROR * np.sqrt(lead), len(days))
        shares = {t: (class_flux(t) / _SMALLEST_FLARE) ** -_FLUX_INDEX for t in ("c1", "m1", "x1")}
        chances = {f"p_{t}": -np.expm1(-assumed * share).round(4) for t, share in shares.items()}
        forecasts.append(pd.DataFrame(chances).assign(lead_days=lead, method="Simulated rival"))
    return pd.concat(forecasts).rename_axis("date").reset_index()


def _unrelated_flares(random: np.random.Generator, regions: int) -> pd.DataFrame:
    """Flares from no known region, as every real list has. They span the whole archive."""
    last_day = (regions + 4) * _DAYS_PER_REGION
    days = np.r_[0, random.uniform(0, last_day, regions), last_day]
    return _events(_FIRST_DAY, days, random).assign(noaa_ar=0)


def _events(origin: pd.Timestamp, days: Floats, random: np.random.Generator) -> pd.DataFrame:
    start = (origin + pd.to_timedelta(days, unit="D")).floor("min")
    rise = pd.to_timedelta(random.integers(4, 20, len(days)), unit="min")
    flux = np.minimum(_SMALLEST_FLARE * (1 + random.pareto(_FLUX_INDEX, len(days))), _LARGEST_FLARE)
    return pd.DataFrame(
        {
            "start": start,
            "peak": start + rise,
            "end": start + 2 * rise,
            "goes_class": [flux_class(each) for each in flux],
        }
    )
