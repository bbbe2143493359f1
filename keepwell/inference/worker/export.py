"""Exporting a model to ONNX, in the smallest precision that stays close to the original."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from keepwell.domain import ModelError
from keepwell.inference.errors import cause
from keepwell.inference.loaded import Input, Matrix, Task, unit_length
from keepwell.inference.onnx_backend import (
    FEEDING,
    GRAPH,
    TABLE,
    TOKENIZER,
    WEIGHTS,
    Feeding,
    OnnxBackend,
    import_libraries,
)
from keepwell.inference.pieces import set_aside
from keepwell.inference.threads import Threads
from keepwell.inference.worker.deberta import streamline
from keepwell.inference.worker.original import Original
from keepwell.inference.worker.probes import PROBES

# The most squared error that each precision may have, as a share of the variance of the
# original's outputs. A cosine would flatter models whose vectors all point much the same way.
TOLERANCES = {"int8": 0.04, "mixed": 0.04, "fp32": 1e-4}
USE_TORCH = 'set runtime = "torch" in [models]'
# The child works in a scratch folder, and a relative path keeps non-ASCII from native code.
TRACED, CONVERTED = Path("traced.onnx"), Path("converted.onnx")
MAX_GRAPH_BYTES = 2**31
ROWS = 1024


def export(
    original: Original, output: Path, threads: int, progress: Callable[[str], None]
) -> tuple[str, float]:
    """Write a checked export to `output`. Returns its precision and its error."""
    import_libraries()
    expected = _outputs(original.tasks, original.run)
    progress("exporting it to ONNX")
    try:
        _write_feeding(original, output)
        table = _trace(original)
        for precision, tolerance in TOLERANCES.items():
            progress(f"checking the {precision} export")
            _optimise(_converted(precision, table, output), output)
            actual = _outputs(original.tasks, OnnxBackend(output, Threads(threads)).run)
            error = _relative_error(expected, actual)
            if error <= tolerance:
                return precision, error
    except OSError:
        raise
    except Exception as failure:  # Tracing runs the model's own code, which may raise anything.
        raise ModelError(f"it can't be exported ({cause(failure)}); {USE_TORCH}") from failure
    raise ModelError(f"its export gives other results than the original; {USE_TORCH}")


def _outputs(tasks: Sequence[Task], run: Callable[[Task, Sequence[Input]], Matrix]) -> Matrix:
    outputs = np.concatenate([run(task, PROBES[task]) for task in tasks])
    return outputs if "pair" in tasks else unit_length(outputs)


def _relative_error(expected: Matrix, actual: Matrix) -> float:
    variance = np.square(expected - expected.mean(axis=0)).sum()
    return float(np.square(expected - actual).sum() / max(variance, 1e-12))


def _write_feeding(original: Original, output: Path) -> None:
    model, tokenizer = original.model, original.model.tokenizer
    backend = tokenizer.backend_tokenizer
    backend.no_padding()
    backend.enable_truncation(original.max_tokens, direction=tokenizer.truncation_side)
    (output / TOKENIZER).write_text(set_aside(backend.to_str(), output), encoding="utf-8")
    feeding = Feeding(
        prompts=original.prompts,
        unpooled_tokens={
            task: model.preprocess(PROBES[task][:1], prompt=original.prompts[task]).get(
                "prompt_length", 0
            )
            for task in original.tasks
        },
        pad_id=tokenizer.pad_token_id or 0,
    )
    (output / FEEDING).write_text(feeding.model_dump_json(), encoding="utf-8")


def _trace(original: Original) -> Matrix:
    """Returns the table of tokens' vectors, which the graph takes as an input."""
    model, task = original.model, original.tasks[0]
    if sum(weight.nbytes for weight in model.parameters()) >= MAX_GRAPH_BYTES:
        raise ValueError("one ONNX file holds at most 2 GB")
    streamline(model)
    # Unequal lengths, so that the trace takes the path that handles padding.
    example = model.preprocess(PROBES[task][:2])
    example["pooling_mask"] = example["attention_mask"].clone()
    names = ["input_ids", "attention_mask", "token_type_ids", "pooling_mask"]
    names = [name for name in names if name in example]
    transformer = next(one for one in model.modules() if hasattr(one, "get_input_embeddings"))
    embedding = transformer.get_input_embeddings()
    table = embedding.weight
    del embedding.weight  # most of a model, which every step would otherwise copy
    result = "sentence_embedding" if original.kind == "encoder" else "scores"

    class Whole(torch.nn.Module):  # type: ignore[misc]
        """Every module, pooling included, as one function of tensors."""

        def __init__(self) -> None:
            super().__init__()
            self.model = model

        def forward(self, table: Any, *tensors: Any) -> Any:
            embedding.weight = table
            features = dict(zip(names, tensors, strict=True))
            pooling_mask = features.pop("pooling_mask")
            for module in self.model:
                # The prompt's length differs by task, so it can't be traced as a constant.
                if not getattr(module, "include_prompt", True):
                    features["attention_mask"] = pooling_mask
                features = module(features)
            output = features[result].reshape(tensors[0].shape[0], -1)
            return output[:, : getattr(model, "truncate_dim", None)]

    with torch.no_grad():
        torch.onnx.export(
            Whole().eval(),
            (table.detach(), *(example[name] for name in names)),
            str(TRACED),
            input_names=[TABLE, *names],
            output_names=["output"],
            dynamic_axes={"output": {0: "batch"}} | {n: {0: "batch", 1: "token"} for n in names},
            opset_version=17,
            dynamo=False,
        )
    embedding.weight = table
    return np.asarray(table.detach())


