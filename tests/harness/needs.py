"""Skips a test whose tools are not installed. In CI that is a failure."""

import functools
import os
import shutil
import subprocess

import pytest

from .product import COREWISE

os.environ.setdefault("COREWISE_LIBCXX", str(COREWISE.parent / "libcxx"))


@functools.cache
def is_installed(name):
    name = os.path.expandvars(name)
    if name.startswith("/"):
        return os.path.exists(name)
    if shutil.which(name):
        return True
    found = subprocess.run(["gcc", f"-print-file-name={name}"], capture_output=True, text=True,
                           check=False)
    return found.stdout.startswith("/")


def need(*requirements):
    """Each is a program on PATH, an absolute path, or a file that the compiler can find."""
    for name in requirements:
        if not is_installed(name):
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
