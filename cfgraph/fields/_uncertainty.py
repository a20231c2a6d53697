"""A Gaussian process's own estimate of how far each node of its rollout is from the truth."""

from collections import defaultdict

import numpy as np

from cfgraph._base import memory
from cfgraph._base.types import Floats
from cfgraph.errors import InputError
from cfgraph.fields._refine import Refiner
from cfgraph.fields._rollout import broods, grow, in_level_order
from cfgraph.rules import GaussianProcessRule, SpanRule


def uncertainty(refiner: Refiner, depth: int) -> Floats:
    """For each node down to ``depth``, the sum of the standard deviations of the steps to it."""
    outer = refiner.rule
    rule = outer.inner if isinstance(outer, SpanRule) else outer
    if not isinstance(rule, GaussianProcessRule):
        raise InputError("this field's rule has no estimate of its uncertainty; fit one with 'gp'")
    tree = grow(refiner, depth).tree
    steps = defaultdict(list, {0: [np.zeros(1)]})
    for brood, _ in broods(refiner, depth):
        parents = outer.within(brood.parents) if isinstance(outer, SpanRule) else brood.parents
        chunks = memory.chunks(len(parents), rule.row_bytes)
        variance = np.concatenate([rule.variance(parents[rows]) for rows in chunks])
        if brood.origin is not None:
            variance[brood.origin >= 0] = 0
        steps[brood.level].append(brood.existing(np.sqrt(variance)) * parents.scale**brood.level)
    return tree.propagate(np.concatenate(in_level_order(steps)))
