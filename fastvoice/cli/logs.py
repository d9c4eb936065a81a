"""logs: the end of the daemon's log."""

import subprocess
from argparse import Namespace

from fastvoice.cli.output import printable, show_json
from fastvoice.storage import paths
from stages.support.errors import FastVoiceError

LINES = 100


def logs(arguments: Namespace) -> None:
    file = paths.log_file()
    if not file.exists():
        raise FastVoiceError(f"there is no log yet; the daemon writes {file}")
    command = ["tail", "-n", str(LINES), *(["-F"] if arguments.follow else []), str(file)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, errors="replace") as tail:
        try:
            for line in tail.stdout or ():
                if arguments.json:
                    show_json({"line": line.rstrip()})
                else:
                    print(printable(line.rstrip()))
        finally:
            tail.kill()
