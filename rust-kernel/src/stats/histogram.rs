//! Quantiles of durations in bounded memory.

use crate::time::{TICKS_PER_UNIT, Ticks};

/// Each doubling is cut into 2^7 buckets, so a quantile is within 0.8% of the exact one.
const FINENESS: u32 = 7;
const BUCKETS: usize = 1 << FINENESS;

/// The buckets of one doubling. Each stands for its mean, which is exact when its values are equal.
#[derive(Clone)]
struct Octave {
    counts: [u64; BUCKETS],
    sums: [f64; BUCKETS],
}

#[derive(Clone, Default)]
pub(crate) struct Histogram {
    /// A run's durations lie in only a few, and the rest are never made.
    octaves: Vec<Option<Box<Octave>>>,
}

impl Histogram {
    #[inline(always)]
    pub(crate) fn add(&mut self, duration: Ticks) {
        let dropped = (duration | BUCKETS as u64).ilog2() - FINENESS;
        let index = ((dropped as usize) << FINENESS) + (duration >> dropped) as usize;
        let octave = match self.octaves.get_mut(index / BUCKETS) {
            Some(Some(octave)) => octave,
            _ => self.new_octave(index / BUCKETS),
        };
        octave.counts[index % BUCKETS] += 1;
        octave.sums[index % BUCKETS] += duration as i64 as f64;
    }

    #[cold]
    fn new_octave(&mut self, index: usize) -> &mut Octave {
        self.octaves.resize(self.octaves.len().max(index + 1), None);
        self.octaves[index].insert(Box::new(Octave { counts: [0; BUCKETS], sums: [0.0; BUCKETS] }))
    }

    /// For each percentage, the least value with at least that share of all at or below it, or else NaN.
    pub(crate) fn percentiles<const N: usize>(&self, percentages: [u64; N]) -> [f64; N] {
        let octaves: Vec<(&Octave, u64)> =
            self.octaves.iter().flatten().map(|octave| (&**octave, octave.counts.iter().sum())).collect();
        let total: u64 = octaves.iter().map(|octave| octave.1).sum();
        percentages.map(|percent| {
            let mut rank = (total * percent).div_ceil(100).max(1);
            let mut reaches = |count: u64| {
                let is_reached = count >= rank;
                rank -= if is_reached { 0 } else { count };
                is_reached
            };
            let Some((octave, _)) = octaves.iter().find(|octave| reaches(octave.1)) else { return f64::NAN };
            let bucket = octave.counts.iter().position(|&count| reaches(count)).unwrap_or(0);
            octave.sums[bucket] / octave.counts[bucket] as f64 / TICKS_PER_UNIT as f64
        })
    }
}
