"""Writes random shaders with hazards into a folder, for `make fuzz-audit` to start from."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parent.parent / "audit"))

from random_shaders import Shader
from shaders import compile_glsl, optimize

for seed in range(100):
    module = compile_glsl(Shader(seed).source)
    Path(sys.argv[1], f"random_{seed}.spv").write_bytes(optimize(module) if seed % 2 else module)
