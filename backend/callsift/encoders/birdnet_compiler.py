"""BirdNET v2.4's TFLite file as an ONNX graph that gives the same embedding, faster.

The original keeps only the real part of each FFT, so window, FFT and mel bank together are one
linear map. The network after it is translated operator by operator, from channels-last to
channels-first. The file's checksum is fixed, and so are the tensor numbers below.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from ai_edge_litert import schema_py_generated as tflite
from numpy.typing import ArrayLike, NDArray
from onnx import helper, numpy_helper

from callsift.encoders.birdnet_frames import FRAMES, SPECTROGRAMS

_SAMPLES = 144_000
_FLOAT = onnx.TensorProto.FLOAT
_STACKED = 263  # This tensor holds both spectrograms.
_EMBEDDING = 545
_OPERATORS = {code: name for name, code in vars(tflite.BuiltinOperator).items() if name.isupper()}
# These tensors hold each spectrogram's window, mel bank and exponent.
_TENSORS = {"low": (129, 166, 165), "high": (126, 168, 167)}


def compile_whole(flatbuffer: bytes) -> bytes:
    """Compile a model from audio to embedding, which suits any batch size and any runtime."""
    graph = _Graph(flatbuffer)
    signal = graph.node("Unsqueeze", graph.between_plus_and_minus_one("audio"), graph.axis(1))
    bands = {
        name: graph.node(
            "Conv", signal, graph.constant(graph.frame_weights(name)[:, None]), strides=[hop]
        )
        for name, (_, hop) in SPECTROGRAMS.items()
    }
    return graph.serialise(
        {"audio": ["batch", _SAMPLES]}, graph.network(graph.stacked(bands)), ["batch", 1024]
    )


def compile_front(flatbuffer: bytes) -> bytes:
    """Compile a model from frames that have been folded in half to the two spectrograms."""
    graph = _Graph(flatbuffer)
    bands = {}
    for name, (length, _) in SPECTROGRAMS.items():
        half = graph.frame_weights(name)[:, 1 : length // 2 + 1]
        half[:, -1] /= 2  # Folding counts the middle sample twice.
        product = graph.node("Transpose", graph.node("MatMul", name, graph.constant(half.T)))
        bands[name] = graph.node("Unsqueeze", product, graph.axis(0))
    inputs = {name: [FRAMES, length // 2] for name, (length, _) in SPECTROGRAMS.items()}
    return graph.serialise(inputs, graph.stacked(bands), [1, 2, 96, FRAMES])


def compile_network(flatbuffer: bytes) -> bytes:
    """Compile a model from one segment's spectrograms to its embedding."""
    graph = _Graph(flatbuffer)
    return graph.serialise(
        {"spectrograms": [1, 2, 96, FRAMES]}, graph.network("spectrograms"), [1, 1024]
    )


