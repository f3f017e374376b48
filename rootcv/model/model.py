"""The k trained classifiers and the rule that picks one for an event."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..core.arrays import Array
from ..core.atomic import PathLike
from ..data.dataset import Dataset
from ..data.folds import Folds
from ..data.provenance import Recipe, Source
from .evaluation import Evaluation, evaluate
from .fold_rule import FoldRule
from .prediction import choose_folds, predict, rows_of
from .recognition import example_rows
from .scorer import Scorer

if TYPE_CHECKING:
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
        The name of the score, and the columns that `predict` takes.
    rule
        Chooses the fold of an event.
    classifiers
        `classifiers[i]` was trained on all folds but fold i.
    recipe
        The formulas, aliases and sentinels that turn a tree entry into a row.
    examples
        A few training rows. A stored classifier must repeat its scores on them, and they give
        away a shifted copy of a training tree.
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
    classifiers: Sequence[Any]
    variables: list[str]
    recipe: Recipe
    rule: FoldRule
    examples: Array
    training_files: list[str]
    read_from: Path | None = None

    @classmethod
    def trained(
        cls, name: str, classifiers: Sequence[Any], folds: Folds, data: Dataset, fold: Array
    ) -> "Model":
        """The model that a cross-validation of `data` made.

        :meta private:
        """
        examples = data.X[example_rows(len(data), _EXAMPLES)]
        rule = FoldRule.of(folds, data, fold)
        files = list(dict.fromkeys(source.path for source in (*data.sources, *data.friends)))
        return cls(name, classifiers, list(data.variables), data.recipe, rule, examples, files)

    @property
    def scorers(self) -> list[Scorer]:
        """Each fold's function from rows to scores."""
        return [Scorer(classifier) for classifier in self.classifiers]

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
            An array with the columns of `variables` in order; a DataFrame or dict of columns, which
            are picked by name; or a `Dataset`.
        event_id
            The ids, if the model was trained with them and `X` does not hold them.
        assume_new
            Vouch that no event was trained on, where the model cannot tell.

        Returns
        -------
        ndarray
            The score of each row.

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
            An array with the columns of `variables` in order; a DataFrame or dict of columns, which
            are picked by name; or a `Dataset`.
        event_id
            The ids, if the model was trained with them and `X` does not hold them.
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
        event_id: str | None = None,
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
            The name of the score. The fold that gave it is written as `<branch>_fold`.
        cut
            Entries that fail it, or the cut of their `Sample`, get the score −999 and fold −1.
            The cuts of the training are not applied.
        keep
            Branches or formulas to write beside the score.
        trees
            Names or globs of several trees to score, each into a tree of its own name.
        event_id
            The formula of the event id, if it is not that of the training.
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

    def to_tmva(
        self, directory: PathLike, *, assume_new: bool = False, overwrite: bool = False
    ) -> Path:
        """Write weights files for `TMVA::Reader`, and a macro that shows how to read them.

        Parameters
        ----------
        directory
            Where to put them.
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

        return write_weights(self, directory, assume_new=assume_new, overwrite=overwrite)

    def __repr__(self) -> str:
        return f"<Model {self.name!r}: {self.folds}, {len(self.variables)} variables>"
