"""How far to shrink."""

import math
from dataclasses import dataclass

from svmkit.budget import Budget
from svmkit.errors import SvmkitError
from svmkit.model import Model
from svmkit.types import Cpu

HOW_FAR = "say how far to shrink: with any of --flash, --ram and --time, or with --vectors, or with --max-loss"


@dataclass(frozen=True)
class Request:
    budget: Budget
    has_budget: bool  # and is to be met
    mhz: float | None  # for the model to remember
    vectors: int | None = None
    max_loss: float | None = None

    @classmethod
    def of(
        cls,
        model: Model,
        flash: int | str | None,
        ram: int | str | None,
        time: str | None,
        vectors: int | None,
        max_loss: float | None,
        cpu: Cpu | None,
        mhz: float | None,
        *,
        curve: bool = False,
    ) -> "Request":
        """The core and clock are the model's own, unless others are given. A chip of known size is a budget."""
        mhz = model.mhz if mhz is None and cpu in (None, model.cpu) else mhz
        budget, given = Budget.of(cpu or model.cpu, flash, ram, time, mhz), (flash, ram, time) != (None, None, None)
        n_limits = given + (vectors is not None) + (max_loss is not None)
        by_chip = not n_limits and cpu is not None and budget.is_limited
        if n_limits > 1 or not (n_limits or by_chip or curve):
            raise SvmkitError(HOW_FAR)
        if vectors is not None and not (vectors >= 1 and vectors % 1 == 0):
            raise SvmkitError(f"--vectors must be a whole number from 1, not {vectors}")
        if max_loss is not None and not 0 <= max_loss < math.inf:
            raise SvmkitError(f"--max-loss must be 0 or more, such as 0.5, not {max_loss}")
        return cls(budget, given or by_chip, mhz, vectors, max_loss)
