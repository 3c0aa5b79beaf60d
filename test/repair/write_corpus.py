"""Writes random shaders with hazards into a folder, for `make fuzz-audit` to start from."""

import struct
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parent.parent / "audit"))

from random_shaders import Shader
from shaders import compile_glsl, optimize

# The validator's word is not final on a module with this, so invalid ones reach the analysis.
UNKNOWN_CAPABILITY = struct.pack("<II", 2 << 16 | 17, 65000)

for seed in range(100):
    module = compile_glsl(Shader(seed).source)
    module = optimize(module) if seed % 2 else module
    if seed % 3 == 0:
        module = module[:20] + UNKNOWN_CAPABILITY + module[20:]
    Path(sys.argv[1], f"random_{seed}.spv").write_bytes(module)
