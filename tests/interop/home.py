"""A real Home Assistant, furnished and inspected through its own API."""

import contextlib
import itertools
import json

import httpx2
from websockets.sync.client import connect

from tests.interop.programs import home_assistant

AREAS = {
    "Kitchen": ["light.kitchen_lights", "cover.kitchen_window"],
    "Bedroom": ["light.bed_light", "fan.ceiling_fan", "media_player.bedroom"],
    "Office": ["light.office_rgbw_lights"],
    "Living Room": ["light.ceiling_lights", "fan.living_room_fan", "media_player.living_room"],
    "Hall": ["lock.front_door", "lock.back_door", "switch.decorative_lights", "climate.heatpump"],
    "Garage": ["cover.garage_door"],
}
ALSO_EXPOSED = [
    "sensor.outside_temperature",
    "sensor.outside_humidity",
    "alarm_control_panel.security",
    "cover.hoftor",
    "script.welcome",
]


class Home:
    def __init__(self, url, token_file, socket):
        self.settings = {"tools.home_assistant.url": url, "tools.home_assistant.token_file": str(token_file)}
        self.http = httpx2.Client(
            base_url=url, headers={"Authorization": f"Bearer {token_file.read_text()}"}, timeout=60
        )
        self.socket = socket
        self._numbers = itertools.count(1)
        self.receive()
        socket.send(json.dumps({"type": "auth", "access_token": token_file.read_text()}))
        assert self.receive()["type"] == "auth_ok"

    def receive(self):
        return json.loads(self.socket.recv(timeout=60))

    def ask(self, command, **fields):
        number = next(self._numbers)
        self.socket.send(json.dumps({"id": number, "type": command, **fields}))
        while (answer := self.receive())["id"] != number:
            pass
        assert answer["success"], answer
        return answer["result"]

    def states(self):
        return {row["entity_id"]: {"state": row["state"], **row["attributes"]} for row in self.ask("get_states")}

    def add_integration(self, name, **answers):
        flow = self.http.post("/api/config/config_entries/flow", json={"handler": name}).json()
        added = self.http.post(f"/api/config/config_entries/flow/{flow['flow_id']}", json=answers).json()
        assert added.get("type") == "create_entry", added

    def mcp_server(self, allow):
        self.add_integration("mcp_server", llm_hass_api=["assist"])
        url, token_file = self.settings.values()
        return {"url": f"{url}/api/mcp", "token_file": token_file, "allow": allow}

    def furnish(self):
        wanted = [*itertools.chain(*AREAS.values()), *ALSO_EXPOSED]
        for entity_ids, exposed in (list(self.states()), False), (wanted, True):
            self.ask(
                "homeassistant/expose_entity", assistants=["conversation"], entity_ids=entity_ids, should_expose=exposed
            )
        self.ask("call_service", domain="lock", service="lock", target={"entity_id": "lock.back_door"})
        panel = {"entity_id": "alarm_control_panel.security", "code": "1234"}
        self.ask("call_service", domain="alarm_control_panel", service="alarm_arm_home", service_data=panel)
        for name, members in AREAS.items():
            area_id = self.ask("config/area_registry/create", name=name)["area_id"]
            entries = self.ask("config/entity_registry/get_entries", entity_ids=members)
            for entry in filter(None, entries.values()):  # some of the demo's have none
                if entry["device_id"]:
                    self.ask("config/device_registry/update", device_id=entry["device_id"], area_id=area_id)
                else:
                    self.ask("config/entity_registry/update", entity_id=entry["entity_id"], area_id=area_id)


@contextlib.contextmanager
def furnished_home(folder):
    with home_assistant(folder) as url, connect(f"ws{url.removeprefix('http')}/api/websocket", max_size=None) as socket:
        home = Home(url, folder / "token", socket)
        home.furnish()
        yield home
