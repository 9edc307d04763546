"""Folders that are read-only even when the tests run as root."""

import os
import subprocess
from contextlib import contextmanager

# Put before a command. Root ignores mode bits unless it gives up this capability.
OBEYING_MODES = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if os.geteuid() == 0 else []


@contextmanager
def read_only(folder):
    subprocess.run(["chmod", "-R", "a-w", folder], check=True)
    try:
        assert subprocess.run([*OBEYING_MODES, "touch", folder / "probe"], capture_output=True).returncode
        yield
    finally:
        subprocess.run(["chmod", "-R", "u+w", folder], check=True)
