"""Gives the scripts a virtual environment of their own, so that they need only Python."""

import hashlib
import os
import subprocess
import sys
import venv
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def enter(extras: str) -> None:
    """Install the project with these extras into `.venv` if need be, and go on with the script there."""
    if Path(sys.prefix).resolve() == VENV.resolve():
        sys.path.insert(0, str(ROOT / "tests"))  # for the mock model and the dsh driver
        return
    if sys.version_info < (3, 11):  # noqa: UP036 - this is what tells an older Python so
        sys.exit("dshmem needs Python 3.11 or newer.")
    stamp = (
        VENV
        / hashlib.sha256(f"{ROOT} {extras}".encode() + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    )
    if not stamp.exists():
        print(f"Installing dshmem[{extras}] into {VENV} ...", file=sys.stderr, flush=True)
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
        for wanted in (["--upgrade", "pip"], ["--editable", f"{ROOT}[{extras}]"]):
            subprocess.run([PYTHON, "-m", "pip", "install", "--quiet", *wanted], check=True)
        stamp.touch()
    sys.exit(subprocess.run([PYTHON, *sys.argv], check=False).returncode)


def ensure_package() -> None:
    """For a script that measures whichever dshmem this Python has; without one, the checkout's."""
    if not find_spec("dshmem"):
        enter("test,lint")
