"""Word of how long work is going."""

import sys

from tqdm import tqdm


def progress_bar(total: int | None, unit: str, wanted: bool = True) -> tqdm:
    """With `disable=None`, tqdm draws it only if standard error is a terminal."""
    return tqdm(total=total, unit=unit, unit_scale=True, leave=False, disable=None if wanted and sys.stderr else True)
