"""How kernels are compiled and cached."""

import hashlib
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.registry import cpu_target

# No fast-math, so every processor gives the same bits. Kernels allocate nothing, so they can do
# without numba's reference counts, which are atomic and would be shared between threads. The
# switch, `_nrt`, has no public name.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


@cache
def _revision(directory: Path) -> str:
    """numba checks only a kernel's own file for changes, though its cache holds the callees too."""
    paths = sorted({*directory.glob("*.py"), *Path(__file__).parent.glob("*.py")})
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:10]


class _ForgivingCache(FunctionCache):
    """A damaged file or a full disk costs a compilation, not the fit."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(Exception):
            return super().load_overload(signature, context)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):
            try:
                super().save_overload(signature, compiled)
            except OSError:
                raise
            except Exception:  # the index cannot be read
                self.flush()
                super().save_overload(signature, compiled)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first use, cached beside the package or else in the user's cache directory."""
    function.__qualname__ += f"_{_revision(Path(function.__code__.co_filename).parent)}"
    # Called from an inlined piece, it would be inlined too, and its loops left short of registers.
    compiled = numba.njit(forceinline=False, **_OPTIONS)(function)
    with suppress(RuntimeError):  # neither place is writable, as on many batch nodes
        # What `cache=True` sets. numba has no public way to choose the class.
        compiled._cache = _ForgivingCache(function)
    return compiled


def inlined(function: Callable[..., Any]) -> Any:
    """A piece of a kernel that Python never calls."""
    return numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)


class _Announcer(event.Listener):
    """Explains the pause before the first fit."""

    announced = False

    def on_start(self, started: Any) -> None:
        if not self.announced and started.data["dispatcher"].__module__.startswith("rootcv."):
            self.announced = True
            print("rootcv: compiling for this machine (first use only)", file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
# Left to the first call, this changes tables that another fold's thread may be reading. The
# only public way to fill them is to compile something, which every import would pay for.
cpu_target.target_context.refresh()
