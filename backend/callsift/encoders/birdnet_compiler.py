"""BirdNET v2.4's TFLite file as an ONNX graph that gives the same embedding, faster.

The original keeps only the real part of each FFT, so window, FFT and mel bank together are one
linear map, applied here as a strided convolution. The network after it is translated operator by
operator, from channels-last to channels-first. The file's checksum is fixed, and so are the
tensor numbers below.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from ai_edge_litert import schema_py_generated as tflite
from numpy.typing import ArrayLike, NDArray
from onnx import helper, numpy_helper

_SAMPLES = 144_000
_SPECTROGRAMS = 263  # the tensor in which the two are stacked
_EMBEDDING = 545
_OPERATORS = {code: name for name, code in vars(tflite.BuiltinOperator).items() if name.isupper()}


@dataclass(frozen=True)
class _Spectrogram:
    hop: int
    window: int  # this and the next two are tensor numbers
    mel_bank: int
    exponent: int


_LOW = _Spectrogram(hop=278, window=129, mel_bank=166, exponent=165)
_HIGH = _Spectrogram(hop=280, window=126, mel_bank=168, exponent=167)


def compile_birdnet(flatbuffer: bytes) -> bytes:
    graph = _Graph(tflite.ModelT.InitFromPackedBuf(flatbuffer, 0))
    audio = graph.between_plus_and_minus_one("audio")
    stacked = graph.node("Concat", *(graph.spectrogram(audio, s) for s in (_LOW, _HIGH)), axis=1)
    return graph.serialise(graph.network(stacked))


class _Graph:
    def __init__(self, model: Any) -> None:
        self._model = model
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self._translated: dict[int, str] = {}

    def node(self, kind: str, *inputs: str, **attributes: Any) -> str:
        name = f"{kind}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, inputs, [name], **attributes))
        return name

    def between_plus_and_minus_one(self, audio: str) -> str:
        raised = self.node("Sub", audio, self.node("ReduceMin", audio, axes=[1]))
        span = self.node("Add", self.node("ReduceMax", raised, axes=[1]), self._constant(1e-6))
        centred = self.node("Sub", self.node("Div", raised, span), self._constant(0.5))
        return self.node("Mul", centred, self._constant(2))

    def spectrogram(self, audio: str, spec: _Spectrogram) -> str:
        """(batch, samples) to (batch, 1, bands, frames), highest band first."""
        window, mel_bank = self._stored(spec.window), self._stored(spec.mel_bank)
        cosines = np.fft.fft(mel_bank[::-1].astype(np.float64), len(window)).real
        signal = self.node("Unsqueeze", audio, self._constant([1], np.int64))
        kernel = self._constant((cosines * window)[:, None])
        bands = self.node("Conv", signal, kernel, strides=[spec.hop])
        # Log and Exp are vectorised in ONNX Runtime; Pow is not.
        logarithm = self.node("Log", self.node("Mul", bands, bands))
        scaled = self.node("Mul", logarithm, self._constant(self._stored(spec.exponent)))
        return self.node("Unsqueeze", self.node("Exp", scaled), self._constant([1], np.int64))

    def network(self, spectrograms: str) -> str:
        self._translated[_SPECTROGRAMS] = spectrograms
        for operator in self._model.subgraphs[0].operators:
            code = self._model.operatorCodes[operator.opcodeIndex]
            kind = _OPERATORS[max(code.builtinCode, code.deprecatedBuiltinCode)]
            output = operator.outputs[0]
            if not _SPECTROGRAMS < output <= _EMBEDDING:
                continue
            if kind in ("SHAPE", "STRIDED_SLICE", "PACK"):
                continue  # they only work out RESHAPE's argument
            result = self._translate(kind, list(operator.inputs), operator.builtinOptions)
            if getattr(operator.builtinOptions, "fusedActivationFunction", 0):
                result = self.node("Relu", result)
            self._translated[output] = result
        return self.node("Flatten", self._translated[_EMBEDDING])

    def serialise(self, embedding: str) -> bytes:
        graph = helper.make_graph(
            self._nodes,
            "birdnet-2.4",
            [helper.make_tensor_value_info("audio", onnx.TensorProto.FLOAT, ["batch", _SAMPLES])],
            [helper.make_tensor_value_info(embedding, onnx.TensorProto.FLOAT, ["batch", 1024])],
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
                operands = first, self._constant(kernel), self._constant(self._stored(inputs[2]))
                group = len(kernel) if depthwise else 1
                return self.node("Conv", *operands, group=group, **_sliding(options))
            case "AVERAGE_POOL_2D" | "MAX_POOL_2D":
                pool = "MaxPool" if kind == "MAX_POOL_2D" else "AveragePool"
                shape = [options.filterHeight, options.filterWidth]
                return self.node(pool, first, kernel_shape=shape, **_sliding(options))
            case "PAD":
                pads = self._stored(inputs[1])[[0, 3, 1, 2]].T.ravel()
                return self.node("Pad", first, self._constant(pads, np.int64))
            case "ADD" | "MUL":
                return self.node(kind.title(), first, self._operand(inputs[1]))
            case "CONCATENATION":
                return self.node("Concat", *map(self._operand, inputs), axis=1)
            case "LOGISTIC":
                return self.node("Sigmoid", first)
            case "MEAN":
                return self.node("GlobalAveragePool", first)
            case "RESHAPE":
                return first  # it restores the axes that MEAN drops and GlobalAveragePool keeps
        raise NotImplementedError(kind)

    def _operand(self, tensor: int) -> str:
        """A translated tensor, or else a stored one with a value for each channel."""
        return self._translated.get(tensor) or self._constant(self._stored(tensor)[:, None, None])

    def _stored(self, tensor: int) -> NDArray[Any]:
        stored = self._model.subgraphs[0].tensors[tensor]
        dtype = np.int32 if stored.type == tflite.TensorType.INT32 else np.float32
        return np.frombuffer(self._model.buffers[stored.buffer].data, dtype).reshape(stored.shape)

    def _constant(self, value: ArrayLike, dtype: type[np.generic] = np.float32) -> str:
        name = f"constant_{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(value, dtype), name))
        return name


def _sliding(options: Any) -> dict[str, Any]:
    padding = "SAME_UPPER" if options.padding == tflite.Padding.SAME else "NOTSET"
    return {"strides": [options.strideH, options.strideW], "auto_pad": padding}
