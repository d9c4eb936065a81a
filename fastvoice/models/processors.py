"""What computes the language model."""

import ctypes
import importlib.util
from pathlib import Path

from stages.support.settings import LlmSettings, thread_count

GPU_BACKENDS = ("cuda", "hip", "vulkan", "sycl")


def _llama_library(name: str) -> Path | None:
    spec = importlib.util.find_spec("llama_cpp")
    return next(Path(spec.origin).with_name("lib").glob(f"lib{name}.*"), None) if spec and spec.origin else None


def llama_is_built_for_a_gpu() -> bool:
    """Such a library is large, so it is not loaded to ask."""
    return any(_llama_library(f"ggml-{backend}") for backend in GPU_BACKENDS)


def _llama_device() -> str:
    """A GPU if it finds one, or else the processor."""
    ggml = ctypes.CDLL(str(_llama_library("ggml")))
    ggml.ggml_backend_init_best.restype = ggml.ggml_backend_get_device.restype = ctypes.c_void_p
    ggml.ggml_backend_dev_description.restype = ctypes.c_char_p
    backend = ctypes.c_void_p(ggml.ggml_backend_init_best())
    name: bytes = ggml.ggml_backend_dev_description(ctypes.c_void_p(ggml.ggml_backend_get_device(backend)))
    ggml.ggml_backend_free(backend)
    return name.decode().strip()


def describe(llm: LlmSettings) -> str:
    if llm.url:
        return "the language model runs on its server"
    if llm.engine == "llama.cpp":
        device = _llama_device()
    elif llm.engine == "mlx-lm":
        import mlx.core as mx

        device = f"the {mx.default_device().type.name.upper()}"
    else:
        device = f"{thread_count(llm.threads)} cores of the CPU"
    return f"the language model runs on {device}, with {llm.engine}"
