"""A custom classifier for BirdNET's tools: the whole network, with its last layer replaced."""

from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as tflite

from callsift.core.units import Floats


def with_head(network: bytes, weights: Floats, biases: Floats) -> bytes:
    """Return a TFLite network whose last layer is replaced by a linear classifier.

    Its outputs are the logits `weights @ x / |x| + biases`, for the embedding x.

    Args:
        network: The content of BirdNET's TFLite file.
        weights: (targets, dimensions).
        biases: (targets,).
    """
    model = tflite.ModelT.InitFromPackedBuf(network, 0)
    graph = model.subgraphs[0]
    layer = graph.operators[-1]
    embedding, *parameters = layer.inputs
    for number, values in zip(parameters, (weights, biases), strict=True):
        tensor = graph.tensors[number]
        tensor.shape, tensor.shapeSignature = list(values.shape), None
        model.buffers[tensor.buffer].data = np.frombuffer(values.astype("<f4").tobytes(), np.uint8)
    logits = graph.tensors[layer.outputs[0]]
    logits.shape, logits.shapeSignature = [1, len(biases)], [-1, len(biases)]

    graph.operators.insert(-1, _to_unit_length(model, embedding))
    layer.inputs = [*graph.operators[-2].outputs, *parameters]
    builder = flatbuffers.Builder(len(network))
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


def _to_unit_length(model: Any, source: int) -> Any:
    """Return an operator that scales tensor `source` to unit length, into a new tensor."""
    graph = model.subgraphs[0]
    original = graph.tensors[source]
    tensor = tflite.TensorT()
    tensor.name = b"unit_embedding"
    tensor.shape = original.shape
    tensor.shapeSignature = original.shapeSignature
    graph.tensors.append(tensor)
    code = tflite.OperatorCodeT()
    code.builtinCode = code.deprecatedBuiltinCode = tflite.BuiltinOperator.L2_NORMALIZATION
    model.operatorCodes.append(code)
    operator = tflite.OperatorT()
    operator.opcodeIndex = len(model.operatorCodes) - 1
    operator.inputs, operator.outputs = [source], [len(graph.tensors) - 1]
    operator.builtinOptionsType = tflite.BuiltinOptions.L2NormOptions
    operator.builtinOptions = tflite.L2NormOptionsT()
    return operator
