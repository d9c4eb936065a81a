"""Time zones by the English name of a city or a country, from the IANA database."""

import functools
from importlib import resources

# The database names one city for each zone, and lists a large country's zones from east to west.
_OTHERS = {
    "America/New_York": (
        "nyc, new york city, washington, washington dc, boston, miami, atlanta, philadelphia, florida, orlando"
    ),
    "America/Chicago": "houston, dallas, austin, texas, new orleans, minneapolis, nashville",
    "America/Denver": "colorado, utah, salt lake city",
    "America/Los_Angeles": "la, california, san francisco, seattle, las vegas, san diego, portland, oregon",
    "America/Toronto": "canada, ottawa, montreal",
    "America/Sao_Paulo": "brazil, rio, rio de janeiro, brasilia",
    "Pacific/Honolulu": "hawaii",
    "Europe/London": "uk, england, scotland, wales, britain, united kingdom, edinburgh, manchester",
    "Europe/Berlin": "munich, frankfurt, hamburg",
    "Europe/Madrid": "barcelona",
    "Europe/Rome": "milan, venice",
    "Europe/Zurich": "geneva, bern",
    "Europe/Amsterdam": "holland",
    "Europe/Moscow": "russia, saint petersburg, st petersburg",
    "Africa/Johannesburg": "cape town",
    "Asia/Dubai": "abu dhabi, uae",
    "Asia/Jerusalem": "tel aviv",
    "Asia/Kolkata": "mumbai, delhi, new delhi, bangalore, chennai",
    "Asia/Shanghai": "beijing, shenzhen",
    "Asia/Seoul": "korea, south korea",
    "Asia/Tokyo": "osaka, kyoto",
    "Australia/Sydney": "australia, canberra",
    "Pacific/Auckland": "wellington",
    "UTC": "utc, gmt",
}


def _table(name: str) -> list[list[str]]:
    lines = resources.files("tzdata.zoneinfo").joinpath(name).read_text("utf-8").splitlines()
    return [line.split("\t") for line in lines if not line.startswith("#")]


@functools.cache
def _zones() -> dict[str, str]:
    countries = {code: name.lower() for code, name in _table("iso3166.tab")}
    zones: dict[str, str] = {}
    for code, _, zone, *_ in _table("zone.tab"):
        zones.setdefault(countries[code], zone)
        city = zone.rpartition("/")[2].replace("_", " ").lower()
        zones[city] = zone
    return zones | {place: zone for zone, places in _OTHERS.items() for place in places.split(", ")}


def zone_of(place: str) -> str:
    """For "paris france" too. Empty if the place is not known."""
    words = place.split()
    starts = (" ".join(words[:length]) for length in range(len(words), 0, -1))
    city = next((start for start in starts if start in _zones()), "")
    if not city:
        return ""
    region = place.removeprefix(city).strip()
    if region and region not in _zones():
        return ""
    return _zones()[city]
