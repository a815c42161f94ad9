"""Keeping the caller's torch settings out of our networks."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import torch


@contextmanager
def own_defaults() -> Iterator[None]:
    """Undo a default device, autocast, `no_grad` and `inference_mode`, in this thread.

    The default dtype is shared by all threads, so it is left alone: each tensor takes
    its dtype from an array or from another tensor.
    """
    with ExitStack() as stack:
        # A device context slows every call, so it is entered only if needed.
        if torch.empty(0).device.type != "cpu":
            stack.enter_context(torch.device("cpu"))
        for device_type in "cpu", "cuda", "mps", "xpu":
            if torch.amp.is_autocast_available(device_type) and (
                torch.is_autocast_enabled(device_type)
            ):
                stack.enter_context(torch.autocast(device_type, enabled=False))
        stack.enter_context(torch.inference_mode(False))
        stack.enter_context(torch.enable_grad())
        yield
