"""What the compiled solver is given: its programs, its settings and its memory."""

from typing import NamedTuple

from svmkit.solver.gradient import Job
from svmkit.solver.kernels import Block
from svmkit.solver.pairs import WorkingSet
from svmkit.types import Array


class Batch(NamedTuple):
    """Programs end to end: program k has the variables from starts[k] up to starts[k + 1]."""

    starts: Array
    rows: Array
    linear: Array
    low: Array
    high: Array
    alpha: Array  # in: a feasible start; out: the solution
    gradient: Array  # Ka + linear. In: only if `gradient_known`; out: always
    results: Array
    order: Array  # programs, largest first
    taken: Array  # how many of them threads have begun
    sides: int
    epsilon: float
    gradient_known: bool


class Settings(NamedTuple):
    tol: float
    max_iterations: int
    whole_size: int  # an active set up to this size is the working set
    caching: bool
    row_cost: float  # cycles for one kernel value


class Workspace(NamedTuple):
    """One thread's memory. The active set is the first positions of `variables`, and of the arrays in step with it."""

    variables: Array
    up: Array
    down: Array
    active: Block
    job: Job
    work: WorkingSet
    work_block: Block
    states: Array  # for each of the two blocks: its cache's fill, and whether its panels are laid out
    scratch: Array
    extremes: Array  # per side: the least slope upward and the greatest downward
    found: Array
    movable: Array  # flags; `shrink` also uses it as scratch
    saved_variables: Array  # for each level of shrinking: its variables, and their alphas when it began
    saved_alpha: Array
    sizes: Array  # for each level: the size of the one above
