"""Dawn, Chromium's WebGPU, which holds to the specification where wgpu is lenient."""

import os
import re

from pydawn import utils, webgpu

from shaders.variants import Variant


class Dawn:
    """Its null adapter, which needs no driver and has exactly WebGPU's default limits."""

    def __init__(self) -> None:
        utils.supported_backends["Null"] = webgpu.WGPUBackendType_Null
        os.environ["BACKEND_TYPE"] = "Null"
        adapter = utils.request_adapter_sync(webgpu.WGPUPowerPreference_Undefined)
        features = [webgpu.WGPUFeatureName_ShaderF16, webgpu.WGPUFeatureName_Subgroups]
        self._device = utils.request_device_sync(adapter, features)

    def refusal(self, variant: Variant) -> str | None:
        """Why Dawn does not compile the variant, if it does not."""
        # wgpu has subgroups without this directive, and refuses it.
        enable = "enable subgroups; " if re.search(r"\bsubgroup[A-Z]", variant.source) else ""
        # The binding takes a string's length for its number of bytes.
        source = (enable + variant.source).encode("ascii", "replace").decode()
        try:
            module = utils.create_shader_module(self._device, source)
            stage = {"module": module, "entry_point": variant.entry_point}
            utils.create_compute_pipeline(self._device, None, stage)
        except RuntimeError as error:
            return str(error).strip()
        return None
