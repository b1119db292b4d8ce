//! A mean over replications, with Student's confidence interval.

use std::f64::consts::{FRAC_PI_2, SQRT_2};

use serde::Serialize;

/// Beyond this many degrees of freedom the normal quantile, with two corrections, is as good as the series.
const MANY: u64 = 1000;

/// A mean over replications, with its confidence interval. A figure with too few values to exist is null.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Estimate {
    /// How many replications had a value.
    n: u64,
    #[cfg_attr(feature = "schema", schemars(with = "Option<f64>"))]
    mean: f64,
    #[cfg_attr(feature = "schema", schemars(with = "Option<f64>"))]
    sd: f64,
    #[cfg_attr(feature = "schema", schemars(with = "Option<f64>"))]
    low: f64,
    #[cfg_attr(feature = "schema", schemars(with = "Option<f64>"))]
    high: f64,
}

/// One estimate for each column of a table with rows of `width`. A NaN is a run that had nothing to measure.
///
/// With a `baseline` of the same shape, the estimates are of the differences from it, run by run.
pub fn estimate(table: &[f64], baseline: Option<&[f64]>, width: usize, confidence: f64) -> Vec<Estimate> {
    let value = |index: usize| {
        table[index] - baseline.map_or(0.0, |baseline| baseline.get(index).copied().unwrap_or(f64::NAN))
    };
    let mut known = (0, f64::NAN);
    let column = |first: usize| {
        // Welford's method.
        let (mut n, mut mean, mut squares) = (0u64, 0.0, 0.0);
        for x in (first..table.len()).step_by(width).map(value).filter(|x| !x.is_nan()) {
            let step = x - mean;
            n += 1;
            mean += step / n as f64;
            squares += step * (x - mean);
        }
        if known.0 != n {
            known = (n, if n > 1 { student(confidence, n - 1) } else { f64::NAN });
        }
        let sd = if n > 1 { (squares / (n - 1) as f64).sqrt() } else { f64::NAN };
        let (mean, half) = (if n > 0 { mean } else { f64::NAN }, known.1 * sd / (n as f64).sqrt());
        Estimate { n, mean, sd, low: mean - half, high: mean + half }
    };
    (0..width).map(column).collect()
}

/// The `t` for which Student's distribution has `confidence` between `-t` and `t`.
fn student(confidence: f64, freedom: u64) -> f64 {
    let v = freedom as f64;
    if freedom > MANY {
        let z = bisect(10.0, &|z| libm::erf(z / SQRT_2) < confidence);
        return z + (z * z + 1.0) * z / (4.0 * v) + ((5.0 * z * z + 16.0) * z * z + 3.0) * z / (96.0 * v * v);
    }
    let angle = bisect(FRAC_PI_2, &|angle| central(angle, freedom) < confidence);
    v.sqrt() * libm::sin(angle) / libm::cos(angle)
}

/// The probability within `sqrt(freedom) * tan(angle)` of zero, by its finite series in the cosine.
fn central(angle: f64, freedom: u64) -> f64 {
    let (sin, cos, odd) = (libm::sin(angle), libm::cos(angle), freedom % 2);
    let (mut term, mut sum) = (if odd == 1 { cos } else { 1.0 }, 0.0);
    for power in (odd..freedom - 1).step_by(2) {
        sum += term;
        term *= cos * cos * (power + 1) as f64 / (power + 2) as f64;
    }
    if odd == 1 { (angle + sin * sum) / FRAC_PI_2 } else { sin * sum }
}

fn bisect(mut high: f64, below: &dyn Fn(f64) -> bool) -> f64 {
    let mut low = 0.0;
    for _ in 0..56 {
        let middle = (low + high) / 2.0;
        if below(middle) { low = middle } else { high = middle }
    }
    high
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantiles_are_those_of_the_printed_tables() {
        let table = [
            (0.95, 1, 12.7062),
            (0.95, 2, 4.3027),
            (0.99, 5, 4.0321),
            (0.9, 30, 1.6973),
            (0.95, 1000, 1.9623),
        ];
        for (confidence, freedom, t) in
            table.into_iter().chain([(0.95, 1001, 1.9623), (0.99, 1 << 40, 2.5758)])
        {
            assert!((student(confidence, freedom) - t).abs() < 6e-5, "{freedom}");
        }
    }
}
