"""Linked programs: what an ELF file puts in flash and RAM, and Intel HEX."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from svmkit.errors import needs_extra

_HEX_LINE = 16


@dataclass(frozen=True)
class Image:
    flash: bytes  # from address 0: code, tables and the first values of variables
    variables: bytes  # those first values, which start-up code copies to the start of RAM
    static_ram: int
    entry: int
    functions: dict[str, range]  # the addresses of each


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    with needs_extra("device", "building for a microcontroller"):
        from elftools.elf.elffile import ELFFile

    with path.open("rb") as stream:
        yield ELFFile(stream)


def read_references(path: Path) -> dict[str, set[str]]:
    """The functions that each function in an object file mentions, among those that the file defines."""
    with _opened(path) as elf:
        symbols = list(elf.get_section_by_name(".symtab").iter_symbols())
        functions = {symbol["st_shndx"]: symbol.name for symbol in symbols if symbol["st_info"]["type"] == "STT_FUNC"}
        references = {}
        for section in elf.iter_sections():
            if section["sh_type"] in ("SHT_REL", "SHT_RELA") and section["sh_info"] in functions:
                places = {symbols[entry["r_info_sym"]]["st_shndx"] for entry in section.iter_relocations()}
                references[functions[section["sh_info"]]] = {functions[place] for place in places & functions.keys()}
        return references


def read_elf(path: Path) -> Image:
    with _opened(path) as elf:
        flash = bytearray()
        for segment in sorted(elf.iter_segments("PT_LOAD"), key=lambda segment: segment["p_paddr"]):
            if segment["p_filesz"]:
                flash += bytes(segment["p_paddr"] - len(flash)) + segment.data()
        data, zeros = (elf.get_section_by_name(name) for name in (".data", ".bss"))
        variables = data.data() if data else b""
        functions = {
            symbol.name: range(symbol["st_value"] & ~1, (symbol["st_value"] & ~1) + symbol["st_size"])
            for symbol in elf.get_section_by_name(".symtab").iter_symbols()
            if symbol["st_info"]["type"] == "STT_FUNC"
        }
        static_ram = len(variables) + (zeros["sh_size"] if zeros else 0)
        return Image(bytes(flash), variables, static_ram, elf["e_entry"], functions)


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
