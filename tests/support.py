"""What tests in every folder share."""

import contextlib
import io
import os
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import pytest

from svmkit.cli.app import main

ROOT = Path(__file__).parent.parent


def require(available, what):
    """Skip visibly on a user's machine, but fail in CI, where everything must be installed."""
    if not available:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def require_tools(*programs):
    for program in programs:
        require(shutil.which(program), program)


def public_data(name):
    """A file from the optional folder of public data sets."""
    path = Path(os.environ.get("SVMKIT_DATA", ROOT.parent / "shared" / "data")) / name
    if not path.exists():
        pytest.skip(f"needs {name} in the folder that SVMKIT_DATA names")
    return path


def run(*arguments):
    """Run the command line in this process."""
    out, err, status = io.StringIO(), io.StringIO(), 0
    argv = mock.patch.object(sys, "argv", ["svmkit", *map(str, arguments)])
    with argv, contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            main()
        except SystemExit as stop:
            status = stop.code or 0
    return SimpleNamespace(status=status, out=out.getvalue(), err=err.getvalue())
