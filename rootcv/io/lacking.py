"""The error for a branch that only some files of a sample have, as is common with triggers."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ..core.errors import RootCVError
from ..formula.nodes import FormulaError
from .paths import Location
from .tree import open_tree

_LISTED = 10


@contextmanager
def naming_all_that_lack(locations: Sequence[Location]) -> Iterator[None]:
    """Around the checks of one sample's trees."""
    try:
        yield
    except FormulaError as error:
        if not (name := error.unknown) or len(locations) == 1:
            raise
        having, lacking = list[str](), list[str]()
        for location in locations:
            with open_tree(location) as tree:
                (having if tree.has(name) or name in tree.aliases else lacking).append(str(tree))
        if not having:
            raise
        more = f" and {len(lacking) - _LISTED} more" if len(lacking) > _LISTED else ""
        raise RootCVError(
            f"{', '.join(lacking[:_LISTED])}{more} {'have' if len(lacking) > 1 else 'has'} no "
            f"branch {name!r}, which the sample's {len(having)} other tree(s) have. To give it a "
            f'default where it is missing, write Sample(..., aliases={{"{name}": "0"}}).'
        ) from None
