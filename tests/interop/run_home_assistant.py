"""Boot Home Assistant with its demo devices: `run_home_assistant.py FOLDER PORT`, under its own Python.

Its usual entry point also loads a frontend, discovery and analytics. This writes `FOLDER/token` once it serves.
"""

import asyncio
import sys
from datetime import timedelta
from pathlib import Path

from homeassistant import bootstrap, loader
from homeassistant.auth import auth_manager_from_config
from homeassistant.auth.const import GROUP_ID_ADMIN
from homeassistant.config_entries import ConfigEntries
from homeassistant.core import HomeAssistant
from homeassistant.setup import async_setup_component

INTEGRATIONS = (
    "homeassistant",
    "api",
    "websocket_api",
    "config",
    "assist_pipeline",
    "demo",
    "template",
    "automation",
    "script",
)
PANEL = "alarm_control_panel.security"
# The demo's locks cannot be given an area.
BACK_DOOR = {
    "name": "Back Door",
    "unique_id": "back",
    "optimistic": True,
    "lock": [{"delay": 0}],
    "unlock": [{"delay": 0}],
}
GATE = {
    "name": "Hoftor",
    "unique_id": "tor",
    "optimistic": True,
    "open_cover": [{"delay": 0}],
    "close_cover": [{"delay": 0}],
}
WELCOME = {"alias": "Welcome", "sequence": [{"action": "lock.unlock", "target": {"entity_id": "lock.back_door"}}]}
# A sentence of the user's own that Home Assistant hands to fastvoice.
ECHO = {
    "triggers": [{"trigger": "conversation", "command": "start the echo routine"}],
    "actions": [
        {
            "action": "conversation.process",
            "data": {"text": "{{ trigger.sentence }}", "agent_id": "conversation.fastvoice"},
            "response_variable": "answer",
        },
        {"set_conversation_response": "{{ answer.response.speech.plain.speech }}"},
    ],
}
# Home Assistant has no sentence of its own for an alarm panel.
DISARM = {
    "triggers": [{"trigger": "conversation", "command": "disarm the alarm"}],
    "actions": [{"action": "alarm_control_panel.alarm_disarm", "data": {"entity_id": PANEL, "code": "1234"}}],
}


async def issue_token(home):
    owner = await home.auth.async_create_user("Owner", group_ids=[GROUP_ID_ADMIN])
    lasting = {"token_type": "long_lived_access_token", "access_token_expiration": timedelta(hours=6)}
    refresh = await home.auth.async_create_refresh_token(owner, client_name="fastvoice", **lasting)
    return home.auth.async_create_access_token(refresh)


async def serve(folder, port):
    settings = {"http": {"server_host": ["127.0.0.1"], "server_port": port}, "demo": {}}
    settings["template"] = [{"lock": [BACK_DOOR]}, {"cover": [GATE]}]
    settings["script"] = {"welcome": WELCOME}
    settings["automation"] = [ECHO, DISARM]
    home = HomeAssistant(str(folder))
    home.config.skip_pip = True
    home.config.internal_url = f"http://127.0.0.1:{port}"
    loader.async_setup(home)
    home.config_entries = ConfigEntries(home, settings)
    await bootstrap.async_load_base_functionality(home)
    home.auth = await auth_manager_from_config(home, [], [])
    for name in INTEGRATIONS:
        assert await async_setup_component(home, name, settings), name
    await home.async_start()
    await home.async_block_till_done()
    (folder / "token").write_text(await issue_token(home))
    await asyncio.Future()


asyncio.run(serve(Path(sys.argv[1]), int(sys.argv[2])))
