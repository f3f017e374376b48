"""The members of an ensemble as parameters: their names, their own parameters and checks."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, Self

from sklearn.base import BaseEstimator, is_regressor

from ..bdt.estimator import BDT, BDTRegressor
from ..core.arrays import Array
from ..core.errors import RootCVError, whole_number
from ..mlp.estimator import MLP, MLPRegressor
from . import adapter

_MAX_MEMBERS = 100


class Members(BaseEstimator):
    """An estimator whose parameter `members` lists other estimators."""

    def __init__(self, members: Sequence[Any] | None = None, *, random_state: int | None = 0):
        self.members = members
        self.random_state = random_state

    def named_members(self) -> list[tuple[str, Any]]:
        """The members as given, before training, each with its name.

        :meta private:
        """
        if self.members is None:
            usual = (BDTRegressor(), MLPRegressor()) if is_regressor(self) else (BDT(), MLP())
            return list(zip(("bdt", "mlp"), usual, strict=True))
        named, seen = [], Counter[str]()
        for member in self.members if isinstance(self.members, list | tuple) else ():
            if isinstance(member, list | tuple) and len(member) == 2:
                named.append((member[0], member[1]))
                continue
            name = type(adapter.final_step(member)[1]).__name__.lower()
            seen[name] += 1
            named.append((name if seen[name] == 1 else f"{name}{seen[name]}", member))
        return named

    @property
    def takes_signed_weights(self) -> bool:
        """Whether all members can train on negative weights."""
        return all(adapter.takes_signed_weights(member) for _, member in self.named_members())

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """As in scikit-learn, with each member's parameters as `name__parameter`.

        :meta private:
        """
        params: dict[str, Any] = super().get_params(deep=False)
        for name, member in self.named_members() if deep else ():
            if hasattr(member, "get_params") and not isinstance(member, type):
                params[str(name)] = member
                params |= {f"{name}__{key}": value for key, value in member.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """As in scikit-learn. A member's name replaces it, and `name__parameter` changes it.

        :meta private:
        """
        self.members = params.pop("members", self.members)
        if params.keys() - {"random_state"}:
            named = self.named_members()
            if self.members is None or any(name in params for name, _ in named):
                self.members = [(name, params.pop(name, member)) for name, member in named]
        return super().set_params(**params)

    def check_parameters(self) -> None:
        """Raise if a parameter is out of range.

        :meta private:
        """
        named = self.named_members()
        if not 1 <= len(named) <= _MAX_MEMBERS:
            raise RootCVError(
                f"members must be a list of 1 to {_MAX_MEMBERS} estimators, such as "
                f"[rootcv.BDT(), rootcv.MLP()], not {self.members!r}."
            )
        taken = ["members", "random_state"]
        for name, member in named:
            adapter.check_classifier(member, None)
            if not (isinstance(name, str) and name.isidentifier()) or "__" in name or name in taken:
                raise RootCVError(
                    f"{name!r} cannot name a member: each needs a word of its own, without '__'."
                )
            taken.append(name)
            if adapter.predicts_target(member) != is_regressor(self):
                raise RootCVError(
                    f"The member {name} does not belong in an {type(self).__name__}: Ensemble "
                    "takes classifiers, and EnsembleRegressor takes regressors."
                )
        if self.random_state is not None:
            whole_number("random_state", self.random_state, 0)

    def resolved(self, X: Array, y: Array, weight: Array) -> dict[str, Any]:
        """The values that the members' "auto" parameters take on these checked arrays.

        :meta private:
        """
        return {
            f"{name}__{key}": value
            for name, member in self.named_members()
            if hasattr(member, "resolved")
            for key, value in member.resolved(X, y, weight).items()
        }
