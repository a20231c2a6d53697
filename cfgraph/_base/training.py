"""The training loop that every trained network shares."""

import copy
import math
from collections.abc import Callable, Iterable
from typing import TypeVar

import torch

from cfgraph._base.notices import progress
from cfgraph.errors import InputError

B = TypeVar("B")


def train(
    module: torch.nn.Module,
    loss: Callable[[B], torch.Tensor],
    batches: Callable[[], Iterable[B]],
    *,
    epochs: int,
    learning_rate: float,
    final_rate: float | None = None,
    clip: float | None = None,
    weight_decay: float = 0.0,
    validate: Callable[[], float] | None = None,
    patience: int | None = None,
    show_progress: bool = True,
) -> int:
    """Minimise ``loss`` with Adam, in place, and return the number of epochs run.

    ``batches()`` yields the batches of one epoch. With ``final_rate`` the learning rate follows a
    half cosine down to it, and ``clip`` caps the gradient's norm. With ``validate``, the module
    ends in the state (the first included) that scored lowest, and training stops after
    ``patience`` epochs without a better one.
    """
    parameters = [p for p in module.parameters() if p.requires_grad]
    if not parameters:
        raise InputError("the module has no trainable parameters; use Field(module, root, scale)")
    optimiser = torch.optim.AdamW(parameters, learning_rate, weight_decay=weight_decay, fused=True)
    floor = learning_rate if final_rate is None else final_rate
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, epochs, eta_min=floor)
    best = _Best(module, validate) if validate else None
    done = 0
    for _ in progress(range(epochs), "training", show=show_progress):
        module.train()
        with torch.enable_grad():
            for batch in batches():
                optimiser.zero_grad()
                loss(batch).backward()
                if clip is not None:
                    torch.nn.utils.clip_grad_norm_(parameters, clip)
                optimiser.step()
        schedule.step()
        done += 1
        if best and best.check() == patience:
            break
    optimiser.zero_grad()
    module.eval()
    if best:
        module.load_state_dict(best.state)
    if not all(p.isfinite().all() for p in parameters):
        raise InputError("training diverged to non-finite weights; lower learning_rate")
    return done


class _Best:
    """The best state that a module has been in."""

    def __init__(self, module: torch.nn.Module, validate: Callable[[], float]) -> None:
        self._module, self._validate = module, validate
        self._score, self._stale = math.inf, 0
        self.state = module.state_dict()
        self.check()

    @torch.no_grad()
    def check(self) -> int:
        """Score the present state, and count the checks since the last improvement."""
        self._module.eval()
        self._stale += 1
        if (score := self._validate()) < self._score:
            self._score, self._stale = score, 0
            self.state = copy.deepcopy(self._module.state_dict())
        return self._stale
