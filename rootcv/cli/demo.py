"""The study that `rootcv demo` runs."""

from pathlib import Path

import rootcv

from .. import toy
from ..core.errors import whole_number
from ..io.output import check_root_output
from ..report.output import check_report_output


def run_demo(source: Path | None, output: Path, trials: int, overwrite: bool) -> None:
    whole_number("trials", trials, 1)
    toy_file = output.parent / "rootcv_toy.root"
    inputs = [source or toy_file]
    check_root_output(output, "tuning", overwrite=overwrite, inputs=inputs)
    page = output.with_suffix(".html")
    if output in (toy_file, page):
        raise rootcv.RootCVError(f"The demo needs the name {output} for another file.")
    check_report_output(page, overwrite, inputs)
    if source is None:
        source = toy.write_toy(toy_file, overwrite=overwrite)
        print(f"Wrote {toy_file}: toy data, not physics.\n")
    signal, background = rootcv.Sample(source, "sig_tree"), rootcv.Sample(source, "bkg_tree")
    data = rootcv.load(signal, background, toy.VARIABLES)
    print(data, end="\n\n")
    print(rootcv.cross_validate(rootcv.BDT(), data), end="\n\n")
    tuned = rootcv.tune(rootcv.BDT(), data, trials=trials)
    print(tuned, end="\n\n")
    print(f"Wrote {tuned.write(output, overwrite)}")
    print(f"Wrote {tuned.report(page, overwrite)}")
