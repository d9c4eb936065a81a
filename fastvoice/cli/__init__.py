"""The command line. Each command's module is imported only when it runs."""

import logging
import os
import pkgutil
import sys
from typing import NoReturn

from fastvoice.cli.arguments import parser
from fastvoice.cli.output import Formatter, printable
from stages.support.errors import BadInput, FastVoiceError


def _exit(status: int, reason: object) -> NoReturn:
    print(f"fastvoice: {printable(reason)}", file=sys.stderr)
    sys.exit(status)


def main() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(Formatter())
    logging.getLogger().addHandler(logging.NullHandler())  # libraries log requests, which may hold speech
    logging.getLogger("fastvoice").addHandler(handler)
    logging.getLogger("fastvoice").setLevel(logging.INFO)
    sys.stdout.reconfigure(errors="replace", line_buffering=True)  # type: ignore[union-attr]
    try:
        arguments = parser().parse_args()
        pkgutil.resolve_name(f"fastvoice.cli.{arguments.run}")(arguments)
    except FastVoiceError as error:
        _exit(2 if isinstance(error, BadInput) else 1, error)
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:
        os._exit(1)
    except OSError as error:
        _exit(1, f"{error.filename}: {error.strerror}" if error.filename else error)
