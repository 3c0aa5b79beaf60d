"""Times PyTorch, and so cuBLAS, on the shapes of cooperation_bench and by its method."""

import timeit
from collections.abc import Callable

import torch

CALLS = 10
SIDE = 4096


def milliseconds(call: Callable[[], object]) -> float:
    def batch() -> None:
        for _ in range(CALLS):
            call()
        torch.cuda.synchronize()

    return 1e3 * min(timeit.repeat(batch, number=1, repeat=30)) / CALLS


def main() -> None:
    torch.backends.cuda.matmul.allow_tf32 = False
    table = torch.randint(16, (16384, SIDE), device="cuda").float()
    floats = torch.randint(16, (2, SIDE, SIDE), device="cuda").float()
    halves = floats.half()
    octets = torch.randint(-128, 128, (2, SIDE, SIDE), device="cuda", dtype=torch.int8)
    rows: dict[str, Callable[[], object]] = {
        "atomic_row_sum/float32": lambda: table.sum(1),
        "softmax/float32": lambda: table.softmax(1),
        "product/float32": lambda: floats[0] @ floats[1],
        "product/float16": lambda: halves[0] @ halves[1],
        "product/int8": lambda: torch._int_mm(octets[0], octets[1]),
    }
    print(f"{'ms a call':24}{'PyTorch':>10}")
    for name, call in rows.items():
        print(f"{name:24}{milliseconds(call):10.4f}")


if __name__ == "__main__":
    main()