class _Graph:
    """An ONNX graph being built from a TFLite file. Tensors are passed around by their names."""

    def __init__(self, flatbuffer: bytes) -> None:
        self._model = tflite.ModelT.InitFromPackedBuf(flatbuffer, 0)
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self._translated: dict[int, str] = {}

    def node(self, kind: str, *inputs: str, **attributes: Any) -> str:
        """Add an operator, and return the name of its output."""
        name = f"{kind}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, inputs, [name], **attributes))
        return name

    def between_plus_and_minus_one(self, audio: str) -> str:
        """Add the nodes that rescale each segment to run from -1 to 1."""
        raised = self.node("Sub", audio, self.node("ReduceMin", audio, axes=[1]))
        span = self.node("Add", self.node("ReduceMax", raised, axes=[1]), self.constant(1e-6))
        centred = self.node("Sub", self.node("Div", raised, span), self.constant(0.5))
        return self.node("Mul", centred, self.constant(2))

    def frame_weights(self, spectrogram: str) -> NDArray[np.float64]:
        """Return window, FFT and mel bank as one (bands, frame length) map, highest band first."""
        window, mel_bank, _ = map(self._stored, _TENSORS[spectrogram])
        return np.asarray(np.fft.fft(mel_bank[::-1].astype(np.float64), len(window)).real * window)

    def stacked(self, bands: dict[str, str]) -> str:
        """Square each (batch, bands, frames), raise it to its power, and stack them as channels."""
        channels = []
        for name, values in bands.items():
            # Log and Exp are vectorised in ONNX Runtime; Pow is not.
            logarithm = self.node("Log", self.node("Mul", values, values))
            scaled = self.node("Mul", logarithm, self.constant(self._stored(_TENSORS[name][2])))
            channels.append(self.node("Unsqueeze", self.node("Exp", scaled), self.axis(1)))
        return self.node("Concat", *channels, axis=1)

    def axis(self, number: int) -> str:
        """Add a constant that names one axis, as Unsqueeze needs."""
        return self.constant([number], np.int64)

    def network(self, spectrograms: str) -> str:
        """Add every operator from the spectrograms on, and return the embedding's name."""
        self._translated[_STACKED] = spectrograms
        for operator in self._model.subgraphs[0].operators:
            code = self._model.operatorCodes[operator.opcodeIndex]
            kind = _OPERATORS[max(code.builtinCode, code.deprecatedBuiltinCode)]
            output = operator.outputs[0]
            if not _STACKED < output <= _EMBEDDING:
                continue
            if kind in ("SHAPE", "STRIDED_SLICE", "PACK"):
                continue  # These only work out RESHAPE's argument.
            result = self._translate(kind, list(operator.inputs), operator.builtinOptions)
            if getattr(operator.builtinOptions, "fusedActivationFunction", 0):
                result = self.node("Relu", result)
            self._translated[output] = result
        return self.node("Flatten", self._translated[_EMBEDDING])

    def serialise(
        self, inputs: Mapping[str, Sequence[str | int]], output: str, shape: Sequence[str | int]
    ) -> bytes:
        """Return the finished model, given its inputs' shapes and its output's name and shape."""
        graph = helper.make_graph(
            self._nodes,
            "birdnet-2.4",
            [
                helper.make_tensor_value_info(name, _FLOAT, input_shape)
                for name, input_shape in inputs.items()
            ],
            [helper.make_tensor_value_info(output, _FLOAT, shape)],
            self._constants,
        )
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
        return bytes(model.SerializeToString())

    def _translate(self, kind: str, inputs: list[int], options: Any) -> str:
        first = self._operand(inputs[0])
        match kind:
            case "CONV_2D" | "DEPTHWISE_CONV_2D":
                depthwise = kind == "DEPTHWISE_CONV_2D"
                axes = (3, 0, 1, 2) if depthwise else (0, 3, 1, 2)
                kernel = self._stored(inputs[1]).transpose(axes)
                weights = self.constant(kernel)
                bias = self.constant(self._stored(inputs[2]))
                group = len(kernel) if depthwise else 1
                return self.node(
                    "Conv", first, weights, bias, group=group, **_strides_and_padding(options)
                )
            case "AVERAGE_POOL_2D" | "MAX_POOL_2D":
                pool = "MaxPool" if kind == "MAX_POOL_2D" else "AveragePool"
                shape = [options.filterHeight, options.filterWidth]
                return self.node(pool, first, kernel_shape=shape, **_strides_and_padding(options))
            case "PAD":
                pads = self._stored(inputs[1])[[0, 3, 1, 2]].T.ravel()
                return self.node("Pad", first, self.constant(pads, np.int64))
            case "ADD" | "MUL":
                return self.node(kind.title(), first, self._operand(inputs[1]))
            case "CONCATENATION":
                return self.node("Concat", *map(self._operand, inputs), axis=1)
            case "LOGISTIC":
                return self.node("Sigmoid", first)
            case "MEAN":
                return self.node("GlobalAveragePool", first)
            case "RESHAPE":
                return first  # It restores the axes that MEAN drops and GlobalAveragePool keeps.
        raise NotImplementedError(kind)

    def _operand(self, tensor: int) -> str:
        """Return a translated tensor, or else add a stored one with a value for each channel."""
        return self._translated.get(tensor) or self.constant(self._stored(tensor)[:, None, None])

    def _stored(self, tensor: int) -> NDArray[Any]:
        """Return the values of a constant tensor in the TFLite file."""
        stored = self._model.subgraphs[0].tensors[tensor]
        dtype = np.int32 if stored.type == tflite.TensorType.INT32 else np.float32
        return np.frombuffer(self._model.buffers[stored.buffer].data, dtype).reshape(stored.shape)

    def constant(self, value: ArrayLike, dtype: type[np.generic] = np.float32) -> str:
        """Add a constant, and return its name."""
        name = f"constant_{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(value, dtype), name))
        return name


def _strides_and_padding(options: Any) -> dict[str, Any]:
    padding = "SAME_UPPER" if options.padding == tflite.Padding.SAME else "NOTSET"
    return {"strides": [options.strideH, options.strideW], "auto_pad": padding}
