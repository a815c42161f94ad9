"""NAdam, also for sparse gradients."""

from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor
from torch.optim.adam import adam

from .._core.params import check_number


class NAdam(torch.optim.Optimizer):
    """`torch.optim.NAdam`, whose `lr` and `betas` a scheduler may change.

    This one makes fewer passes over memory, and a sparse gradient touches only its
    own rows, so that a step's cost does not grow with the number of labels.
    """

    def __init__(
        self,
        params: Iterable[Any],
        lr: float,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0.0,
        momentum_decay: float = 0.004,
        decoupled_weight_decay: bool = False,
    ) -> None:
        rates = {"eps": eps, "weight_decay": weight_decay}
        rates |= {"lr": lr, "momentum_decay": momentum_decay}
        for name, rate in rates.items():
            check_number(f"optimizer__{name}", rate, low=0, closed="left")
        for beta in betas:
            check_number("optimizer__betas", beta, low=0, high=1, closed="left")
        others = {"betas": betas, "decoupled_weight_decay": decoupled_weight_decay}
        super().__init__(params, rates | others)

    @torch.no_grad()
    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        with torch.enable_grad():
            loss = closure() if closure else None
        for group in self.param_groups:
            for parameter in group["params"]:
                if parameter.grad is not None:
                    self._step(parameter, parameter.grad, group)
        return loss

    def _step(self, parameter: Tensor, gradient: Tensor, group: dict[str, Any]) -> None:
        state = self.state[parameter]
        if not state:
            state.update(step=0, momenta=1.0)
            state["mean"], state["square"] = parameter.new_zeros(2, *parameter.shape)
        state["step"] += 1
        state["momenta"] *= _momentum(state["step"], group)
        tables = parameter, state["mean"], state["square"]
        if not gradient.is_sparse:
            _update(tables, gradient, state, group)
            return
        gradient = gradient.coalesce()
        rows = gradient.indices()[0]
        parts = tuple(table.index_select(0, rows) for table in tables)
        _update(parts, gradient.values(), state, group)
        for table, part in zip(tables, parts, strict=True):
            table.index_copy_(0, rows, part)


def _momentum(step: int, group: dict[str, Any]) -> float:
    return group["betas"][0] * (1 - 0.5 * 0.96 ** (step * group["momentum_decay"]))


def _update(
    tables: tuple[Tensor, ...],
    gradient: Tensor,
    state: dict[str, Any],
    group: dict[str, Any],
) -> None:
    """Take one step in place, in two passes over memory where torch's takes seven.

    NAdam moves along a blend of the gradient and its running mean. So does Adam with a
    lower beta, and Adam has a fused kernel.
    """
    values, mean, square = tables
    if (decay := group["weight_decay"]) and group["decoupled_weight_decay"]:
        values.mul_(1 - group["lr"] * decay)
    elif decay:
        gradient = gradient.add(values, alpha=decay)
    step, momenta = state["step"], state["momenta"]
    first, second = group["betas"]
    now, then = _momentum(step, group), _momentum(step + 1, group)
    of_gradient, of_mean = (1 - now) / (1 - momenta), then / (1 - momenta * then)
    share = of_mean / (of_gradient + of_mean)
    beta = share * first
    adam(
        [values],
        [gradient],
        [mean],
        [square],
        [],
        [values.new_tensor(step - 1)],
        fused=True,
        amsgrad=False,
        beta1=beta,
        beta2=second,
        lr=group["lr"] * (of_gradient + of_mean) * (1 - beta**step),
        weight_decay=0,
        eps=group["eps"],
        maximize=False,
    )
    # The kernel left the blend in place of the mean.
    if share:
        mean.lerp_(gradient, 1 - 1 / share)
