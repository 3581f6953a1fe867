"""Editing protocol buffers by field number. Fields that are not touched keep their bytes."""

from collections.abc import Iterable

_VARINT, _DELIMITED = 0, 2
_FIXED_SIZES = {1: 8, 5: 4}


def read_varint(data: bytes | memoryview, at: int) -> tuple[int, int]:
    """The number at `at`, and where it ends."""
    number = shift = 0
    while True:
        byte = data[at]
        at += 1
        number |= (byte & 0x7F) << shift
        if byte < 0x80:
            return number, at
        shift += 7


def _varint(number: int) -> bytes:
    encoded = bytearray()
    while number >= 0x80:
        encoded.append(number & 0x7F | 0x80)
        number >>= 7
    encoded.append(number)
    return bytes(encoded)


class Message:
    """A message whose submessages are decoded when first asked for, and edited in place."""

    def __init__(self, data: bytes | memoryview = b"") -> None:
        self._fields: dict[int, list[tuple[int, int | memoryview | Message]]] = {}
        view, at = memoryview(data), 0
        value: int | memoryview
        while at < len(view):
            tag, at = read_varint(view, at)
            kind = tag & 7
            if kind == _VARINT:
                value, at = read_varint(view, at)
            else:
                size, at = read_varint(view, at) if kind == _DELIMITED else (_FIXED_SIZES[kind], at)
                value = view[at : at + size]
                at += size
            self._fields.setdefault(tag >> 3, []).append((kind, value))

    def fields(self) -> set[int]:
        return set(self._fields)

    def messages(self, *path: int) -> list[Message]:
        """All submessages at the end of a path of fields, any of which may repeat."""
        if not path:
            return [self]
        entries = self._fields.get(path[0], [])
        found = []
        for position, (kind, value) in enumerate(entries):
            assert not isinstance(value, int)
            if not isinstance(value, Message):
                value = Message(value)
                entries[position] = kind, value
            found += value.messages(*path[1:])
        return found

    def message(self, *path: int) -> Message:
        (only,) = self.messages(*path)
        return only

    def numbers(self, field: int) -> list[int]:
        found = []
        for _, value in self._fields.get(field, []):
            assert not isinstance(value, Message)
            if isinstance(value, int):
                found.append(value)
                continue
            at = 0
            while at < len(value):
                number, at = read_varint(value, at)
                found.append(number)
        return found

    def number(self, field: int) -> int:
        """A field that is absent is zero."""
        return (self.numbers(field) or [0])[-1]

    def text(self, field: int) -> str:
        _, value = self._fields.get(field, [(_DELIMITED, memoryview(b""))])[-1]
        assert isinstance(value, memoryview)
        return str(value, "utf-8")

    def put(self, field: int, values: Iterable[int | str | Message]) -> Message:
        """Replaces a field's values, of which no number may be negative."""
        self._fields[field] = [
            (_VARINT, value)
            if isinstance(value, int)
            else (_DELIMITED, memoryview(value.encode()) if isinstance(value, str) else value)
            for value in values
        ]
        return self

    def __bytes__(self) -> bytes:
        pieces: list[bytes | memoryview] = []
        for field, entries in self._fields.items():
            for kind, value in entries:
                pieces.append(_varint(field << 3 | kind))
                if isinstance(value, int):
                    pieces.append(_varint(value))
                    continue
                data = bytes(value) if isinstance(value, Message) else value
                pieces += (_varint(len(data)), data) if kind == _DELIMITED else (data,)
        return b"".join(pieces)
