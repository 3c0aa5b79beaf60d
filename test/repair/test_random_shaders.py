"""LANEWISE_FUZZ_SEED and LANEWISE_FUZZ_CASES choose other shaders."""

import os
from collections import Counter

import numpy as np
from random_shaders import Shader
from shaders import compile_glsl, optimize, validate

import lanewise

FIRST = int(os.environ.get("LANEWISE_FUZZ_SEED", 1))
SEEDS = range(FIRST, FIRST + int(os.environ.get("LANEWISE_FUZZ_CASES", 60)))

ALL_IN_RANGE = 1000


def check(device, shader, module, name):
    report = lanewise.repair(module)
    for left in report.left:
        assert left.finding.kind == "divergent-barrier", name
        assert not left.reason.startswith("The result would"), f"{name}: {left.reason}"
    if report.left:
        return "left: " + report.left[0].reason
    validate(report.spirv)
    assert lanewise.audit(report.spirv).findings == [], name

    # The limits leave out nobody, parts of a workgroup, a whole one, and everybody.
    for n, limit in [(2, ALL_IN_RANGE), (3, 170), (1, 100), (6, 0)]:
        origin = (limit, 5, 6, 7)
        actual = device.run(report.spirv, n, origin)
        np.testing.assert_array_equal(actual, shader.expected(n, origin), f"{name}, limit {limit}")
        if limit == ALL_IN_RANGE:
            np.testing.assert_array_equal(actual, device.run(module, n, origin), name)
    kinds = {finding.kind for finding in report.repaired}
    return "repaired" if "divergent-barrier" in kinds else "no divergent barrier"


def test_a_repaired_shader_computes_what_it_says(device):
    verdicts = Counter()
    for seed in SEEDS:
        shader = Shader(seed)
        module = compile_glsl(shader.source, *[[], ["-g"], ["--target-env", "spirv1.5"]][seed % 3])
        verdicts[check(device, shader, module, f"seed {seed}")] += 1
        verdicts[check(device, shader, optimize(module), f"seed {seed}, optimized")] += 1
    print(verdicts)
    hazardous = verdicts.total() - verdicts["no divergent barrier"]
    assert verdicts["repaired"] >= max(0.8 * hazardous, len(SEEDS) / 2)
