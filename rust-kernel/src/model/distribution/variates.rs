//! The methods that turn uniform draws into draws of other distributions.

use std::array::from_fn;

use crate::engine::random::{Maths, Uniform};

#[inline(always)]
pub(super) fn one_of(values: &[f64], random: &mut impl Uniform) -> f64 {
    *values.get((random.uniform() * f64::from(values.len() as u32)) as u32 as usize).unwrap_or(&values[0])
}

/// Marsaglia's polar method, keeping one of its pair.
#[inline(always)]
pub(super) fn standard_normal(random: &mut impl Uniform) -> f64 {
    normal_from(point_in_the_circle(random), random.maths())
}

/// The same, for each of several streams.
#[inline(always)]
pub(super) fn standard_normals<const N: usize>(streams: &mut [impl Uniform; N]) -> [f64; N] {
    let points: [_; N] = from_fn(|index| point_in_the_circle(&mut streams[index]));
    from_fn(|index| normal_from(points[index], streams[index].maths()))
}

/// One coordinate of a random point in the unit circle, and the square of its distance from the centre.
#[inline(always)]
fn point_in_the_circle(random: &mut impl Uniform) -> (f64, f64) {
    loop {
        let (x, y) = (2.0 * random.uniform() - 1.0, 2.0 * random.uniform() - 1.0);
        let square = x * x + y * y;
        if square > 0.0 && square < 1.0 {
            return (x, square);
        }
    }
}

#[inline(always)]
fn normal_from((x, square): (f64, f64), maths: Maths) -> f64 {
    x * (-2.0 * maths.ln(square) / square).sqrt()
}

/// Marsaglia and Tsang's method, for a shape of at least 1.
pub(super) fn gamma(shape: f64, random: &mut impl Uniform) -> f64 {
    loop {
        if let Some(value) = try_gamma(standard_normal(random), shape, random) {
            return value;
        }
    }
}

/// The same, when its first normal draw has been made.
#[inline(always)]
pub(super) fn gamma_from(z: f64, shape: f64, random: &mut impl Uniform) -> f64 {
    try_gamma(z, shape, random).unwrap_or_else(|| gamma(shape, random))
}

#[inline(always)]
fn try_gamma(z: f64, shape: f64, random: &mut impl Uniform) -> Option<f64> {
    let d = shape - 1.0 / 3.0;
    let root = 1.0 + z / (9.0 * d).sqrt();
    let v = root * root * root;
    if v <= 0.0 {
        return None;
    }
    let (draw, maths) = (1.0 - random.uniform(), random.maths());
    // Their squeeze spares most of the logarithms. With this margin, it accepts only what they would.
    let is_well_inside = d < 1e6 && draw < 0.999_999 - 0.0331 * (z * z) * (z * z);
    (is_well_inside || maths.ln(draw) < z * z / 2.0 + d * (1.0 - v + maths.ln(v))).then_some(d * v)
}
