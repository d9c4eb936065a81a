"""What the desktop is doing: whether anyone is there, and which sound devices are the default."""

import contextlib
import ctypes
import functools
import os
import plistlib
import shutil
import subprocess
import sys

_SYSTEM_OBJECT = 1


def _output(*command: str) -> bytes:
    with contextlib.suppress(OSError, subprocess.SubprocessError):
        if shutil.which(command[0]):
            return subprocess.run(command, capture_output=True, timeout=2, check=False).stdout
    return b""


@functools.cache
def _framework(name: str) -> ctypes.CDLL:
    return ctypes.CDLL(f"/System/Library/Frameworks/{name}.framework/{name}")


def console_is_locked(registry: bytes) -> bool:
    """`registry` is the root of macOS's I/O registry, as a property list."""
    try:
        root = plistlib.loads(registry)
    except ValueError:
        return False
    root = root[0] if isinstance(root, list) else root
    sessions = root.get("IOConsoleUsers", [])
    return bool(root.get("IOConsoleLocked") or any(session.get("CGSSessionScreenIsLocked") for session in sessions))


def is_away() -> bool:
    """The screen is locked or asleep."""
    if sys.platform == "darwin":
        graphics = _framework("CoreGraphics")
        asleep = bool(graphics.CGDisplayIsAsleep(graphics.CGMainDisplayID()))
        return asleep or console_is_locked(_output("/usr/sbin/ioreg", "-n", "Root", "-d1", "-a"))
    session = _output("loginctl", "show-user", str(os.getuid()), "--property=Display", "--value").decode().strip()
    return bool(session) and b"yes" in _output("loginctl", "show-session", session, "--property=LockedHint", "--value")


def default_devices() -> tuple[int, ...]:
    """Changes when the defaults do. On Linux the sound server moves open streams by itself."""
    return tuple(map(_core_audio_device, (b"dIn ", b"dOut"))) if sys.platform == "darwin" else ()


def _core_audio_device(selector: bytes) -> int:
    address = (ctypes.c_uint32 * 3)(int.from_bytes(selector), int.from_bytes(b"glob"), 0)
    device, size = ctypes.c_uint32(), ctypes.c_uint32(4)
    read = _framework("CoreAudio").AudioObjectGetPropertyData
    read(_SYSTEM_OBJECT, address, 0, None, ctypes.byref(size), ctypes.byref(device))
    return device.value
