"""The `.svmk` file, as docs/model-file.md specifies it: its header, its checksum and its two halves."""

import json
import struct
import zlib

import numpy as np

from svmkit.errors import SvmkitError
from svmkit.files import MODEL_MAGIC
from svmkit.model.consistency import check_model
from svmkit.model.description import DESCRIPTION
from svmkit.model.parts import Parts
from svmkit.model.values import Unknown, restore, store

VERSION = 1
MAX_DESCRIPTION_BYTES = 2**25

_HEADER = struct.Struct("<8sIIQI")  # magic, version, description bytes, file bytes, CRC-32 of all the rest


def to_bytes(model: Parts) -> bytes:
    if model.kernel.name == "custom":
        raise SvmkitError("a model with its own kernel cannot be saved or exported: use rbf, linear, poly or sigmoid")
    arrays = bytearray()
    text = json.dumps(store(model, DESCRIPTION, arrays), separators=(",", ":"), allow_nan=False)
    description = zlib.compress(text.encode(), 9)
    size = _HEADER.size + len(description) + len(arrays)
    start = _HEADER.pack(MODEL_MAGIC, VERSION, len(description), size, 0)[:-4]
    checksum = zlib.crc32(arrays, zlib.crc32(start + description))
    return start + checksum.to_bytes(4, "little") + description + arrays


def read_parts(content: bytes, name: str = "the model") -> Parts:
    if not content or not MODEL_MAGIC.startswith(content[: len(MODEL_MAGIC)]):
        raise SvmkitError(f"{name} is not an svmkit model: give the .svmk file that `svmkit train` wrote")
    if len(content) < _HEADER.size:
        raise SvmkitError(f"{name} is cut short: copy it again")
    _, version, description_bytes, size, checksum = _HEADER.unpack_from(content)
    if version > VERSION:
        raise SvmkitError(f"{name} has format {version}, newer than this svmkit's {VERSION}: upgrade svmkit")
    if len(content) < size:
        raise SvmkitError(f"{name} is cut short, with {len(content)} of {size} bytes: copy it again")
    body = memoryview(content)[_HEADER.size :]
    if zlib.crc32(body, zlib.crc32(content[: _HEADER.size - 4])) != checksum:
        raise SvmkitError(f"{name} is damaged (its checksum is wrong): copy it again, or retrain")
    try:
        text = zlib.decompressobj().decompress(body[:description_bytes], MAX_DESCRIPTION_BYTES)
        with np.errstate(invalid="raise", over="raise"):  # for values that their declared type cannot hold
            model: Parts = restore(json.loads(text), DESCRIPTION, body[description_bytes:])
        check_model(model)
    except Unknown as error:
        raise SvmkitError(f"{name} has {error}, which is newer than this svmkit: upgrade svmkit") from None
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError, zlib.error) as error:
        raise SvmkitError(f"{name} is not a valid model ({error}): retrain it") from None
    return model
