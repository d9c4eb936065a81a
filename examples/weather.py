"""The weather from Open-Meteo, as an MCP server: `python weather.py HOME_CITY`.

This sends a city's name off the machine. GEOCODING_URL and FORECAST_URL point it at your own instance.
"""

import json
import os
import sys
from datetime import date
from typing import Any
from urllib.parse import urlencode
from urllib.request import urlopen

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

GEOCODING_URL = os.environ.get("GEOCODING_URL", "https://geocoding-api.open-meteo.com/v1/search")
FORECAST_URL = os.environ.get("FORECAST_URL", "https://api.open-meteo.com/v1/forecast")
SKIES = {
    0: "clear",
    1: "partly cloudy",
    3: "overcast",
    45: "foggy",
    51: "rainy",
    71: "snowy",
    80: "showery",
    95: "stormy",
}

server = MCPServer("weather")


def _get(url: str, **query: object) -> Any:
    try:
        with urlopen(f"{url}?{urlencode(query)}", timeout=4) as response:
            return json.load(response)
    except OSError as error:
        raise ToolError("The weather service cannot be reached.") from error


def _sky(code: int) -> str:
    return SKIES[max(known for known in SKIES if known <= code)]


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def get_weather(city: str = "", day: date | None = None) -> str:
    """The weather now or on a day, here or in a city."""
    city = city or sys.argv[1]
    if not (places := _get(GEOCODING_URL, name=city, count=1).get("results")):
        raise ToolError(f"There is no place called {city}.")
    where = {axis: places[0][axis] for axis in ("latitude", "longitude")}
    name = places[0]["name"]
    if day and day != date.today():
        wanted = {"daily": "temperature_2m_max,weather_code", "start_date": day, "end_date": day, "timezone": "auto"}
        daily = _get(FORECAST_URL, **where, **wanted)["daily"]
        sky, high = _sky(daily["weather_code"][0]), round(daily["temperature_2m_max"][0])
        return f"In {name} on {day:%A} it will be {sky} and up to {high}°C."
    now = _get(FORECAST_URL, **where, current="temperature_2m,weather_code")["current"]
    return f"In {name} it is {_sky(now['weather_code'])} and {round(now['temperature_2m'])}°C."


if __name__ == "__main__":
    server.run()
