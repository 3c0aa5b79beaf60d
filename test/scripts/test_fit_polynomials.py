import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def coefficients_in(text: str) -> dict[str, list[float]]:
    tables = re.findall(r"const Coefficients (\w+)\{(.*?)\};", text, re.DOTALL)
    return {name: list(map(float, re.findall(r"[-\d.e]+", body))) for name, body in tables}


def test_the_script_gives_the_coefficients_that_are_in_use() -> None:
    script = ROOT / "scripts" / "fit_polynomials.py"
    fitted = coefficients_in(subprocess.check_output([sys.executable, script], text=True))
    sources = "".join(path.read_text() for path in (ROOT / "src" / "math").glob("*.cpp"))

    assert "exp_coefficients" in fitted
    assert fitted == coefficients_in(sources)
