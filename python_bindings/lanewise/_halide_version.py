"""Refuses any Halide but the one whose internal classes the extension was compiled against."""

from importlib import metadata

_REQUIRED = "21.0.0"

try:
    _installed = metadata.version("halide")
except metadata.PackageNotFoundError:
    _installed = "none"

if _installed != _REQUIRED:
    raise ImportError(
        f"Lanewise needs Halide {_REQUIRED} (installed: {_installed}). "
        f"Run: pip install halide=={_REQUIRED}"
    )
