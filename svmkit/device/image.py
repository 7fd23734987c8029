"""Linked programs: what an ELF file puts in flash and RAM, and Intel HEX."""

from dataclasses import dataclass
from pathlib import Path

from svmkit.errors import needs_extra

_HEX_LINE = 16


@dataclass(frozen=True)
class Image:
    flash: bytes  # from address 0: code, tables and the first values of variables
    variables: bytes  # those first values, which start-up code copies to the start of RAM
    static_ram: int
    entry: int


def read_elf(path: Path) -> Image:
    with needs_extra("device", "building for a microcontroller"):
        from elftools.elf.elffile import ELFFile

    with path.open("rb") as stream:
        elf = ELFFile(stream)
        flash = bytearray()
        for segment in sorted(elf.iter_segments("PT_LOAD"), key=lambda segment: segment["p_paddr"]):
            if segment["p_filesz"]:
                flash += bytes(segment["p_paddr"] - len(flash)) + segment.data()
        data, zeros = (elf.get_section_by_name(name) for name in (".data", ".bss"))
        variables = data.data() if data else b""
        return Image(bytes(flash), variables, len(variables) + (zeros["sh_size"] if zeros else 0), elf["e_entry"])


def intel_hex(content: bytes, start: int = 0) -> str:
    """`start` is a multiple of 64 kB."""
    lines = []
    for offset in range(0, len(content), _HEX_LINE):
        page, address = divmod(start + offset, 0x10000)
        if address == 0:
            lines.append(_record(4, 0, page.to_bytes(2, "big")))
        lines.append(_record(0, address, content[offset : offset + _HEX_LINE]))
    return "".join([*lines, _record(1, 0, b"")])


def _record(kind: int, address: int, content: bytes) -> str:
    body = bytes([len(content), address >> 8, address & 255, kind]) + content
    return f":{body.hex().upper()}{-sum(body) & 255:02X}\n"
