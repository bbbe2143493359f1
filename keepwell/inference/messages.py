"""What a parent and its child say to each other, one JSON object a line."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field, TypeAdapter

from keepwell.inference.cache import Description, ModelKind, Source
from keepwell.inference.loaded import Input, Task
from keepwell.inference.options import ModelOptions


class Prepare(BaseModel):
    """Build an entry's files in `output`. Answered by `Prepared`."""

    type: Literal["prepare"] = "prepare"
    source: Source
    kind: ModelKind
    options: ModelOptions
    output: str


class Load(BaseModel):
    """Load the torch entry in `folder`. Answered by `Loaded`."""

    type: Literal["load"] = "load"
    folder: str
    kind: ModelKind
    options: ModelOptions
    description: Description


class RunModel(BaseModel):
    """Run the loaded model. Answered by `Output`."""

    type: Literal["run"] = "run"
    task: Task
    inputs: list[Input]


class Progress(BaseModel):
    type: Literal["progress"] = "progress"
    step: str


class Failed(BaseModel):
    type: Literal["failed"] = "failed"
    reason: str


class Prepared(BaseModel):
    type: Literal["prepared"] = "prepared"
    description: Description


class Loaded(BaseModel):
    type: Literal["loaded"] = "loaded"


class Output(BaseModel):
    type: Literal["output"] = "output"
    matrix: str
    """The bytes of a float32 matrix, in base64."""


Request = Prepare | Load | RunModel
Reply = Progress | Failed | Prepared | Loaded | Output

REQUESTS: TypeAdapter[Request] = TypeAdapter(Annotated[Request, Field(discriminator="type")])
REPLIES: TypeAdapter[Reply] = TypeAdapter(Annotated[Reply, Field(discriminator="type")])


def line(message: Request | Reply) -> bytes:
    return message.model_dump_json().encode() + b"\n"
