"""Results as text: a few lines while the run goes on, a Markdown table at its end."""

import platform
import re
import tempfile
from collections.abc import Iterable, Sequence
from importlib.metadata import packages_distributions, version
from pathlib import Path

import joblib

from benchmarks.processes import run_root
from benchmarks.registry import CORES, Unavailable
from benchmarks.rows import Gap, Measurement, Row

COLUMNS = ("Work", "rootcv", "Peers", "Ratio", "Target", "Result")
LIBRARIES = ("rootcv", "numpy", "numba", "sklearn", "uproot", "xgboost", "lightgbm", "optuna")


def as_lines(row: Row | Gap) -> str:
    work, *cells = _cells(row)
    labelled = zip(COLUMNS[1:], cells, strict=True)
    return "\n".join([work, *(f"  {column:8}{cell}" for column, cell in labelled if cell)])


def as_markdown(rows: Sequence[Row | Gap]) -> str:
    table = [COLUMNS, ["---"] * len(COLUMNS), *map(_cells, rows)]
    setting = ["", f"Hardware: {_hardware()}.", "", f"Software: {_software()}."]
    return "\n".join([*map(_table_line, table), *setting])


def _table_line(cells: Iterable[str]) -> str:
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def _cells(row: Row | Gap) -> list[str]:
    if isinstance(row, Gap):
        return [row.work, "", "", "", "", row.reason]
    return [
        row.work,
        _figures(row.ours),
        "; ".join(f"{peer.name} {_figures(peer)}" for peer in row.peers),
        f"{row.ratio:.2f}×" if row.peers else "",
        "; ".join(target.text for target in row.targets),
        _verdict(row),
    ]


def _verdict(row: Row) -> str:
    if row.missed:
        return "MISSED: " + "; ".join(target.text for target in row.missed)
    return "met" if row.targets else ""


def _figures(side: Measurement) -> str:
    cost = f"{side.cost:.0f}" if side.cost >= 100 else f"{side.cost:.3g}"
    roc = "" if side.roc is None else f", ROC {side.roc:.4f}"
    note = f" ({side.note})" if side.note else ""
    return f"{cost} {side.unit}{roc}{note}"


def _hardware() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    models = re.findall(r"model name\s*: (.+)", cpuinfo.read_text()) if cpuinfo.exists() else []
    processor = models[0] if models else platform.processor()
    physical = joblib.cpu_count(only_physical_cores=True)
    system = f"{platform.system()} {platform.machine()}"
    return f"{processor}, {CORES} cores used ({physical} physical), {system}"


def _software() -> str:
    providers = packages_distributions() | {"rootcv": ["rootcv"]}  # editable installs are unlisted
    installed = [name for library in LIBRARIES for name in providers.get(library, ())]
    versions = [f"{name} {version(name)}" for name in installed]
    return ", ".join([f"Python {platform.python_version()}", *versions, _root_version()])


def _root_version() -> str:
    with tempfile.TemporaryDirectory() as directory:
        try:
            return "ROOT " + run_root("result = ROOT.gROOT.GetVersion()", Path(directory))
        except (Unavailable, RuntimeError):
            return "no working ROOT"
