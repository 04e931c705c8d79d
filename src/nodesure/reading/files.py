"""A path as bytes, unpacked, and bytes as text."""

import bz2
import gzip
import io
import lzma
import os
import re
import tarfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

import charset_normalizer

from nodesure.errors import InputError
from nodesure.reading.limits import check_unpacked
from nodesure.wording import listed

_PACKED_SUFFIXES = (".gz", ".bz2", ".xz", ".zip")
_OPENERS: dict[bytes, Any] = {
    b"\x1f\x8b": gzip.open,
    rb"BZh\d1AY": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_NOT_DATA = re.compile(r"(?i)(^|/)(\.|__macosx|readme|licen[cs]e|meta\.|ent\.)")
_PICKLE = "a pickle, which could run code. Load it in Python and pass the object"
_UNSUPPORTED = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel file. Save it as .xlsx or CSV",
    rb"\x80[\x02-\x05]": _PICKLE,
    b"%PDF": "a PDF. Export its table as CSV",
    b"SQLite format": "an SQLite database. Export its tables as CSV",
    b"RDX|X\n\x00\x00": "R data. Export it with write.csv",
    rb"\x28\xb5\x2f\xfd": "packed with zstd. Unpack it first",
    b"7z\xbc\xaf": "packed with 7-Zip. Unpack it first",
    b"version https://git-lfs": "a Git LFS pointer, not the data. Run `git lfs pull`",
}


@dataclass(frozen=True)
class File:
    name: str  # as the user gave it, for messages
    data: bytes
    suffix: str  # in lower case, without that of any compression
    kind: str  # text, npz, npy, mat, xlsx, parquet, feather, hdf5, or set for a data set
    arrays: dict[str, Any] | None = None  # by name, in place of the bytes of npz, npy and mat

    def utf8(self) -> bytes:
        text = self.data if self.data.isascii() else _recoded(self.data)
        if text is None or text[:4096].count(b"\0") > len(text[:4096]) / 10:
            raise InputError(
                f"{self.name} is neither a known binary format nor text in UTF-8, UTF-16 or "
                "Windows-1252. Save it as CSV in UTF-8."
            )
        return text


def _recoded(data: bytes) -> bytes | None:
    # The first encoding that decodes wins: ids are not prose, so there is no scoring of "mess".
    match = charset_normalizer.from_bytes(
        data,
        steps=1,
        chunk_size=1,
        threshold=float("inf"),
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        preemptive_behaviour=False,
    ).best()
    return None if match is None else match.output()


@contextmanager
def parsing(
    name: str, what: str, remedy: str = "It may be damaged or cut short: export it again."
) -> Iterator[None]:
    """Report a parser's failure as bad input. Parsers raise errors of any type on bad bytes."""
    try:
        yield
    except InputError:
        raise
    except MemoryError as error:
        raise InputError(f"{name} declares more data than memory holds.") from error
    except Exception as error:
        raise InputError(
            f"{name} cannot be read as {what}: {str(error)[:300] or type(error).__name__}. {remedy}"
        ) from error


def is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def open_file(path: str | os.PathLike[str]) -> File:
    name, path = str(path), Path(path).expanduser()
    try:
        data = path.read_bytes()
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise InputError(f"{name}: {cause}. Give the path of a file.") from error
    with parsing(name, "a compressed file"):
        data, inner_name = _only_member(name, _decompressed(name, data))
        kind = _kind_of(data)
    for magic, cause in _UNSUPPORTED.items():
        if re.match(magic, data):
            raise InputError(f"{name} is {cause}.")
    suffixes = PurePosixPath((inner_name or path.name).lower()).suffixes
    suffix = next((each for each in suffixes[::-1] if each not in _PACKED_SUFFIXES), "")
    return File(name, data, suffix, kind)


def _decompressed(name: str, data: bytes) -> bytes:
    opener = next((each for magic, each in _OPENERS.items() if re.match(magic, data)), None)
    if opener is None:
        return data
    packed, unpacked = io.BytesIO(data), io.BytesIO()
    stream = opener(packed)
    while chunk := stream.read(2**24):
        unpacked.write(chunk)
        check_unpacked(name, unpacked.tell(), packed.tell())
    return unpacked.getvalue()


def _only_member(name: str, data: bytes) -> tuple[bytes, str]:
    """The one data file in an archive, as graph collections ship them beside a README."""
    if data[257:263] in (b"ustar\0", b"ustar "):
        with tarfile.open(fileobj=io.BytesIO(data)) as tar:
            member = _pick(name, [each.name for each in tar if each.isfile()])
            check_unpacked(name, tar.getmember(member).size, len(data))
            return (tar.extractfile(member) or io.BytesIO()).read(), member
    if data.startswith(b"PK\x03\x04"):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            files = [each for each in archive.infolist() if not each.is_dir()]
            check_unpacked(name, sum(each.file_size for each in files), len(data))
            if _kind_of(data) == "text":
                member = _pick(name, [each.filename for each in files])
                with archive.open(member) as stream:
                    return stream.read(archive.getinfo(member).file_size), member
    return data, ""


def _pick(name: str, members: list[str]) -> str:
    if any(member.endswith("data.pkl") for member in members):
        raise InputError(f"{name} is {_PICKLE}.")
    members = [member for member in members if not _NOT_DATA.search(member.removeprefix("./"))]
    if len(members) != 1:
        raise InputError(
            f"{name} is an archive of {listed(members) or 'no data file'}. "
            "Unpack it and give the file that you mean."
        )
    return members[0]


def _kind_of(data: bytes) -> str:
    if data.startswith(b"PK\x03\x04"):
        members = zipfile.ZipFile(io.BytesIO(data)).namelist()
        if "xl/workbook.xml" in members:
            return "xlsx"
        return "npz" if all(member.endswith(".npy") for member in members) else "text"
    if data.startswith(b"PAR1\x15"):
        return "parquet"
    if data[124:128] in (b"\x00\x01IM", b"\x01\x00MI", b"\x00\x02IM"):
        return "mat"
    magics = {b"\x93NUMPY": "npy", b"ARROW1\0\0": "feather", b"\x89HDF": "hdf5"}
    return next((kind for magic, kind in magics.items() if data.startswith(magic)), "text")
