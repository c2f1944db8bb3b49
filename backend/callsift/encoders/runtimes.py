"""Running a model file on one segment. Each runs on one thread, and may be called from many."""

import sys
import threading
import warnings
from collections.abc import Callable, Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from callsift.core.errors import CallsiftError
from callsift.core.option_names import option
from callsift.core.options import Device
from callsift.core.units import Floats
from callsift.encoders.base import Encode

T = TypeVar("T")

_CUDA = "CUDAExecutionProvider"


def onnx_session(model: Path | bytes, device: Device = "cpu") -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # a segment on each core beats all cores on one segment
    options.log_severity_level = 4
    options.add_free_dimension_override_by_name("batch", 1)
    if device == "cpu":
        return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    if _CUDA in onnxruntime.get_available_providers():
        # TensorFloat-32 has too few bits for a spectrogram.
        session = onnxruntime.InferenceSession(model, options, [(_CUDA, {"use_tf32": 0})])
        if _CUDA in session.get_providers():  # it falls back to the CPU without saying
            session.disable_fallback()
            return session
    raise CallsiftError(
        "ONNX Runtime's CUDA provider is missing or cannot start. Install onnxruntime-gpu in place "
        f"of onnxruntime, with an NVIDIA driver, or leave out {option('device', 'cuda')}."
    )


def onnx(model: Path | bytes, output: str | int, device: Device) -> Encode:
    session = onnx_session(model, device)
    source, outputs = session.get_inputs()[0], [each.name for each in session.get_outputs()]
    name = outputs[output] if isinstance(output, int) and output < len(outputs) else output
    _require_output(name, outputs)
    kind, axes = np.float16 if source.type == "tensor(float16)" else np.float32, len(source.shape)
    return lambda samples: _pooled(
        session.run([name], {source.name: np.array(samples, kind, ndmin=axes)})[0]
    )


def tflite(model: bytes, output: str | int, length: int) -> Encode:
    """`output` is a tensor's name or number. It need not be an output of the model."""
    from ai_edge_litert.interpreter import Interpreter

    plain = Interpreter(model_content=model)
    tensors = {
        each[key]: each["index"] for each in plain.get_tensor_details() for key in ("name", "index")
    }
    named = {each["name"]: each["index"] for each in plain.get_output_details()}
    for signature in list(plain.get_signature_list())[:1]:
        outputs = plain.get_signature_runner(signature).get_output_details()
        named = {name: each["index"] for name, each in outputs.items()}
    if output not in (tensors := tensors | named):
        _require_output(output, list(named))
    is_inner = tensors[output] not in [each["index"] for each in plain.get_output_details()]
    source = plain.get_input_details()[0]
    shape = [1] * (len(source["shape"]) - 1) + [length]

    def started() -> Any:
        with warnings.catch_warnings(action="ignore"):
            interpreter = Interpreter(
                model_content=model, experimental_preserve_all_tensors=is_inner
            )
        interpreter.resize_tensor_input(source["index"], shape, strict=True)
        interpreter.allocate_tensors()
        return interpreter

    mine = _for_each_thread(started)

    def encode(samples: Floats) -> Floats:
        mine().set_tensor(source["index"], samples.reshape(shape))
        mine().invoke()
        return _pooled(mine().get_tensor(tensors[output]))

    return encode


def saved_model(folder: Path, output: str | int) -> Encode:
    if not find_spec("tensorflow"):
        raise CallsiftError(
            f"{folder} needs TensorFlow. Install callsift with its `tensorflow` extra."
        )
    import tensorflow as tf

    model = tf.saved_model.load(str(folder))
    _require_output(output, list(model.signatures["serving_default"].structured_outputs))
    [source] = model.signatures["serving_default"].structured_input_signature[1]
    return lambda samples: _pooled(
        model.signatures["serving_default"](**{source: tf.constant(samples[None])})[output]
    )


def bfloat16_processor() -> str | None:
    """Its name, and OpenVINO's version, if it has the instructions."""
    if not find_spec("openvino"):
        return None
    core = _openvino().Core()
    if "BF16" not in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES"):
        return None
    return f"{core.get_property('CPU', 'FULL_DEVICE_NAME')} {_openvino().get_version()}"


def bfloat16(model: Path) -> Encode:
    settings = {"INFERENCE_PRECISION_HINT": "bf16", "INFERENCE_NUM_THREADS": 1, "NUM_STREAMS": 1}
    settings["ENABLE_CPU_PINNING"] = False
    core = _openvino().Core()
    mine = _for_each_thread(
        lambda: core.compile_model(model, "CPU", settings).create_infer_request()
    )
    return lambda values: _pooled(mine().infer(values, share_inputs=True)[0])


@cache
def _openvino() -> Any:
    # Its model converter, which we do not use, reports home as soon as it is imported.
    for name in ("openvino.tools.ovc", "openvino_telemetry"):
        sys.modules.setdefault(name, None)  # type: ignore[arg-type]
    import openvino

    return openvino


def _for_each_thread(make: Callable[[], T]) -> Callable[[], T]:
    held = threading.local()

    def mine() -> T:
        if not hasattr(held, "value"):
            held.value = make()
        value: T = held.value
        return value

    return mine


def _pooled(output: Any) -> Floats:
    """Some models give an embedding for each frame."""
    values = np.asarray(output, np.float32)
    return np.asarray(values.reshape(-1, values.shape[-1]).mean(axis=0))


def _require_output(output: str | int, outputs: Sequence[str]) -> None:
    if output not in outputs:
        raise CallsiftError(f"The model has no output '{output}'. It has: {', '.join(outputs)}.")
