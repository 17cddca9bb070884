#!/usr/bin/env python3
"""score.py CORES [OPTION...]: buckets the cores that make.sh left, and scores the buckets.

A pair of cores is right to share a bucket when their labels are equal. Precision is the share of
pairs in one bucket that are right, recall the share of right pairs in one bucket, and F1 their
harmonic mean. COREWISE names the program."""

import collections
import json
import math
import os
import subprocess
import sys
from pathlib import Path

Core = collections.namedtuple("Core", "label build signature")
Score = collections.namedtuple("Score", "precision recall f1")


def cores_of(batch):
    return [Core(*Path(core["path"]).name.split(".")[:2], bucket["signature"])
            for bucket in batch["buckets"] for core in bucket["cores"]]


def score(cores, within_build=False):
    """With `within_build`, pairs from two builds do not count."""

    def pairs(*fields):
        fields += ("build",) if within_build else ()
        sizes = collections.Counter(tuple(getattr(core, f) for f in fields) for core in cores)
        return sum(math.comb(size, 2) for size in sizes.values())

    right, found, due = pairs("label", "signature"), pairs("signature"), pairs("label")
    return Score(right / (found or 1), right / (due or 1), 2 * right / (found + due or 1))


def mistakes(cores):
    """Lines that tell of each bug that was split, and each bucket that holds several."""
    by_label, by_signature = collections.defaultdict(dict), collections.defaultdict(set)
    for core in cores:
        by_label[core.label].setdefault(core.signature, set()).add(core.build)
        by_signature[core.signature].add(core.label)
    for label, buckets in sorted(by_label.items()):
        if len(buckets) > 1:
            yield f"split {label}"
            yield from (f"    {key}  ({' '.join(sorted(builds))})" for key, builds in buckets.items())
    for signature, labels in sorted(by_signature.items()):
        if len(labels) > 1:
            yield f"merged {' '.join(sorted(labels))}: {signature}"


def main():
    program = os.environ.get("COREWISE", Path(__file__).parents[2] / "build/corewise")
    output = subprocess.run([program, "bucket", "--format", "json", *sys.argv[1:]], check=True,
                            stdout=subprocess.PIPE).stdout
    cores = cores_of(json.loads(output))
    print(*mistakes(cores), sep="\n")
    print(f"{len(cores)} cores of {len({core.label for core in cores})} bugs")
    for name, within_build in (("all pairs", False), ("within a build", True)):
        print(name + ": precision {:.3f}, recall {:.3f}, F1 {:.3f}".format(*score(cores, within_build)))


if __name__ == "__main__":
    main()
