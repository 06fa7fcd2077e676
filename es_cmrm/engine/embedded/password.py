"""The embedded node's password, which only the home's owner can read."""

import hashlib
import secrets
from base64 import b64encode
from dataclasses import dataclass
from pathlib import Path

from es_cmrm.home import replacing

USER = "es-cmrm"


@dataclass(frozen=True, repr=False)
class Password:
    """The password, in each of the forms that it is used in."""

    text: str

    @classmethod
    def kept_in(cls, file: Path) -> Password:
        """The password in a file, which is given a new one if it has none."""
        if not (file.exists() and file.read_text().strip()):
            with replacing(file) as scratch:
                scratch.touch(0o600)
                scratch.write_text(secrets.token_hex(16))
        return cls(file.read_text().strip())

    @property
    def headers(self) -> dict[str, str]:
        """What a request must carry."""
        return {"authorization": f"Basic {b64encode(f'{USER}:{self.text}'.encode()).decode()}"}

    @property
    def jvm_option(self) -> str:
        """What the plugin checks requests by. Anyone can read a command line, so it is a digest."""
        digest = hashlib.sha256(self.headers["authorization"].encode()).hexdigest()
        return f"-Des-cmrm.digest={digest}"

    def added_to(self, url: str) -> str:
        """A URL that any client can use as it is."""
        return url.replace("://", f"://{USER}:{self.text}@", 1)
