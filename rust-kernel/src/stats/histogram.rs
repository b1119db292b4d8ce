//! Quantiles of durations in bounded memory.

use crate::time::{TICKS_PER_UNIT, Ticks};

/// Each doubling is cut into 2^7 buckets, so a quantile is within 0.8% of the exact one.
const FINENESS: u32 = 7;

#[derive(Clone, Default)]
pub(crate) struct Histogram {
    /// A count and a sum for each. A bucket stands for its mean, which is exact when its values are equal.
    buckets: Vec<(u64, f64)>,
}

impl Histogram {
    #[inline]
    pub(crate) fn add(&mut self, duration: Ticks) {
        let dropped = (Ticks::BITS - duration.leading_zeros()).saturating_sub(FINENESS + 1);
        let index = ((dropped as usize) << FINENESS) + (duration >> dropped) as usize;
        if index >= self.buckets.len() {
            self.buckets.resize(index + 1, (0, 0.0));
        }
        self.buckets[index].0 += 1;
        self.buckets[index].1 += duration as f64;
    }

    /// The least value with at least `percent` of all at or below it; NaN when there is none.
    pub(crate) fn percentile(&self, percent: u64) -> f64 {
        let rank = (self.buckets.iter().map(|bucket| bucket.0).sum::<u64>() * percent).div_ceil(100).max(1);
        let mut seen = 0;
        let found = self.buckets.iter().find(|bucket| {
            seen += bucket.0;
            seen >= rank
        });
        found.map_or(f64::NAN, |&(count, sum)| sum / count as f64 / TICKS_PER_UNIT as f64)
    }
}
