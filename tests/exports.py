"""Toy models to export, events that probe them, and the means to run exported snippets."""

import re
from dataclasses import replace
from functools import cache

import numpy as np

import rootcv
from rootcv.data.provenance import Recipe

LARGEST = np.finfo(np.float32).max
FORMULAS = ("a", 'log(b) * (b<9 && s=="x")', "fold")


@cache
def toy_model(kind):
    """Three variables: `a` has NaN, the second is a formula, and `fold` has two sentinels."""
    rng = np.random.default_rng(0)
    y = np.arange(1500) % 2
    X = (rng.normal(size=(len(y), 3)) + 0.6 * y[:, None]).astype(np.float32)
    X[rng.random(X.shape) < np.outer(0.05 + 0.2 * y, [1, 0, 1])] = np.nan
    ids = None if kind == "stratified" else rng.permutation(len(y)) + 2**40
    data = rootcv.Dataset.from_arrays(X, y, event_id=ids, variables=["a", "log_b", "fold"])
    recipe = Recipe(FORMULAS, None if ids is None else "evt", {}, {"fold": (-999.0, 0.0)})
    bdt = {
        "grad": rootcv.BDT(37, max_depth=9, learning_rate=0.1),
        "ada": rootcv.BDT(32, max_depth=3, boost="ada", learning_rate=0.5),
        "stratified": rootcv.BDT(5, max_depth=2, learning_rate=0.3),
    }[kind]
    return rootcv.cross_validate(bdt, replace(data, recipe=recipe), folds=3, name=kind).model


def on_the_cuts(forests, rng):
    """Events with one variable on a cut of these forests, or one float32 step to either side."""
    variable = np.tile(np.concatenate([forest.variable for forest in forests]), 3)
    cut = np.concatenate([forest.cut for forest in forests])
    with np.errstate(over="ignore"):
        values = np.r_[cut, np.nextafter(cut, -np.inf), np.nextafter(cut, np.inf)]
    X = rng.normal(0.3, size=(len(values), forests[0].n_variables)).astype(np.float32)
    X[np.arange(len(X)), variable] = values
    return X


def probes(model):
    """New events on every cut and with every odd value, and ids that no float can hold."""
    rng = np.random.default_rng(1)
    odd = [np.nan, -np.nan, np.inf, -np.inf, LARGEST, -LARGEST, 0.0, -0.0, 1e-45, -999.0, 0.5]
    X = on_the_cuts([bdt.forest_ for bdt in model.classifiers], rng)
    X = np.r_[X, rng.choice(np.array(odd, np.float32), (600, 3))]
    ids = rng.integers(-(2**63), 2**63, len(X))
    ids[:5] = -(2**63), 2**63 - 1, 0, -1, 2**24 + 1
    return X, ids


def python_scores(model, X, ids):
    return model.predict(X, ids if model.folds.kind == "by_event" else None, assume_new=True)


def snippet(path, heading):
    """The indented lines below a heading in the comment at the top of an exported file."""
    block = re.search(rf"// {heading}.*\n((?://     .*\n)+)", path.read_text())[1]
    return [line.removeprefix("//     ") for line in block.splitlines()]


def as_function(name, lines):
    """A snippet as a C++ function of the toy variables, which returns what its last line sets."""
    include, *body = lines
    result = body[-1].split()[1]
    arguments = "float a, float log_b, float fold, long long evt"
    body = " ".join(["(void)evt;", *body])
    return f"{include}\ndouble {name}({arguments}) {{ {body} return {result}; }}\n"
