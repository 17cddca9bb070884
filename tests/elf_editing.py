"""Takes parts out of a binary of any CPU, leaving its code and its build ID as they are."""

import struct

PT_GNU_EH_FRAME, PT_ARM_EXIDX = 0x6474E550, 0x70000001
TABLES = (b".eh_frame", b".eh_frame_hdr", b".debug_frame", b".ARM.exidx")


def without(binary, tables=False, symbols=False):
    """The bytes of `binary`, in which no header leads to the unwind tables or the symbols."""
    data = bytearray(binary.read_bytes())
    wide, order = data[4] == 2, "<" if data[5] == 1 else ">"
    word = "Q" if wide else "I"
    segments, sections, _, _, segment_size, segment_count, section_size, section_count, names = \
        struct.unpack_from(f"{order}2{word}I6H", data, 32 if wide else 28)

    for at in range(segments, segments + segment_count * segment_size, segment_size):
        if tables and struct.unpack_from(order + "I", data, at)[0] in (PT_GNU_EH_FRAME, PT_ARM_EXIDX):
            data[at:at + 4] = bytes(4)

    strings = struct.unpack_from(f"{order}2I3{word}", data, sections + names * section_size)[4]
    for at in range(sections, sections + section_count * section_size, section_size):
        start = strings + struct.unpack_from(order + "I", data, at)[0]
        name = bytes(data[start:data.index(0, start)])
        is_table = name in TABLES
        if tables and is_table or symbols and not is_table and name.startswith((b".symtab", b".debug")):
            data[at:at + 8] = bytes(8)
    return bytes(data)
