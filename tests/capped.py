"""Runs corewise under a cap on memory and CPU time, and finds the limit that it names."""

import resource

from harness import COREWISE, corewise, report

KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30
SANITIZED = COREWISE.exists() and b"__asan_init" in COREWISE.read_bytes()


def cap():
    """A worker inherits both caps, and dies of either. A sanitizer needs terabytes of addresses."""
    resource.setrlimit(resource.RLIMIT_CPU, (120, 120) if SANITIZED else (20, 20))
    if not SANITIZED:
        resource.setrlimit(resource.RLIMIT_DATA, (GIB, GIB))


def capped(*args, **options):
    return report(*args, preexec_fn=cap, **options)


def limits_named(analysis):
    return [warning["message"] for warning in analysis["warnings"] if "LIMIT_" in warning["message"]]


def partial(limit, *args, **options):
    """The report, which must have a warning that names the limit."""
    analysis = capped(*args, **options)
    assert [message for message in limits_named(analysis) if limit in message], analysis["warnings"]
    return analysis


def whole(*args, **options):
    """The report, in which no warning may name a limit."""
    analysis = capped(*args, **options)
    assert not limits_named(analysis)
    return analysis


def refused(limit, *args, code="limit", **options):
    (error,) = capped(*args, status=3, **options)["errors"]
    assert error["code"] == code and limit in error["message"], error


def not_loaded(limit, rules):
    assert limit in corewise("rules", "check", rules, status=2, preexec_fn=cap).stderr


def sparse(path, head, size):
    """A file of that size, all zeros after `head`, that takes no room."""
    with open(path, "wb") as file:
        file.write(head)
        file.truncate(size)
    return path
