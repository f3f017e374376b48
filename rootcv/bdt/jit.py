"""How kernels are compiled and cached."""

import hashlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core import event
from numba.core.registry import cpu_target

# numba checks only a kernel's own file for changes, though its cache holds the callees too.
_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_REVISION = hashlib.sha256(_SOURCES).hexdigest()[:10]

# No fast-math, so every processor gives the same bits. Kernels allocate nothing, so they can do
# without numba's reference counts, which are atomic and would be shared between threads. The
# switch, `_nrt`, has no public name.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first use, cached beside the package or else in the user's cache directory."""
    function.__qualname__ += f"_{_REVISION}"
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # neither place is writable, as on many batch nodes
        return numba.njit(**_OPTIONS)(function)


def inlined(function: Callable[..., Any]) -> Any:
    """A piece of a kernel that Python never calls."""
    return numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)


class _Announcer(event.Listener):
    """Explains the pause before the first fit."""

    announced = False

    def on_start(self, started: Any) -> None:
        if not self.announced and started.data["dispatcher"].__module__.startswith(__package__):
            self.announced = True
            print("rootcv: compiling the BDT for this machine (first use only)", file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
# Left to the first call, this changes tables that another fold's thread may be reading. The
# only public way to fill them is to compile something, which every import would pay for.
cpu_target.target_context.refresh()
