//! Distributions of gaps and service times.

use crate::header::{DistributionForm, Header};
use crate::random::Pcg32;
use crate::{Error, Result};

pub(crate) enum Distribution {
    Fixed(f64),
    Exponential(f64),
}

impl Distribution {
    pub(crate) fn new(form: &DistributionForm, header: &Header) -> Result<Self> {
        let distribution = match form {
            DistributionForm::Fixed(time) => Self::Fixed(header.value(time)?),
            DistributionForm::Exponential(mean) => Self::Exponential(header.value(mean)?),
        };
        let valid = match distribution {
            Self::Fixed(time) => time >= 0.0,
            Self::Exponential(mean) => mean > 0.0,
        };
        valid.then_some(distribution).ok_or_else(|| Error::invalid("a distribution is out of range"))
    }

    pub(crate) fn mean(&self) -> f64 {
        match *self {
            Self::Fixed(mean) | Self::Exponential(mean) => mean,
        }
    }

    #[inline]
    pub(crate) fn sample(&self, random: &mut Pcg32) -> f64 {
        match *self {
            Self::Fixed(time) => time,
            Self::Exponential(mean) => -mean * random.logarithm(),
        }
    }
}
