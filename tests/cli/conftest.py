import sys
import warnings

import pytest

from rootcv.cli import main
from rootcv.toy import write_toy


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Call the command line beside a toy file, and give (exit status, output, errors)."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(warnings, "formatwarning", warnings.formatwarning)
    write_toy("toy.root", 300)

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["rootcv", *arguments])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code or 0, *capsys.readouterr()

    return call
