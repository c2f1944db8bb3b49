"""Running a model file on one segment. A call uses one thread, and many may call at once."""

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
    """Open a one-thread ONNX Runtime session, or raise if the device cannot be used."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # A segment on each core beats all cores on one segment.
    options.log_severity_level = 4
    options.add_free_dimension_override_by_name("batch", 1)
    if device == "cpu":
        return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    if _CUDA in onnxruntime.get_available_providers():
        # TensorFloat-32 has too few bits for a spectrogram.
        session = onnxruntime.InferenceSession(model, options, [(_CUDA, {"use_tf32": 0})])
        if _CUDA in session.get_providers():  # It can fall back to the CPU without saying so.
            session.disable_fallback()
            return session
    raise CallsiftError(
        "ONNX Runtime's CUDA provider is missing or cannot start. Install onnxruntime-gpu in place "
        f"of onnxruntime, with an NVIDIA driver, or leave out {option('device', 'cuda')}."
    )


def onnx(model: Path | bytes, output: str | int, device: Device) -> Encode:
    """Load an ONNX model, whose embedding is the output with this name or position."""
    session = onnx_session(model, device)
    model_input = session.get_inputs()[0]
    outputs = [each.name for each in session.get_outputs()]
    name = outputs[output] if isinstance(output, int) and output < len(outputs) else output
    _require_output(name, outputs)
    dtype = np.float16 if model_input.type == "tensor(float16)" else np.float32
    axes = len(model_input.shape)
    return lambda samples: _pooled(
        session.run([name], {model_input.name: np.array(samples, dtype, ndmin=axes)})[0]
    )


def tflite(model: bytes, output: str | int, length: int) -> Encode:
    """Load a TFLite model.

    Args:
        model: The content of its file.
        output: The name or number of the embedding's tensor, which need not be one of the model's
            outputs.
        length: The number of samples in a segment.
    """
    from ai_edge_litert.interpreter import Interpreter

    inspector = Interpreter(model_content=model)
    tensors = {
        each[key]: each["index"]
        for each in inspector.get_tensor_details()
        for key in ("name", "index")
    }
    named_outputs = {each["name"]: each["index"] for each in inspector.get_output_details()}
    for signature in list(inspector.get_signature_list())[:1]:
        outputs = inspector.get_signature_runner(signature).get_output_details()
        named_outputs = {name: each["index"] for name, each in outputs.items()}
    tensors = tensors | named_outputs
    if output not in tensors:
        _require_output(output, list(named_outputs))
    is_inner = tensors[output] not in [each["index"] for each in inspector.get_output_details()]
    model_input = inspector.get_input_details()[0]
    shape = [1] * (len(model_input["shape"]) - 1) + [length]

    def start_interpreter() -> Any:
        with warnings.catch_warnings(action="ignore"):
            interpreter = Interpreter(
                model_content=model, experimental_preserve_all_tensors=is_inner
            )
        interpreter.resize_tensor_input(model_input["index"], shape, strict=True)
        interpreter.allocate_tensors()
        return interpreter

    thread_interpreter = _for_each_thread(start_interpreter)

    def encode(samples: Floats) -> Floats:
        thread_interpreter().set_tensor(model_input["index"], samples.reshape(shape))
        thread_interpreter().invoke()
        return _pooled(thread_interpreter().get_tensor(tensors[output]))

    return encode


def saved_model(folder: Path, output: str | int) -> Encode:
    """Load a TensorFlow SavedModel, whose embedding is this output of its default signature."""
    if not find_spec("tensorflow"):
        raise CallsiftError(
            f"{folder} needs TensorFlow. Install callsift with its `tensorflow` extra."
        )
    import tensorflow as tf

    model = tf.saved_model.load(str(folder))
    _require_output(output, list(model.signatures["serving_default"].structured_outputs))
    [input_name] = model.signatures["serving_default"].structured_input_signature[1]
    return lambda samples: _pooled(
        model.signatures["serving_default"](**{input_name: tf.constant(samples[None])})[output]
    )


def bfloat16_processor() -> str | None:
    """Return the processor's name and OpenVINO's version, or None if they cannot run bfloat16."""
    if not find_spec("openvino"):
        return None
    core = _openvino().Core()
    if "BF16" not in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES"):
        return None
    return f"{core.get_property('CPU', 'FULL_DEVICE_NAME')} {_openvino().get_version()}"


def bfloat16(model: Path) -> Encode:
    """Load an ONNX model in OpenVINO, to run on the CPU in bfloat16."""
    settings = {
        "INFERENCE_PRECISION_HINT": "bf16",
        "INFERENCE_NUM_THREADS": 1,
        "NUM_STREAMS": 1,
        "ENABLE_CPU_PINNING": False,
    }
    core = _openvino().Core()
    thread_request = _for_each_thread(
        lambda: core.compile_model(model, "CPU", settings).create_infer_request()
    )
    return lambda values: _pooled(thread_request().infer(values, share_inputs=True)[0])


@cache
def _openvino() -> Any:
    # Its model converter, which we do not use, reports home as soon as it is imported.
    for name in ("openvino.tools.ovc", "openvino_telemetry"):
        sys.modules.setdefault(name, None)  # type: ignore[arg-type]
    import openvino

    return openvino


def _for_each_thread(make: Callable[[], T]) -> Callable[[], T]:
    """Return a function that gives each thread its own result of `make`, made on first use."""
    storage = threading.local()

    def get() -> T:
        if not hasattr(storage, "value"):
            storage.value = make()
        value: T = storage.value
        return value

    return get


def _pooled(output: Any) -> Floats:
    """Average a model's output into one embedding, because some give one for each frame."""
    values = np.asarray(output, np.float32)
    return np.asarray(values.reshape(-1, values.shape[-1]).mean(axis=0))


def _require_output(output: str | int, outputs: Sequence[str]) -> None:
    if output not in outputs:
        raise CallsiftError(f"The model has no output '{output}'. It has: {', '.join(outputs)}.")
