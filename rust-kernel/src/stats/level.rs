//! Adding up the level of a variable, a store or a container.

use super::summary::LevelStats;
use crate::time::Ticks;

#[derive(Clone, Copy, Default)]
pub(crate) struct Level {
    value: f64,
    since: Ticks,
    area: f64,
}

impl Level {
    #[inline(always)]
    pub(crate) fn set(&mut self, t: Ticks, value: f64) {
        *self = Self { value, since: t, area: self.area + self.value * (t - self.since) as i64 as f64 };
    }

    pub(crate) fn restart(&mut self, t: Ticks) {
        (self.since, self.area) = (t, 0.0);
    }

    pub(crate) fn finish(mut self, start: Ticks, end: Ticks) -> LevelStats {
        self.set(end, self.value);
        LevelStats { mean: self.area / (end - start).max(1) as f64, at_end: self.value }
    }
}
