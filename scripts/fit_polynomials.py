"""Fits the polynomials of src/math, and prints their coefficients as C++.

Each one interpolates its function at Chebyshev nodes, which comes within a small factor of the best
possible error. To trade speed for accuracy, change a count of terms here, paste the result, and run
the tests of the float functions.
"""

import struct
from collections.abc import Callable
from typing import Any, NamedTuple

import mpmath

mpmath.mp.dps = 60

Function = Callable[[Any], Any]


class Polynomial(NamedTuple):
    function: Function
    low: str
    high: str
    float32_terms: int
    float64_terms: int


def odd_tail(function: Function) -> Function:
    """The p for which function(x) is x + x^3 p(x^2)."""
    return lambda square: (function(mpmath.sqrt(square)) / mpmath.sqrt(square) - 1) / square


def even_tail(function: Function) -> Function:
    """The p for which function(x) is 1 + x^2 p(x^2)."""
    return lambda square: (function(mpmath.sqrt(square)) - 1) / square


def exp_tail(x: mpmath.mpf) -> mpmath.mpf:
    """(exp(x) - 1 - x) / x^2, in a form that holds at zero too."""
    return mpmath.hyp1f1(1, 3, x) / 2


POLYNOMIALS = {
    "exp": Polynomial(exp_tail, "-0.347", "0.347", 5, 10),
    "log": Polynomial(lambda square: 2 * odd_tail(mpmath.atanh)(square), "0", "0.0296", 3, 8),
    "sinh": Polynomial(odd_tail(mpmath.sinh), "0", "1", 4, 7),
    "tanh": Polynomial(odd_tail(mpmath.tanh), "0", "0.391", 5, 11),
    "sin": Polynomial(odd_tail(mpmath.sin), "0", "0.621", 3, 6),
    "cos": Polynomial(even_tail(mpmath.cos), "0", "0.621", 4, 7),
    "atan": Polynomial(odd_tail(mpmath.atan), "0", "1", 9, 20),
    "asin": Polynomial(odd_tail(mpmath.asin), "0", "0.25", 5, 13),
}


def fit(polynomial: Polynomial, terms: int) -> list[float]:
    """The coefficients, with the highest power first."""
    interval = [mpmath.mpf(polynomial.low), mpmath.mpf(polynomial.high)]
    return [float(value) for value in mpmath.chebyfit(polynomial.function, interval, terms)]


def shortest_float32(value: float) -> str:
    bits = struct.pack("f", value)
    texts = (f"{struct.unpack('f', bits)[0]:.{digits}g}" for digits in range(1, 10))
    return next(text for text in texts if struct.pack("f", float(text)) == bits)


def main() -> None:
    for name, polynomial in POLYNOMIALS.items():
        float32 = ", ".join(map(shortest_float32, fit(polynomial, polynomial.float32_terms)))
        float64 = ", ".join(map(repr, fit(polynomial, polynomial.float64_terms)))
        print(f"const Coefficients {name}_coefficients{{{{{float32}}}, {{{float64}}}}};")


if __name__ == "__main__":
    main()
