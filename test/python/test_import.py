import subprocess
import sys
from pathlib import Path


def test_another_halide_is_refused(tmp_path: Path) -> None:
    record = tmp_path / "halide-22.0.0.dist-info"
    record.mkdir()
    (record / "METADATA").write_text("Name: halide\nVersion: 22.0.0\n")

    command = [sys.executable, "-c", "import lanewise"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert "ImportError: Lanewise needs Halide 21.0.0 (installed: 22.0.0)" in result.stderr
