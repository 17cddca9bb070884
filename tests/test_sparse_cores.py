"""Cores that lack what today's kernels write, as those of old kernels and small boards do."""

import struct

import pytest

from frozen import WRITERS, frozen_core, frozen_folder
from harness import names, report, rules_of

PT_LOAD, PT_NOTE, PF_X = 1, 4, 1
NT_PRSTATUS, NT_PRPSINFO, NT_AUXV = 1, 3, 6
FRAMES = ["credit", "settle", "dispatch", "main"]


class Core:
    """Edits a core's program headers and notes in place."""

    def __init__(self, path):
        self.data = bytearray(path.read_bytes())
        wide, self.order = self.data[4] == 2, "<>"[self.data[5] - 1]
        (table,) = struct.unpack_from(self.order + "IQ"[wide], self.data, 32 if wide else 28)
        (count,) = struct.unpack_from(self.order + "H", self.data, 56 if wide else 44)
        self.entry = struct.Struct(self.order + ("II6Q" if wide else "8I"))
        self.fields = (
            "type flags offset start _ dumped size align"
            if wide
            else "type offset start _ dumped size flags align"
        )
        self.places = [table + index * self.entry.size for index in range(count)]

    def segments(self, kind):
        """Yields each as a dict, and writes back what the caller changed."""
        for place in self.places:
            segment = dict(
                zip(self.fields.split(), self.entry.unpack_from(self.data, place), strict=True)
            )
            if segment["type"] == kind:
                yield segment
                self.entry.pack_into(self.data, place, *segment.values())

    def keep_notes(self, *kinds):
        for segment in self.segments(PT_NOTE):
            at, kept = segment["offset"], b""
            while at < segment["offset"] + segment["dumped"]:
                owner, size, kind = struct.unpack_from(self.order + "III", self.data, at)
                end = at + 12 + (owner + 3 & ~3) + (size + 3 & ~3)
                if kind == NT_PRPSINFO:
                    self.data[at + 21] = ord("R")  # the state's letter, which only kernels set
                kept += self.data[at:end] * (kind in kinds)
                at = end
            self.data[segment["offset"] : segment["offset"] + len(kept)] = kept
            segment["dumped"] = len(kept)


def old_kernel(core):
    core.keep_notes(NT_PRSTATUS, NT_PRPSINFO, NT_AUXV)


def no_build_id(core):
    old_kernel(core)
    for segment in core.segments(PT_LOAD):
        if core.data.startswith(b"\x7fELF", segment["offset"]):
            segment["dumped"] = 0


def no_text_mapping(core):
    no_build_id(core)
    for segment in core.segments(PT_LOAD):
        if segment["flags"] & PF_X:
            segment["type"] = 0


def registers_and_stack_alone(core):
    no_text_mapping(core)
    core.keep_notes(NT_PRSTATUS)


def odd_length(core):
    core.data += b"odd"


def no_memory(core):
    for segment in core.segments(PT_LOAD):
        segment["dumped"] = 0


def edited(cpu, mode, edit):
    core = Core(frozen_core(cpu, mode))
    edit(core)
    return bytes(core.data)


@pytest.mark.parametrize(
    "edit", [old_kernel, no_build_id, no_text_mapping, registers_and_stack_alone, odd_length]
)
@pytest.mark.parametrize("cpu", WRITERS)
def test_it_unwinds_with_the_program(cpu, edit):
    analysis = report(
        "-", "--exe", frozen_folder(cpu) / "crashes", input=edited(cpu, "null-write", edit)
    )
    assert names(analysis)[:4] == FRAMES
    assert rules_of(analysis)[0] == "memory.null-dereference"


@pytest.mark.parametrize("cpu", WRITERS)
def test_search_finds_a_program_by_its_name_alone(cpu, tmp_path):
    core = edited(cpu, "null-write", no_text_mapping)
    assert (
        names(report("-", "--search", frozen_folder(cpu), input=core, cwd=tmp_path))[:4] == FRAMES
    )


@pytest.mark.parametrize("cpu", WRITERS)
def test_with_no_stack_the_frames_in_registers_remain(cpu):
    analysis = report(
        "-", "--exe", frozen_folder(cpu) / "crashes", input=edited(cpu, "null-write", no_memory)
    )
    assert names(analysis) == FRAMES[: 1 if cpu in ("x86_64", "i386") else 2]


@pytest.mark.parametrize("cpu", WRITERS)
def test_with_nothing_every_thread_has_its_pc(cpu, tmp_path):
    whole = report(frozen_core(cpu, "deadlock"))
    bare = report("-", input=edited(cpu, "deadlock", registers_and_stack_alone), cwd=tmp_path)
    assert len(bare["threads"]) == 3
    for ours, expected in zip(bare["threads"], whole["threads"], strict=True):
        assert (ours["tid"], ours["frames"][0]["pc"]) == (
            expected["tid"],
            expected["frames"][0]["pc"],
        )
