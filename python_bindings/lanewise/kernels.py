"""What Lanewise made of a kernel. Later releases may add members, and may reword any text."""

from dataclasses import dataclass, field
from enum import Enum

import halide as hl


@dataclass(frozen=True)
class MemoryAccess:
    """One load, store or atomic update of Halide's, and the device's accesses that stand for it."""

    # The values of the enumerations in this file are those of compiled_kernel.h.
    class Kind(Enum):
        Load, Store, Atomic = range(3)

    class Limit(Enum):
        """What keeps the device's accesses from being wider."""

        Nothing, Lanes, Stride, Gather, Masked, Atomic, Alignment, SharedArray, Private = range(9)

    kind: Kind
    buffer: str
    type: str
    """Such as "uint8x16"."""
    widths: list[int]
    """The size of each of the device's accesses, in bytes."""
    limit: Limit
    reason: str
    """The limit in words, with the argument or variable that is behind it."""


@dataclass(frozen=True)
class KernelVariant:
    """One form of a kernel. A launch runs the first that suits its arguments and the device.

    All but `ir` is empty where Halide's own code generator prints the kernel.
    """

    ir: str = field(repr=False)
    """The kernel after the last pass."""
    spirv: bytes = field(repr=False)
    spirv_text: str = field(repr=False)
    preconditions: list[str]
    accesses: list[MemoryAccess]
    features: list[str] = field(default_factory=list)
    """What a device needs for it, by Vulkan's names, such as "shaderFloat16", or "Metal 2.3"."""
    source: str = field(default="", repr=False)
    """In the Metal Shading Language. It is empty for Vulkan, as `spirv` is for Metal."""


@dataclass(frozen=True)
class LaneGroups:
    """A width of vector that a kernel had, and the lanes of the groups that it is cut into."""

    lanes: int
    groups: list[int]


@dataclass(frozen=True)
class KernelExit:
    """A place where a thread may stop, or sit out, while others go on."""

    class Lowering(Enum):
        Return, Guard, Vote = range(3)

    what: str
    lowering: Lowering
    reason: str


@dataclass(frozen=True)
class CompiledKernel:
    """Printing one gives its summary."""

    name: str
    """The stage that the kernel computes: "blur", or "blur.update(0)"."""
    device_api: hl.DeviceAPI
    variants: list[KernelVariant]
    """Fastest first. The last assumes nothing."""
    vectors: list[LaneGroups]
    """Widest first."""
    exits: list[KernelExit]
    summary: str = field(repr=False)
    threads: tuple[int, int, int] = (1, 1, 1)
    """In a block, x to z. Zero stands for a number that is known only at run time."""
    shared_bytes: int = 0
    """For a block, without optional features. Arrays of run-time size are not counted."""
    has_run_time_shared_bytes: bool = False
    bindings: list[str] = field(default_factory=list)
    """The storage buffers that a launch binds. Checks add "lanewise.status"."""
    features: list[str] = field(default_factory=list)
    """What a device needs to run every launch: the features of the last variant."""
    widened_by: int = 1
    """The threads of the schedule whose work one thread does, in a launch that is large enough."""
    not_widened_because: str = ""
    """If that is one, what stood in the way."""
    uses_matrices: bool = False
    """Whether a variant multiplies with cooperative matrices, for the devices that have them."""
    no_matrices_because: str = ""
    """If none does, although the kernel has a sum of products, what stood in the way."""

    def __str__(self) -> str:
        return self.summary
