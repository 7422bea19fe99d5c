# SPDX-License-Identifier: GPL-2.0-or-later
"""Changes a .tvm file into one that the compiler would never write. See doc/bytecode.md."""

import io
import struct
import zlib

HEADER = struct.Struct("<4sIII")
STRINGS, SITES = 1, 6
SITE_FIELDS = ("kind", "flags", "handler", "entry_handler", "point", "name", "function_name",
               "module", "symbol", "offset", "amount", "spread")
SIGNED_FIELDS = SITE_FIELDS[-3:]


def _read_number(source: io.BytesIO) -> int:
    (byte,) = source.read(1)
    return byte if byte < 0x80 else byte & 0x7f | _read_number(source) << 7


def _number(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7f | 0x80]) + _number(value >> 7)


def sealed(file: bytes) -> bytes:
    """With the header's size and checksum made right."""
    magic, version, _, _ = HEADER.unpack_from(file)
    body = file[HEADER.size:]
    return HEADER.pack(magic, version, len(file), zlib.crc32(body)) + body


def with_first_site(file: bytes, **changes: int | str) -> bytes:
    source = io.BytesIO(file[HEADER.size:])
    counts, records = {}, {}
    while source.tell() < len(file) - HEADER.size:
        section, size = _read_number(source), _read_number(source)
        content = io.BytesIO(source.read(size))
        counts[section], records[section] = _read_number(content), content.read()

    sites = io.BytesIO(records[SITES])
    site = {field: _read_number(sites) for field in SITE_FIELDS}
    for field, value in changes.items():
        if isinstance(value, str):
            records[STRINGS] += _number(len(value)) + value.encode()
            site[field] = counts[STRINGS]
            counts[STRINGS] += 1
        else:
            site[field] = 2 * value if field in SIGNED_FIELDS else value
    records[SITES] = b"".join(map(_number, site.values())) + sites.read()

    contents = {section: _number(counts[section]) + records[section] for section in records}
    body = b"".join(_number(section) + _number(len(content)) + content
                    for section, content in contents.items())
    return sealed(file[:HEADER.size] + body)
