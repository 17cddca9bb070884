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


def need_rust_from(release, reason):
    """Skips where rustc is older than 1.RELEASE, as Debian 12's own may be."""
    need("rustc")
    version = subprocess.run(["rustc", "-V"], capture_output=True, text=True, check=True).stdout
    if int(version.split(".")[1]) < release:
        pytest.skip(reason)
