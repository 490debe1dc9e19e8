"""Where parameters may lie. Each is the library's words for it, as `str` gives them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import Array, as_floats


@dataclass(frozen=True)
class Box:
    """Bounds for all coordinates alike, or one for each. They may be infinite."""

    lower: ArrayLike
    upper: ArrayLike

    def sides(self) -> Array:
        """A row of two bounds for each coordinate, or one row for all."""
        bounds = np.broadcast_arrays(as_floats(self.lower, "lower"), as_floats(self.upper, "upper"))
        rows: Array = np.stack(bounds, axis=-1).reshape(-1, 2)
        return rows

    def __str__(self) -> str:
        return "box:" + ",".join(map(repr, self.sides().ravel().tolist()))


@dataclass(frozen=True)
class Ball:
    """All points within `radius` of the origin."""

    radius: float

    def __str__(self) -> str:
        return f"ball:{float(self.radius)!r}"


@dataclass(frozen=True)
class Gaussian:
    """No wall, but the weight of a normal density about the origin."""

    sd: float = 1

    def __str__(self) -> str:
        return f"gaussian:{float(self.sd)!r}"


Region = Box | Ball | Gaussian | str | None


def words_for(region: Region) -> str | None:
    if region is not None and not isinstance(region, (Box, Ball, Gaussian, str)):
        raise TypeError(f"region cannot be {region!r}; give a Box, a Ball, a Gaussian,"
                        ' "unbounded" or "codes:SHARE"')
    return None if region is None else str(region)


def point_inside(region: Region) -> Array | None:
    """Of a box: off its middle, where models are often special. It is a number if the box has the
    same bounds in every coordinate.
    """
    if not isinstance(region, Box):
        return None
    lower, upper = region.sides().T
    inside: Array = np.where(np.isfinite(lower) & np.isfinite(upper),
                             0.43 * np.nan_to_num(lower) + 0.57 * np.nan_to_num(upper),
                             np.clip(0.5, lower + 0.5, upper - 0.5))
    return inside if np.ndim(region.lower) or np.ndim(region.upper) else inside.reshape(())
