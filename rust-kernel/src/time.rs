//! Written times: whole millionths of the model's time unit.

/// A time as the log writes it, in millionths.
pub(crate) type Ticks = u64;

pub(crate) const TICKS_PER_UNIT: u64 = 1_000_000;

/// The latest time that a log can hold.
pub(crate) const MAX_TIME: f64 = 1e12;

/// Rounds a time in `0..=MAX_TIME` from its exact binary value. A tie goes up.
#[inline]
pub(crate) fn ticks(t: f64) -> Ticks {
    // From 2^52 on there are no fractions, so adding it rounds, and leaves the whole number in the last bits.
    const NO_FRACTIONS: f64 = (1u64 << 52) as f64;
    let product = t * TICKS_PER_UNIT as f64;
    let rounded = product + NO_FRACTIONS;
    let whole = rounded.to_bits().wrapping_sub(NO_FRACTIONS.to_bits());
    // A double of this size holds a tie exactly, so the product may be rounded onto one, but never past it.
    if whole < 1 << 51 && (product - (rounded - NO_FRACTIONS)).abs() < 0.5 { whole } else { exact_ticks(t) }
}

#[cold]
fn exact_ticks(t: f64) -> Ticks {
    let bits = t.to_bits();
    // t = mantissa / 2^shift, and the range puts shift above 12.
    let shift = 1075u64.saturating_sub((bits >> 52) & 0x7ff).clamp(1, 127);
    let mantissa = (bits & ((1 << 52) - 1)) | (1 << 52);
    let halves = (u128::from(mantissa) * u128::from(TICKS_PER_UNIT)) >> (shift - 1);
    ((halves + 1) >> 1) as Ticks
}

/// The unit of a model's times, and of the period that rates are quoted over.
#[derive(Clone, Copy, Debug, PartialEq, serde::Deserialize, serde::Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) enum TimeUnit {
    S,
    Min,
    H,
    Day,
}

impl TimeUnit {
    pub(crate) fn seconds(self) -> f64 {
        match self {
            Self::S => 1.0,
            Self::Min => 60.0,
            Self::H => 3600.0,
            Self::Day => 86400.0,
        }
    }

    /// The longest unit that fits in `horizon`, and its length in this unit.
    pub(crate) fn period(self, horizon: f64) -> (Self, f64) {
        let fits = |unit: &Self| unit.seconds() <= horizon * self.seconds();
        let period = [Self::Day, Self::H, Self::Min].into_iter().find(fits).unwrap_or(Self::S);
        (period, period.seconds() / self.seconds())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_rounding_is_the_exact_one() {
        for n in 0..200_000u64 {
            let near_a_tie = (((n * n * 31) << (n % 12)) as f64 + 0.5) / 1e6;
            for t in [near_a_tie.next_down(), near_a_tie, near_a_tie.next_up(), near_a_tie * 1.000_000_1] {
                assert_eq!(ticks(t), exact_ticks(t));
            }
        }
    }

    #[test]
    fn a_subnormal_time_is_zero() {
        assert_eq!(ticks(5e-324), 0);
    }

    #[test]
    fn rates_are_quoted_over_the_longest_unit_that_fits() {
        assert_eq!(TimeUnit::Min.period(1440.0), (TimeUnit::Day, 1440.0));
        assert_eq!(TimeUnit::Min.period(480.0), (TimeUnit::H, 60.0));
        assert_eq!(TimeUnit::Day.period(0.5), (TimeUnit::H, 1.0 / 24.0));
    }
}
