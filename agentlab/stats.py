"""The statistics of a comparison. The unit is always the prompt: asking one twice does not make it two."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import comb, sqrt
from statistics import NormalDist, fmean, pstdev

Z = NormalDist().inv_cdf(0.975)


def wilson(scores: Sequence[float]) -> tuple[float, float]:
    """A 95% interval for the mean of one score a prompt, each from 0 to 1."""
    if not scores:
        return 0.0, 1.0
    n, p = len(scores), fmean(scores)
    middle, half = p + Z**2 / (2 * n), Z * sqrt(p * (1 - p) / n + Z**2 / (4 * n**2))
    return max(0.0, (middle - half) / (1 + Z**2 / n)), min(1.0, (middle + half) / (1 + Z**2 / n))


@dataclass(frozen=True)
class Difference:
    mean: float
    low: float
    high: float
    better: int  # prompts on which the second variant did better
    worse: int
    p: float

    @property
    def verdict(self) -> str:
        if self.p < 0.05 and self.low > 0 and self.better > self.worse:
            return "better"
        return "worse" if self.p < 0.05 and self.high < 0 and self.worse > self.better else "cannot tell"

    def __str__(self) -> str:
        said = (
            f"{self.mean * 100:+.0f} points (95% interval {self.low * 100:+.0f} to {self.high * 100:+.0f}); "
            f"better on {self.better}, worse on {self.worse}; {'p < 0.001' if self.p < 0.001 else f'p = {self.p:.3f}'}"
        )
        if self.verdict == "cannot tell" and not self.low <= 0 <= self.high:
            said += ". The interval is approximate, and the exact test does not bear it out"
        return said


def paired(changes: Sequence[float]) -> Difference:
    """From each prompt's change in score: an exact sign test, and Bonett and Price's interval."""
    better, worse = sum(change > 0 for change in changes), sum(change < 0 for change in changes)
    p = min(1.0, 2 * sum(comb(better + worse, k) for k in range(min(better, worse) + 1)) / 2 ** (better + worse))
    padded = [*changes, 1, -1]  # so that a few prompts that all agree do not give an interval of no width
    middle, half = fmean(padded), Z * pstdev(padded) / sqrt(len(padded))
    return Difference(fmean(changes or [0]), max(-1, middle - half), min(1, middle + half), better, worse, p)
