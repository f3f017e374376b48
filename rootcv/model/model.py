"""The k trained classifiers and the rule that picks one for an event."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..core.arrays import Array
from ..core.atomic import PathLike
from ..core.names import safe_names
from ..data.dataset import Dataset
from ..data.folds import Folds
from ..data.provenance import Recipe, Source
from ..data.task import BINARY, Task
from .evaluation import Evaluation, evaluate
from .fold_rule import FoldRule
from .inputs import model_matrix, rows_of
from .prediction import choose_folds, predict
from .scorer import Scorer

if TYPE_CHECKING:
    import hist

    from ..applying.apply import Applied
    from ..loading.sample import Samples

_EXAMPLES = 200


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """The classifiers of a cross-validation, which score no event that they trained on.

    Where that cannot be ensured a call is refused, unless `assume_new=True` vouches that none of
    its events was trained on. Events that are recognised all the same still go to their own fold.

    Attributes
    ----------
    name, variables
        The name of the score, and the variables that were trained on.
    rule
        Chooses the fold of an event.
    scorers
        `scorers[i]` turns rows into scores, and was trained on all folds but fold i.
    task
        What the scores are: one for signal, a probability for each class, or a predicted value.
    recipe
        The formulas, aliases and sentinels that turn a tree entry into a row.
    examples
        A few training rows. A stored classifier must repeat its scores on them.
    training_files
        The files that the training events were read from, friends included.
    read_from
        The file that `rootcv.read` found the model in.

    Examples
    --------
    >>> import rootcv
    >>> cv = rootcv.cross_validate(rootcv.BDT(20), rootcv.toy.toy_dataset(300), 3)
    >>> cv.model
    <Model 'BDT': 3 stratified folds (seed 0), 4 variables>
    """

    name: str
    scorers: Sequence[Scorer]
    variables: list[str]
    recipe: Recipe
    rule: FoldRule
    examples: Array
    training_files: list[str]
    read_from: Path | None = None
    task: Task = BINARY

    @classmethod
    def trained(
        cls,
        name: str,
        scorers: Sequence[Scorer],
        folds: Folds,
        data: Dataset,
        fold: Array,
        spectators: list[str],
    ) -> "Model":
        """The model that a cross-validation of `data` made. Its maps need the `spectators`.

        :meta private:
        """
        rows = np.linspace(0, len(data) - 1, min(len(data), _EXAMPLES), dtype=int)
        examples = model_matrix(data, spectators, True, rows)
        needed = {name: data.recipe.spectators.get(name, name) for name in spectators}
        recipe, rule = replace(data.recipe, spectators=needed), FoldRule.of(folds, data, fold)
        files = list(dict.fromkeys(source.path for source in (*data.sources, *data.friends)))
        variables = list(data.variables)
        return cls(name, scorers, variables, recipe, rule, examples, files, task=data.task)

    @property
    def classifiers(self) -> list[Any]:
        """Each fold's trained estimator; with categories, a dict of them by category."""
        found = [[part.estimator for part in scorer.parts] for scorer in self.scorers]
        names = self.categories
        return [dict(zip(names, own, strict=True)) if names else own[0] for own in found]

    @property
    def categories(self) -> list[str]:
        """The names of the categories, if there are any."""
        return list(self.recipe.categories)

    @property
    def columns(self) -> list[str]:
        """What a row holds: the variables, any `flat_in` spectators, and any category's index."""
        names = [*self.variables, *self.recipe.spectators]
        return names + safe_names(["category"] if self.categories else [], names)

    @property
    def score_shape(self) -> tuple[int, ...]:
        """The shape of one event's score: that of a number, or of one for each class."""
        return (len(self.task.classes),) if self.task.kind == "multiclass" else ()

    @property
    def folds(self) -> Folds:
        """How the events were split."""
        return self.rule.folds

    @property
    def sources(self) -> tuple[Source, ...]:
        """The trees that the training events came from."""
        return self.rule.sources

    @property
    def inputs(self) -> list[PathLike]:
        """The files that scores and exports must never replace."""
        return [*self.training_files, *filter(None, [self.read_from])]

    def predict(self, X: Any, event_id: Any = None, *, assume_new: bool = False) -> Array:
        """Score each row with one classifier that did not train on it.

        Parameters
        ----------
        X
            An array with the model's `columns` in order; a `Dataset`; or a DataFrame, dict or
            awkward array, whose columns are picked by name or computed from their formulas.
        event_id
            The ids, if the model was trained with them and `X` does not hold them. If they were a
            list, a list of arrays.
        assume_new
            Vouch that no event was trained on, where the model cannot tell.

        Returns
        -------
        ndarray
            The score of each row, or rows × classes of probabilities. A row that is in no category
            gets −999.

        Examples
        --------
        >>> import rootcv
        >>> cv = rootcv.cross_validate(rootcv.BDT(20), rootcv.toy.toy_dataset(300), 3)
        >>> bool((cv.model.predict(cv.data.X) == cv.scores).all())
        True
        """
        return predict(self, rows_of(self, X, event_id, assume_new))[0]

    def fold_of(self, X: Any, event_id: Any = None, *, assume_new: bool = False) -> Array:
        """The fold whose classifier `predict` uses for each row.

        Parameters
        ----------
        X
            An array with the model's `columns` in order; a `Dataset`; or a DataFrame, dict or
            awkward array, whose columns are picked by name or computed from their formulas.
        event_id
            The ids, if the model was trained with them and `X` does not hold them. If they were a
            list, a list of arrays.
        assume_new
            Vouch that no event was trained on, where the model cannot tell.

        Returns
        -------
        ndarray
            Fold numbers, from 0.

        Examples
        --------
        >>> import rootcv
        >>> cv = rootcv.cross_validate(rootcv.BDT(20), rootcv.toy.toy_dataset(300), 3)
        >>> bool((cv.model.fold_of(cv.data.X) == cv.fold).all())
        True
        """
        return choose_folds(self, rows_of(self, X, event_id, assume_new)).fold

    def evaluate(self, dataset: Dataset, *, assume_new: bool = False) -> Evaluation:
        """The metrics on an independent sample, which is scored as `predict` scores it.

        Parameters
        ----------
        dataset
            Labelled events with the variables of the training.
        assume_new
            Vouch that no event was trained on, where the model cannot tell.

        Returns
        -------
        Evaluation
            The `metrics` with their errors, and the `scores` and `fold` of each event.

        Examples
        --------
        >>> import rootcv
        >>> cv = rootcv.cross_validate(rootcv.BDT(20), rootcv.toy.toy_dataset(300), 3)
        >>> found = cv.model.evaluate(rootcv.toy.toy_dataset(300, seed=1), assume_new=True)
        >>> found["roc_integral"].mean > 0.6
        True
        """
        return evaluate(self, dataset, assume_new)

    def apply(
        self,
        source: "Samples",
        output: PathLike,
        *,
        branch: str = "score",
        cut: str | None = None,
        keep: str | Iterable[str] = (),
        trees: str | Iterable[str] | None = None,
        event_id: str | Sequence[str] | None = None,
        assume_new: bool = False,
        overwrite: bool = False,
    ) -> "Applied":
        """Score ROOT files into a friend tree with one row per input entry, in input order.

        Parameters
        ----------
        source
            Anything that `load` takes as a sample.
        output
            One file, aligned with the chain of all inputs, or a directory for one file each.
        branch
            The name of the score. The fold that gave it is written as `<branch>_fold`, and the
            probabilities of several classes as `<branch>_<class>`.
        cut
            Entries that fail it, or the cut of their `Sample`, get the score −999 and fold −1.
            The cuts of the training are not applied.
        keep
            Branches, wildcards or formulas to write beside the score.
        trees
            Names or globs of several trees to score, each into a tree of its own name.
        event_id
            The formula of the event id, or a list of them, if not as in the training.
        assume_new
            Vouch that no event was trained on, where the model cannot tell.
        overwrite
            Replace an output that is not from an earlier run on the same input.

        Returns
        -------
        Applied
            The `files` written and, in `trees`, the counts for each input tree.

        Examples
        --------
        >>> import rootcv
        >>> cv = rootcv.cross_validate(rootcv.BDT(20), rootcv.toy.toy_dataset(300), 3)
        >>> path = rootcv.toy.write_toy("toy.root", 300)
        >>> cv.model.apply("toy.root:sig_tree", "scores.root").trees[0].scored
        300
        """
        from ..applying.apply import apply

        return apply(
            self,
            source,
            output,
            branch=branch,
            cut=cut,
            keep=keep,
            trees=trees,
            event_id=event_id,
            assume_new=assume_new,
            overwrite=overwrite,
        )

    def histograms(
        self,
        samples: "Mapping[str, Samples]",
        bins: Any,
        *,
        cut: str | None = None,
        weight: str | None = None,
        event_id: str | Sequence[str] | None = None,
        assume_new: bool = False,
    ) -> "dict[str, hist.Hist[Any]]":
        """Stream samples, collision data included, into histograms of the score.

        Parameters
        ----------
        samples
            Names, each with anything that `load` takes as a sample. A `Sample` brings its own cut,
            weight and scale. The cuts and weights of the training are not applied.
        bins
            The edges, or the result of `binning`. The last bin includes its upper edge.
        cut, weight
            Formulas for all samples, on top of their own. Entries in no category are left out too.
        event_id
            The formula of the event id, or a list of them, if not as in the training.
        assume_new
            Vouch that no event was trained on, where the model cannot tell.

        Returns
        -------
        dict
            A `hist.Hist` by name, with sums of squared weights, underflow and overflow.

        Examples
        --------
        >>> import rootcv
        >>> cv = rootcv.cross_validate(rootcv.BDT(20), rootcv.toy.toy_dataset(300), 3)
        >>> path = rootcv.toy.write_toy("toy.root", 300)
        >>> found = cv.model.histograms({"higgs": "toy.root:sig_tree"}, [-1, 0, 1])
        >>> float(found["higgs"].values().sum())
        300.0
        """
        from ..applying.histograms import histograms

        return histograms(self, samples, bins, cut, weight, event_id, assume_new)

    def write(self, path: PathLike, overwrite: bool = False) -> Path:
        """Save the model alone to a ROOT file, which `rootcv.read` opens again.

        Parameters
        ----------
        path
            The file to write.
        overwrite
            Replace a file that is not an earlier one of this kind.

        Returns
        -------
        Path
            The file.

        Examples
        --------
        >>> import rootcv
        >>> cv = rootcv.cross_validate(rootcv.BDT(20), rootcv.toy.toy_dataset(300), 3)
        >>> rootcv.read(cv.model.write("model.root")).name
        'BDT'
        """
        from ..resultfile.write import write_model_file

        return write_model_file(self, path, overwrite)

    def to_cpp(self, path: PathLike, *, assume_new: bool = False, overwrite: bool = False) -> Path:
        """Write one C++ header with all folds and the fold rule. Its top says how to call it.

        Parameters
        ----------
        path
            The header. `name.h` defines `rootcv_name::score`.
        assume_new
            Allow stratified folds, vouching that the export will score no training event.
        overwrite
            Replace a file that is not an earlier one of this kind.

        Returns
        -------
        Path
            The header.

        Examples
        --------
        >>> import rootcv
        >>> cv = rootcv.cross_validate(rootcv.BDT(20), rootcv.toy.toy_dataset(300), 3)
        >>> cv.model.to_cpp("bdt.h", assume_new=True).name
        'bdt.h'
        """
        from ..export.header import write_header

        return write_header(self, path, assume_new=assume_new, overwrite=overwrite)

    def to_onnx(self, path: PathLike, *, assume_new: bool = False, overwrite: bool = False) -> Path:
        """Write all folds and the fold rule as one ONNX graph. It needs the `onnx` extra.

        Parameters
        ----------
        path
            The file to write.
        assume_new
            Allow stratified folds, vouching that the export will score no training event.
        overwrite
            Replace a file that is not an earlier one of this kind.

        Returns
        -------
        Path
            The file. Its inputs are `X` (float32 rows of `columns`) and `event_id` (int64), and its
            output is `score`.

        Examples
        --------
        >>> import rootcv
        >>> cv = rootcv.cross_validate(rootcv.BDT(20), rootcv.toy.toy_dataset(300), 3)
        >>> cv.model.to_onnx("bdt.onnx", assume_new=True).name
        'bdt.onnx'
        """
        from ..export.onnx import write_onnx

        return write_onnx(self, path, assume_new=assume_new, overwrite=overwrite)

    def to_tmva(
        self,
        directory: PathLike,
        *,
        raw: bool = False,
        assume_new: bool = False,
        overwrite: bool = False,
    ) -> Path:
        """Write weights files for `TMVA::Reader`, and a macro that shows how to read them.

        Parameters
        ----------
        directory
            Where to put them.
        raw
            Leave out the map of a tuned or flat score, for which TMVA's format has no place. The
            Reader's scores are then not the model's, and their scale differs from fold to fold.
        assume_new
            Allow stratified folds, vouching that the export will score no training event.
        overwrite
            Replace a file that is not an earlier one of this kind.

        Returns
        -------
        Path
            The directory.

        Examples
        --------
        >>> import rootcv
        >>> cv = rootcv.cross_validate(rootcv.BDT(20), rootcv.toy.toy_dataset(300), 3)
        >>> cv.model.to_tmva("weights", assume_new=True).name
        'weights'
        """
        from ..export.tmva import write_weights

        return write_weights(self, directory, raw=raw, assume_new=assume_new, overwrite=overwrite)

    def __repr__(self) -> str:
        return f"<Model {self.name!r}: {self.folds}, {len(self.variables)} variables>"
