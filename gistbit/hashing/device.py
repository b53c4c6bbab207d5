"""Where a fit computes: on a CUDA GPU if torch finds one."""

from typing import Any

import torch
from numpy.typing import NDArray


def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def on_device(array: NDArray[Any]) -> torch.Tensor:
    return torch.as_tensor(array, device=device())
