"""A number that is known to within a range."""

import dataclasses


@dataclasses.dataclass(frozen=True)
class Estimate:
    """A number, and the range in which it lies.

    Attributes
    ----------
    value : float
        The best single figure.
    lower, upper : float
        The range.
    certified : bool
        Whether the range is proved to hold the truth. If not, it is only an estimate.
    """

    value: float
    lower: float
    upper: float
    certified: bool

    def __float__(self) -> float:
        return self.value

    def __repr__(self) -> str:
        standing = "certified" if self.certified else "estimated"
        return f"<{self.value:.4g}, {standing} within [{self.lower:.4g}, {self.upper:.4g}]>"
