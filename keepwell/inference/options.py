"""How models run. Apart from the rest, so that reading the settings doesn't import NumPy."""

from typing import Literal

from pydantic import Field

from keepwell.domain import Section

Runtime = Literal["onnx", "torch"]


class ModelOptions(Section):
    """The part of `[models]` that applies to every model."""

    runtime: Runtime = Field(
        default="onnx", description="`torch` serves GPUs and models that don't export"
    )
    device: str = Field(
        default="cpu", description="The torch runtime's device, such as `cuda` or `mps`"
    )
    threads: int = Field(default=2, ge=1, le=256, description="CPU threads that one call may use")
