"""An ONNX graph from audio to confidence."""

import onnx
from onnx import helper, numpy_helper

from callsift.core.units import Floats


def with_head(encoder: bytes, weights: Floats, biases: Floats, notes: dict[str, str]) -> bytes:
    """Return an ONNX model that adds a linear classifier to an encoder.

    Its one output is the confidence, of shape (batch, targets).

    Args:
        encoder: An ONNX model whose one output is the embedding.
        weights: (targets, dimensions), which apply to the embedding at unit length.
        biases: (targets,).
        notes: The metadata to store in the model.
    """
    model = onnx.load_from_string(encoder)
    graph = model.graph
    embedding = graph.output.pop().name
    graph.initializer.extend(
        [
            numpy_helper.from_array(weights, "head_weights"),
            numpy_helper.from_array(biases, "head_biases"),
        ]
    )
    graph.node.extend(
        [
            helper.make_node("LpNormalization", [embedding], ["head_unit"], axis=1, p=2),
            helper.make_node(
                "Gemm", ["head_unit", "head_weights", "head_biases"], ["head_score"], transB=1
            ),
            helper.make_node("Sigmoid", ["head_score"], ["confidence"]),
        ]
    )
    shape: list[str | int] = ["batch", len(biases)]
    graph.output.append(helper.make_tensor_value_info("confidence", onnx.TensorProto.FLOAT, shape))
    helper.set_model_props(model, notes)
    return bytes(model.SerializeToString())
