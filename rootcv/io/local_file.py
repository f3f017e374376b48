"""Bytes of a local file for uproot, with no handle or thread kept between reads."""

import os
from collections.abc import Iterable
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import numpy as np
from uproot.source.chunk import Chunk, Source

from ..core.errors import RootCVError


class LocalFile(Source):
    """Lets thousands of checked trees wait for their turn, and notices if a file changes."""

    closed = False
    file_path, num_bytes = "", 0  # in place of the base class's read-only properties

    def __init__(self, path: str, **options: Any) -> None:
        super().__init__()
        status = Path(path).stat()
        self.file_path, self.num_bytes, self._modified = path, status.st_size, status.st_mtime_ns

    def __exit__(self, *exception: object) -> None:
        pass

    def chunk(self, start: int, stop: int) -> Any:
        return self.chunks([(start, stop)], SimpleQueue())[0]

    def chunks(self, ranges: Iterable[tuple[int, int]], notifications: Any) -> list[Any]:
        chunks = []
        with Path(self.file_path).open("rb") as stream:
            status = os.fstat(stream.fileno())
            if (status.st_size, status.st_mtime_ns) != (self.num_bytes, self._modified):
                raise RootCVError(f"{self.file_path} changed while it was being read.")
            for start, stop in ranges:
                stream.seek(start)
                data = stream.read(max(min(stop, status.st_size) - start, 0))
                chunks.append(Chunk.wrap(self, np.frombuffer(data, np.uint8), start))
                notifications.put(chunks[-1])
        return chunks
