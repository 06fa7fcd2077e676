"""Where es-cmrm keeps its files, and how it replaces one safely."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path, user_data_path


def home() -> Path:
    """The folder for the embedded node's data, the feature cache, models and corrections."""
    chosen = os.environ.get("ES_CMRM_HOME")
    return Path(chosen).expanduser().absolute() if chosen else user_data_path("es-cmrm", False)


def downloads() -> Path:
    """The folder for what several homes share and can be fetched or built again."""
    return user_cache_path("es-cmrm", False)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch file that takes the place of `path` only once it is whole and on disk."""
    path = path.resolve()  # A link keeps pointing at the file.
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)
