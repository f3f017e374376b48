"""Bytes of a local file for uproot, with no handle or thread kept between reads."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from uproot.source.chunk import Chunk, Source

from ..core.errors import RootCVError


class LocalFile(Source):
    """Lets thousands of checked trees wait for their turn, and notices if a file changes."""

    closed = False

    def __init__(self, path: str, **options: Any) -> None:
        super().__init__()
        self._file_path = path
        status = Path(path).stat()
        self._num_bytes, self._modified = status.st_size, status.st_mtime_ns

    def __enter__(self) -> "LocalFile":
        return self

    def __exit__(self, *exception: object) -> None:
        pass

    def chunk(self, start: int, stop: int) -> Any:
        return self._read([(start, stop)])[0]

    def chunks(self, ranges: Iterable[tuple[int, int]], notifications: Any) -> list[Any]:
        chunks = self._read(ranges)
        for chunk in chunks:
            notifications.put(chunk)
        return chunks

    def _read(self, ranges: Iterable[tuple[int, int]]) -> list[Any]:
        chunks = []
        with Path(self._file_path).open("rb") as stream:
            status = os.fstat(stream.fileno())
            if (status.st_size, status.st_mtime_ns) != (self._num_bytes, self._modified):
                raise RootCVError(f"{self._file_path} changed while it was being read.")
            for start, stop in ranges:
                stream.seek(start)
                data = stream.read(max(min(stop, status.st_size) - start, 0))
                chunks.append(Chunk.wrap(self, np.frombuffer(data, np.uint8), start))
        return chunks
