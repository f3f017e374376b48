import subprocess
import sys

import rootcv


def test_every_public_name_loads():
    assert [name for name in rootcv.__all__ if not hasattr(rootcv, name)] == []


def test_importing_loads_no_heavy_library():
    script = "import sys, rootcv, rootcv.cli; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert "rootcv.cli" in loaded.split()
    assert not {"numba", "sklearn", "uproot", "matplotlib", "scipy"} & set(loaded.split())
