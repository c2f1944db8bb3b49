"""An ONNX graph from audio to confidence."""

import onnx
from onnx import helper, numpy_helper

from callsift.core.units import Floats


def with_head(encoder: bytes, weights: Floats, biases: Floats, notes: dict[str, str]) -> bytes:
    """`encoder` has one output, the embedding. The result has one too: (batch, targets)."""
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
