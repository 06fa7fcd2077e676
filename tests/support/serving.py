"""`es-cmrm serve` as its own process, on a free port."""

import os
import re
import subprocess
from contextlib import contextmanager

from tests.support.photos import COMMAND


@contextmanager
def served(*arguments, **environment):
    """The address that the server prints."""
    command = [*COMMAND, "serve", "--port", "0", "--workers", "1", *map(str, arguments)]
    process = subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, env=os.environ | environment
    )
    with process:
        try:
            said = ""
            while not (address := re.search(r"Open (http\S+)", said)):
                line = process.stderr.readline()
                assert line, said
                said += line
            yield address[1]
        finally:
            process.terminate()