def _converted(precision: str, table: Matrix, output: Path) -> Any:
    """Returns the graph, and saves the table to `output`."""
    import onnx
    from onnxruntime.quantization import QuantType, quantize_dynamic

    model = onnx.load(str(TRACED))
    if precision == "fp32":
        np.save(output / TABLE, table)
        return model
    quantize_dynamic(
        model,
        str(CONVERTED),
        per_channel=True,
        # Seven-bit weights: with eight, x86 processors without VNNI overflow.
        reduce_range=True,
        weight_type=QuantType.QInt8,
        nodes_to_exclude=_kept_exact(model.graph, precision),
    )
    model = onnx.load(str(CONVERTED))
    np.save(output / TABLE, _as_bytes(table, model.graph))
    return model


def _as_bytes(table: Matrix, graph: Any) -> NDArray[np.uint8]:
    """Quantises the table as ONNX Runtime would, and has the graph widen what it looks up."""
    from onnx import TensorProto, helper, numpy_helper

    lowest, highest = min(table.min(), 0), max(table.max(), 0)
    scale = np.float32(np.float64(highest - lowest) / 255)
    zero = np.uint8(round(-lowest / scale))
    constants = {f"{TABLE} scale": scale, f"{TABLE} zero": zero}
    graph.initializer.extend(numpy_helper.from_array(np.array(v), n) for n, v in constants.items())
    graph.input[0].type.tensor_type.elem_type = TensorProto.UINT8
    for place, node in reversed(list(enumerate(graph.node))):
        if TABLE in node.input:
            wide, node.output[0] = node.output[0], f"{node.output[0]} bytes"
            widening = helper.make_node("DequantizeLinear", [node.output[0], *constants], [wide])
            graph.node.insert(place + 1, widening)
    quantised = np.empty(table.shape, np.uint8)
    for row in range(0, len(table), ROWS):
        quantised[row : row + ROWS] = ((table[row : row + ROWS] / scale).round() + zero).clip(
            0, 255
        )
    return quantised


def _optimise(model: Any, output: Path) -> None:
    """Does now what each load would: fuses steps, and lays the weights out for the processor."""
    onnxruntime, _ = import_libraries()
    options = onnxruntime.SessionOptions()
    # At the next level, the graph would run on this kind of processor only.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(output / GRAPH)
    if os.name != "nt":  # which couldn't replace a mapped file
        setting = options.add_session_config_entry
        setting("session.optimized_model_external_initializers_file_name", WEIGHTS)
        setting("session.save_external_prepacked_constant_initializers", "1")
    onnxruntime.InferenceSession(
        model.SerializeToString(),
        options,
        providers=["CPUExecutionProvider"],
        disabled_optimizers=["SkipLayerNormFusion"],  # four times as slow as its parts
    )


def _kept_exact(graph: Any, precision: str) -> list[str]:
    """Products with what is no layer's matrix. In mixed precision, also the last layer of each
    feed-forward block, whose input has the outliers that hurt int8.
    """
    kept = {
        weight.name
        for weight in graph.initializer
        if len(weight.dims) != 2 or (precision == "mixed" and weight.dims[0] > weight.dims[1])
    }
    return [node.name for node in graph.node if node.op_type == "MatMul" and node.input[1] in kept]
