"""Runs modules that have the declarations of shaders.py."""

import os
import subprocess

import numpy as np

LANES = 64
GROUPS = 3
THREADS = LANES * GROUPS

TABLE = np.random.default_rng(1).integers(0, 1000, 256, dtype=np.uint32)
EXTENTS = [11, 22, 33, 44]


class Device:
    def __enter__(self):
        pipe = subprocess.PIPE
        self.process = subprocess.Popen([os.environ["RUN_SHADER"]], stdin=pipe, stdout=pipe)
        return self

    def __exit__(self, *exception):
        self.process.communicate()

    def run(self, module, n=0, origin=(0, 0, 0, 0)):
        """Gives `size` and then four words of `data` for each invocation. All start as zero."""
        data = np.zeros(1 + 4 * THREADS, np.uint32)
        shape = EXTENTS + list(range(100, 129))
        for part in (np.frombuffer(module, np.uint32), [GROUPS], [*origin, n], data, TABLE, shape):
            self.process.stdin.write(np.array([len(part), *part], np.uint32).tobytes())
        self.process.stdin.flush()
        answer = self.process.stdout.read(data.nbytes)
        assert len(answer) == data.nbytes, "the shader crashed the driver or hung"
        return np.frombuffer(answer, np.uint32)
