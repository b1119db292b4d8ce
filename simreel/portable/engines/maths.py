"""ln and exp from the four operations alone, for models in the process language.

rust-kernel/src/engine/maths.rs does the same operations in the same order, and says why.
"""

from math import factorial, floor, frexp, inf, ldexp

from simreel.portable.engines.sampling import Maths

_LN2 = 0.6931471805599453
_LN2_HIGH = 2977044471 / 2**32
_LN2_LOW = 1.9082149292705877e-10
_ROOT_OF_A_HALF = 0.7071067811865476
_EXP_TERMS = [1 / factorial(n) for n in range(13, -1, -1)]


def _ln(x: float) -> float:
    if x < 1e-300:
        return -inf
    mantissa, k = frexp(x)
    if mantissa < _ROOT_OF_A_HALF:
        mantissa, k = 2 * mantissa, k - 1
    f = mantissa - 1.0
    s = f / (2.0 + f)
    z = s * s
    w = z * z
    odd = 2 / 3 + w * (2 / 7 + w * (2 / 11 + w * (2 / 15 + w * (2 / 19))))
    even = 2 / 5 + w * (2 / 9 + w * (2 / 13 + w * (2 / 17 + w * (2 / 21))))
    return k * _LN2_HIGH + (f - (s * (f - (z * odd + w * even)) - k * _LN2_LOW))


def _exp(x: float) -> float:
    if abs(x) >= 700:
        return 0.0 if x < 0 else inf
    k = floor(x / _LN2 + 0.5)
    rest = x - k * _LN2_HIGH - k * _LN2_LOW
    total = 0.0
    for term in _EXP_TERMS:
        total = total * rest + term
    return ldexp(total, k)


OWN = Maths(_ln, _exp)
