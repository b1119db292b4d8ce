//! ln and exp from the four operations alone, for models in the process language.
//!
//! `simreel/portable/engines/maths.py` does the same operations in the same order. So the kernel and SimPy
//! draw the same times to the last bit, on any platform, and break every tie in the same way.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2};

/// This is ln 2 in two parts. The first is short, so that its products with whole numbers are exact.
const LN2_HIGH: f64 = 2_977_044_471.0 / 4_294_967_296.0;
const LN2_LOW: f64 = 1.908_214_929_270_587_7e-10;

/// 2 to the power of `k`, for `k` from -1022 to 1023.
#[inline(always)]
fn two_to(k: i64) -> f64 {
    f64::from_bits(((k + 1023) as u64) << 52)
}

/// The natural logarithm of a number that is not negative.
#[inline(always)]
pub(crate) fn ln(x: f64) -> f64 {
    // It has no branch, so that the compiler can work out two at once.
    // This k puts x / 2^k from 1/√2 up to √2.
    let exponent = x.to_bits().wrapping_sub(FRAC_1_SQRT_2.to_bits()) & (u64::MAX << 52);
    let k = f64::from((exponent >> 32) as i32 >> 20);
    let f = f64::from_bits(x.to_bits().wrapping_sub(exponent)) - 1.0;
    // ln(1 + f) = 2 atanh(s), whose series is summed in two halves that do not wait for each other.
    let s = f / (2.0 + f);
    let z = s * s;
    let w = z * z;
    let odd = 2.0 / 3.0 + w * (2.0 / 7.0 + w * (2.0 / 11.0 + w * (2.0 / 15.0 + w * (2.0 / 19.0))));
    let even = 2.0 / 5.0 + w * (2.0 / 9.0 + w * (2.0 / 13.0 + w * (2.0 / 17.0 + w * (2.0 / 21.0))));
    let value = k * LN2_HIGH + (f - (s * (f - (z * odd + w * even)) - k * LN2_LOW));
    if x < 1e-300 { f64::NEG_INFINITY } else { value }
}

/// The same number as `libm::log` gives, to the last bit, for an `x` from 2^-53 to 1.
///
/// The method and its coefficients are those of Sun's fdlibm, which libm follows. With no branch for other
/// values, the compiler can work out two at once.
#[inline(always)]
pub(crate) fn library_ln_of_fraction(x: f64) -> f64 {
    const NEAR_ROOT_OF_HALF: u64 = 0x3fe6_a09e << 32;
    const ODD: [f64; 4] =
        [0.666_666_666_666_673_5, 0.285_714_287_436_623_9, 0.181_835_721_616_180_5, 0.147_981_986_051_165_86];
    const EVEN: [f64; 3] = [0.399_999_999_994_094_2, 0.222_221_984_321_497_84, 0.153_138_376_992_093_73];
    let exponent = x.to_bits().wrapping_sub(NEAR_ROOT_OF_HALF) & (u64::MAX << 52);
    let k = f64::from((exponent >> 32) as i32 >> 20);
    let f = f64::from_bits(x.to_bits().wrapping_sub(exponent)) - 1.0;
    let (s, half_square) = (f / (2.0 + f), 0.5 * f * f);
    let z = s * s;
    let w = z * z;
    let odd = z * (ODD[0] + w * (ODD[1] + w * (ODD[2] + w * ODD[3])));
    let even = w * (EVEN[0] + w * (EVEN[1] + w * EVEN[2]));
    s * (half_square + (odd + even)) + k * LN2_LOW - half_square + f + k * LN2_HIGH
}

/// e to the power of `x`.
pub(crate) fn exp(x: f64) -> f64 {
    /// The series' coefficients, from 1/13! to 1/0!.
    const TERMS: [f64; 14] = {
        let (mut terms, mut factorial, mut n) = ([1.0; 14], 1.0, 1);
        while n < 14 {
            factorial *= n as f64;
            terms[13 - n] = 1.0 / factorial;
            n += 1;
        }
        terms
    };
    if x.abs() >= 700.0 {
        return if x < 0.0 { 0.0 } else { f64::INFINITY };
    }
    let k = (x / LN_2 + 0.5).floor();
    let rest = x - k * LN2_HIGH - k * LN2_LOW;
    TERMS.iter().fold(0.0, |sum, term| sum * rest + term) * two_to(k as i64)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::random::fold;

    #[test]
    fn the_logarithm_of_a_fraction_is_the_librarys() {
        let random = (0..300_000).map(|n| (fold(7, n) >> (11 + n % 53)).max(1) as f64 / 2f64.powi(53));
        let edges =
            (0..53).flat_map(|n| [1.0, FRAC_1_SQRT_2, 0.707_106_590_270_996_1].map(|x| x / 2f64.powi(n)));
        for x in random.chain(edges.flat_map(|x| [x, x.next_down()])) {
            assert_eq!(library_ln_of_fraction(x).to_bits(), libm::log(x).to_bits(), "{x}");
        }
    }

    #[test]
    fn they_are_within_a_few_units_in_the_last_place() {
        for n in 1..20_000 {
            let x = f64::from(n) / 997.0;
            for x in [x, x * 1e-12, x * 1e9] {
                assert!((ln(x) - libm::log(x)).abs() <= 4e-16 * libm::log(x).abs(), "ln {x}");
            }
            assert!((exp(x - 10.0) / libm::exp(x - 10.0) - 1.0).abs() <= 5e-16, "exp {x}");
        }
    }
}
