"""index: bring the index of the user's documents up to date now."""

import logging
from argparse import Namespace

import uvloop

from fastvoice import models
from fastvoice.cli.arguments import configuration
from fastvoice.cli.output import printable, show_json
from fastvoice.knowledge.folders import Folders
from fastvoice.knowledge.index import delete, index_file
from fastvoice.knowledge.scanning import scan
from stages.support.errors import BadInput
from stages.support.files import user_path

log = logging.getLogger(__name__)


def index(arguments: Namespace) -> None:
    settings = models.prepare(configuration(arguments), ["tools"]).settings
    paths = [user_path(folder).absolute() for folder in settings.knowledge.folders]
    if not paths:
        raise BadInput("""no folders are set; run `fastvoice config knowledge.folders '["~/Documents"]'`""")
    if arguments.rebuild:
        delete(index_file())
    folders = Folders(paths, settings.tools.model)
    while folders.is_outdated():
        uvloop.run(folders.update())
    stamps, warnings = scan(paths)
    problems = {str(file): problem for file, problem in folders.problems().items()}
    for warning in warnings + [f"cannot read {file}: {problem}" for file, problem in problems.items()]:
        log.warning(warning)
    count = len(stamps) - len(problems)
    if arguments.json:
        show_json({"documents": count, "unreadable": problems})
    else:
        print(printable(f"Documents in the index: {count:,}."))
