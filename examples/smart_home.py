"""A small smart home as an MCP server. Its devices live in memory; replace `_apply` to drive real ones.

Run it over stdio, or with a port number over HTTP on this machine only.
"""

import sys
from typing import Annotated, Literal

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

Device = Literal[
    "lights", "fan", "window", "curtains", "garage door", "front door", "lamp", "overhead light", "play corner"
]
Area = Literal["kitchen", "living room", "bedroom", "office", "first floor", "everywhere"]
Colour = Literal["white", "red", "green", "blue", "yellow"]

ROOMS = {
    "kitchen": ["lights", "fan", "window", "overhead light", "play corner", "front door"],
    "living room": ["lights", "fan", "curtains", "garage door"],
    "bedroom": ["lights", "lamp", "curtains"],
    "office": ["lights"],
}
FLOORS = {"first floor": ["kitchen", "living room"], "everywhere": list(ROOMS)}
STATES = dict.fromkeys(["window", "curtains", "garage door"], ("closed", "open")) | {
    "front door": ("unlocked", "locked")
}

server = MCPServer("smart home")
home = {(room, device): STATES.get(device, ("off",))[0] for room, devices in ROOMS.items() for device in devices}


def _apply(device: str, area: str, state: str) -> str:
    rooms = [room for room in FLOORS.get(area, [area]) if device in ROOMS[room]]
    if not rooms:
        raise ToolError(f"There is no {device} in the {area}.")
    home.update({(room, device): state for room in rooms})
    return f"The {' and '.join(rooms)} {device}: now {state}."


@server.tool()
def turn_on(device: Device, area: Area = "everywhere") -> str:
    """Turn on or activate a device. Open a window, curtains or the garage door. Lock the front door."""
    return _apply(device, area, STATES.get(device, ("off", "on"))[1])


@server.tool()
def turn_off(device: Device, area: Area = "everywhere") -> str:
    """Turn off or deactivate a device. Close a window, curtains or the garage door. Unlock the front door."""
    return _apply(device, area, STATES.get(device, ("off", "on"))[0])


@server.tool()
def set_brightness(percent: Annotated[int, Field(ge=1, le=100)], area: Area = "everywhere") -> str:
    """Set the brightness of lights."""
    return _apply("lights", area, f"at {percent} percent")


@server.tool()
def set_color(color: Colour, area: Area = "everywhere") -> str:
    """Set the color of lights."""
    return _apply("lights", area, color)


@server.tool()
def set_color_temperature(kelvin: Annotated[int, Field(ge=2000, le=6500)], area: Area = "everywhere") -> str:
    """Set the color temperature of lights; warm white is 2700."""
    return _apply("lights", area, f"at {kelvin} kelvin")


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def get_state(device: Device) -> str:
    """Check a device."""
    return " ".join(f"{room}: {state}." for (room, name), state in home.items() if name == device)


if __name__ == "__main__":
    if sys.argv[1:]:
        server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
    else:
        server.run()
