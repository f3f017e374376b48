"""Several threads on one fit.

Every member runs the same kernel on its own share of the events, and they meet to add up
histograms.
"""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from ..core.arrays import Array
from .jit import inlined
from .simd import address

_give_way = types.ExternalFunction(
    "SwitchToThread" if os.name == "nt" else "sched_yield", types.int32()
)
_ARRIVALS, _DISBANDED, _MEMBERS = range(3)


@intrinsic
def _arrive(_: Any, meeting: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        counter = address(context, builder, meeting, args[0], ir.IntType(64)(_ARRIVALS))
        return builder.atomic_rmw("add", counter, ir.IntType(64)(1), "seq_cst")

    return types.int64(meeting), build


@intrinsic
def _peek(_: Any, meeting: Any, index: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load_atomic(address(context, builder, meeting, *args), "acquire", 8)

    return types.int64(meeting, types.intp), build


@inlined
def meet(meeting: Array) -> None:
    """Wait until all members have come this far."""
    members = meeting[_MEMBERS]
    if members > 1:
        complete = (_arrive(meeting) // members + 1) * members
        while _peek(meeting, _ARRIVALS) < complete and not _peek(meeting, _DISBANDED):
            _give_way()


def run_team(work: Callable[[int, Array], object], members: int) -> None:
    """Call `work(rank, meeting)` on `members` threads at once."""
    meeting = np.array([0, 0, members])
    if members == 1:
        work(0, meeting)
        return
    with ThreadPoolExecutor(members - 1) as pool:
        try:
            others = [pool.submit(work, rank, meeting) for rank in range(1, members)]
            work(0, meeting)
            for other in others:
                other.result()
        finally:
            meeting[_DISBANDED] = 1  # after Ctrl-C, nobody waits for a member that never came


def share_out(work: Callable[[int, int], object], length: int, threads: int, unit: int) -> None:
    """Call `work(start, stop)` on up to `threads` parts of a range, cut at multiples of `unit`."""
    units = -(-length // unit)
    members = max(1, min(threads, units))
    ends = [min(length, units * rank // members * unit) for rank in range(members + 1)]
    run_team(lambda rank, _: work(ends[rank], ends[rank + 1]), members)
