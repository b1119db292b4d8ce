//! Distributions of times and of other values. The same methods, draw for draw, are in the Python and
//! TypeScript samplers.

mod variates;

use std::array::from_fn;
use std::f64::consts::{SQRT_2, TAU};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::expression::{Expression, Scope};
use super::header::Header;
use super::written::{WrittenDistribution, WrittenRates};
use crate::engine::random::{Maths, Uniform};
use crate::error::{Kind, require};
use crate::{Error, Result};
use variates::{gamma, gamma_from, one_of, standard_normal, standard_normals};

/// A distribution, with the arguments that docs/models.md lists for it.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct Distribution {
    kind: DistributionKind,
    /// There are none if any reads the state.
    args: Vec<f64>,
    /// Its arguments if any reads the state, and otherwise none.
    pub(crate) expressions: Vec<Expression>,
    /// Whether it is of an assignment's values, which may be negative, and not of times.
    is_signed: bool,
    #[serde(skip)]
    sampler: Sampler,
}

#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) enum DistributionKind {
    Fixed,
    Exponential,
    Uniform,
    Triangular,
    Normal,
    Lognormal,
    Gamma,
    Weibull,
    Empirical,
}

/// A distribution in the form that is quickest to draw from.
enum Sampler {
    Fixed(f64),
    Exponential(f64),
    Uniform {
        low: f64,
        high: f64,
    },
    Triangular {
        low: f64,
        mode: f64,
        high: f64,
    },
    Normal {
        mean: f64,
        sd: f64,
    },
    /// A normal that is not drawn again when it is negative.
    SignedNormal {
        mean: f64,
        sd: f64,
    },
    /// With the mean and deviation of its logarithm.
    Lognormal {
        mu: f64,
        sigma: f64,
    },
    Gamma {
        shape: f64,
        scale: f64,
    },
    Weibull {
        shape: f64,
        scale: f64,
    },
    Empirical(Vec<f64>),
}

impl Distribution {
    /// Fails when it is unknown, or when arguments that read no state do not suit it.
    pub(crate) fn new(
        written: &WrittenDistribution,
        scope: &mut dyn Scope,
        maths: Maths,
        is_signed: bool,
    ) -> Result<Self> {
        let out_of_range = || Error::new(Kind::BadValue, "a distribution is unknown or out of range");
        let (name, arguments) =
            written.first_key_value().filter(|_| written.len() == 1).ok_or_else(out_of_range)?;
        let mut kind =
            DistributionKind::deserialize(Value::from(name.as_str())).map_err(|_| out_of_range())?;
        let arguments = arguments.as_array().map_or(std::slice::from_ref(arguments), |list| list);
        let expressions: Vec<Expression> =
            arguments.iter().map(|argument| Expression::compile(argument, scope)).collect::<Result<_>>()?;
        let Some(mut args) = expressions.iter().map(Expression::constant).collect::<Option<Vec<f64>>>()
        else {
            Sampler::new(kind, &vec![1.0; expressions.len()], maths, is_signed).ok_or_else(out_of_range)?;
            return Ok(Self {
                kind,
                args: Vec::new(),
                expressions,
                is_signed,
                sampler: Sampler::Fixed(f64::NAN),
            });
        };
        let sampler = Sampler::new(kind, &args, maths, is_signed)
            .filter(|sampler| sampler.mean().is_finite())
            .ok_or_else(out_of_range)?;
        // One with next to no spread is a fixed time on every engine, and draws nothing.
        if let Sampler::Fixed(time) = sampler {
            (kind, args) = (DistributionKind::Fixed, vec![time]);
        }
        Ok(Self { kind, args, expressions: Vec::new(), is_signed, sampler })
    }

    pub(crate) fn reads_state(&self) -> bool {
        !self.expressions.is_empty()
    }

    /// The expression that it is, if it is `fixed` and reads the state.
    #[inline(always)]
    pub(crate) fn only_expression(&self) -> Option<&Expression> {
        self.expressions.first().filter(|_| matches!(self.kind, DistributionKind::Fixed))
    }

    /// All the values that it can take, each as likely as the next, if they are a list.
    pub(crate) fn listed_values(&self) -> Option<&[f64]> {
        let is_listed = matches!(self.kind, DistributionKind::Fixed | DistributionKind::Empirical);
        (is_listed && !self.reads_state()).then_some(&self.args)
    }

    /// One draw with these values of its expressions. Fails with words to follow its key if they do not suit
    /// it.
    pub(crate) fn sample_with(
        &self,
        args: &[f64],
        random: &mut impl Uniform,
    ) -> std::result::Result<f64, String> {
        use DistributionKind::{Exponential, Gamma, Lognormal, Normal};
        match Sampler::new(self.kind, args, random.maths(), self.is_signed) {
            Some(sampler) => Ok(sampler.sample(random)),
            None if matches!(self.kind, Exponential | Normal | Lognormal | Gamma)
                && args.iter().all(|&arg| arg == 0.0) =>
            {
                Ok(0.0)
            }
            None if !self.is_signed && args.iter().any(|&arg| arg < 0.0) => Err("is negative".to_owned()),
            None => Err(format!(
                "has the arguments {}, which do not suit it,",
                crate::json::text(&args).unwrap_or_default()
            )),
        }
    }

    /// Its one value, if it needs no random numbers.
    #[inline(always)]
    pub(crate) fn fixed_value(&self) -> Option<f64> {
        if let Sampler::Fixed(value) = self.sampler { Some(value) } else { None }
    }

    /// It is NaN for one that reads the state.
    pub(crate) fn mean(&self) -> f64 {
        self.sampler.mean()
    }

    /// The variance of its values, or a little more.
    pub(crate) fn variance(&self) -> f64 {
        let (mean, square) = (self.mean(), |x: f64| x * x);
        match self.sampler {
            Sampler::Fixed(_) => 0.0,
            Sampler::Exponential(_) => square(mean),
            Sampler::Uniform { low, high } | Sampler::Triangular { low, high, .. } => {
                square(high - low) / 12.0
            }
            Sampler::Normal { sd, .. } | Sampler::SignedNormal { sd, .. } => square(sd),
            Sampler::Lognormal { sigma, .. } => square(mean) * (libm::exp(square(sigma)) - 1.0),
            Sampler::Gamma { scale, .. } => mean * scale,
            Sampler::Weibull { shape, scale } => {
                square(scale) * libm::exp(libm::lgamma(1.0 + 2.0 / shape)) - square(mean)
            }
            Sampler::Empirical(ref values) => {
                values.iter().map(|value| square(value - mean)).sum::<f64>() / values.len() as f64
            }
        }
    }

    pub(crate) fn is_exponential(&self) -> bool {
        matches!(self.sampler, Sampler::Exponential(_))
    }

    #[inline(always)]
    pub(crate) fn sample(&self, mut random: impl Uniform) -> f64 {
        match self.sampler {
            Sampler::Fixed(time) => time,
            Sampler::Exponential(mean) => -mean * random.logarithm(),
            _ => self.sampler.sample(&mut random),
        }
    }

    /// One draw from each of several streams.
    #[inline(always)]
    pub(crate) fn sample_each<const N: usize>(&self, mut streams: [impl Uniform; N]) -> [f64; N] {
        // Each stage is a short loop of its own, so that the processor works on several draws at once.
        let maths = streams[0].maths();
        match self.sampler {
            Sampler::Exponential(mean) => {
                let uniforms: [f64; N] = from_fn(|index| streams[index].uniform());
                from_fn(|index| -mean * maths.ln_of_rest(uniforms[index]))
            }
            Sampler::Lognormal { mu, sigma } => {
                standard_normals(&mut streams).map(|z| maths.exp(mu + sigma * z))
            }
            Sampler::Gamma { shape, scale } if shape >= 1.0 => {
                let normals = standard_normals(&mut streams);
                from_fn(|index| gamma_from(normals[index], shape, &mut streams[index]) * scale)
            }
            Sampler::Empirical(ref values) => from_fn(|index| one_of(values, &mut streams[index])),
            _ => from_fn(|index| self.sampler.sample(&mut streams[index])),
        }
    }
}

impl Sampler {
    /// Returns nothing when the arguments do not suit the distribution.
    fn new(kind: DistributionKind, args: &[f64], maths: Maths, is_signed: bool) -> Option<Self> {
        use DistributionKind as Named;
        let is_never_negative = matches!(kind, Named::Lognormal | Named::Gamma);
        if (!is_signed || is_never_negative) && args.iter().any(|&value| value < 0.0) {
            return None;
        }
        Some(match (kind, args) {
            (Named::Normal, &[mean, sd]) if is_signed => {
                return (sd >= 0.0).then_some(Self::SignedNormal { mean, sd });
            }
            (Named::Fixed, &[time]) => Self::Fixed(time),
            (Named::Exponential, &[mean]) if mean > 0.0 => Self::Exponential(mean),
            (Named::Uniform, &[low, high]) if low <= high => Self::Uniform { low, high },
            (Named::Triangular, &[low, mode, high]) if low <= mode && mode <= high => {
                Self::Triangular { low, mode, high }
            }
            (Named::Normal | Named::Lognormal | Named::Gamma, &[mean, sd])
                if mean > 0.0 && sd <= mean * 1e-9 =>
            {
                Self::Fixed(mean)
            }
            (Named::Normal, &[mean, sd]) if mean > 0.0 => Self::Normal { mean, sd },
            (Named::Lognormal, &[mean, sd]) if mean > 0.0 => {
                let variance = maths.ln(1.0 + (sd / mean) * (sd / mean));
                Self::Lognormal { mu: maths.ln(mean) - variance / 2.0, sigma: variance.sqrt() }
            }
            (Named::Gamma, &[mean, sd]) if mean > 0.0 => {
                Self::Gamma { shape: (mean / sd) * (mean / sd), scale: sd * (sd / mean) }
            }
            (Named::Weibull, &[shape, scale]) if shape > 0.0 && scale > 0.0 => Self::Weibull { shape, scale },
            (Named::Empirical, [_, ..]) => Self::Empirical(args.to_vec()),
            _ => return None,
        })
    }

    fn mean(&self) -> f64 {
        match *self {
            Self::Fixed(mean) | Self::Exponential(mean) | Self::SignedNormal { mean, .. } => mean,
            Self::Uniform { low, high } => (low + high) / 2.0,
            Self::Triangular { low, mode, high } => (low + mode + high) / 3.0,
            // Redrawing the negative values raises it.
            Self::Normal { mean, sd } => {
                let z = mean / sd;
                mean + sd * libm::exp(-z * z / 2.0) / TAU.sqrt() / (libm::erfc(-z / SQRT_2) / 2.0)
            }
            Self::Lognormal { mu, sigma } => libm::exp(mu + sigma * sigma / 2.0),
            Self::Gamma { shape, scale } => shape * scale,
            Self::Weibull { shape, scale } => scale * libm::exp(libm::lgamma(1.0 + 1.0 / shape)),
            Self::Empirical(ref values) => values.iter().sum::<f64>() / values.len() as f64,
        }
    }

    #[inline(never)]
    fn sample(&self, random: &mut impl Uniform) -> f64 {
        let maths = random.maths();
        match *self {
            Self::Fixed(time) => time,
            Self::Exponential(mean) => -mean * random.logarithm(),
            Self::Uniform { low, high } => low + (high - low) * random.uniform(),
            Self::Triangular { low, mode, high } => {
                let (u, span) = (random.uniform(), high - low);
                if u * span < mode - low {
                    low + (u * span * (mode - low)).sqrt()
                } else {
                    (high - ((1.0 - u) * span * (high - mode)).sqrt()).max(low)
                }
            }
            Self::Normal { mean, sd } => loop {
                let x = mean + sd * standard_normal(random);
                if x >= 0.0 {
                    break x;
                }
            },
            Self::SignedNormal { mean, sd } => mean + sd * standard_normal(random),
            Self::Lognormal { mu, sigma } => maths.exp(mu + sigma * standard_normal(random)),
            Self::Gamma { shape, scale } if shape < 1.0 => {
                gamma(shape + 1.0, random) * maths.exp(random.logarithm() / shape) * scale
            }
            Self::Gamma { shape, scale } => gamma(shape, random) * scale,
            Self::Weibull { shape, scale } => scale * maths.exp(maths.ln(-random.logarithm()) / shape),
            Self::Empirical(ref values) => one_of(values, random),
        }
    }
}

/// A repeating table of expected arrivals.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct Rates {
    /// The length of time that each entry covers.
    step: f64,
    arrivals: Vec<f64>,
    /// The standard deviation of the gaps over their mean, unless the arrivals are a Poisson process.
    spread: Option<f64>,
    /// The expected arrivals before each step, and last in the whole table.
    #[serde(skip)]
    before: Vec<f64>,
}

impl Rates {
    pub(crate) fn new(written: &WrittenRates, header: &Header) -> Result<Self> {
        let (step, mut arrivals) = (header.value(&written.step)?, header.values(&written.arrivals)?);
        let scale = header.optional_value(&written.scale)?.unwrap_or(1.0);
        arrivals.iter_mut().for_each(|expected| *expected *= scale);
        let mut before = vec![0.0];
        for expected in &arrivals {
            before.push(before[before.len() - 1] + expected);
        }
        let is_positive = step > 0.0 && arrivals.iter().all(|&expected| expected >= 0.0);
        let spread = header.optional_value(&written.spread)?;
        require(
            spread.is_none_or(|spread| (0.0..=10.0).contains(&spread)),
            Kind::BadValue,
            "spread is out of range",
        )?;
        let rates = Self { step, arrivals, spread, before };
        require(is_positive && rates.mean_gap().is_normal(), Kind::BadValue, "rates are out of range")?;
        Ok(rates)
    }

    fn total(&self) -> f64 {
        self.before[self.before.len() - 1]
    }

    pub(crate) fn mean_gap(&self) -> f64 {
        self.step * (self.before.len() - 1) as f64 / self.total()
    }

    /// The mean gap over the table, or over as much of it as a run reaches.
    pub(crate) fn mean_gap_until(&self, horizon: f64) -> f64 {
        let steps = horizon / self.step;
        match self.arrivals.get(steps as usize) {
            Some(last) => horizon / (self.before[steps as usize] + last * steps.fract()),
            None => self.mean_gap(),
        }
    }

    /// The arrivals expected in the repeats of the table that end by `time`.
    pub(crate) fn in_whole_cycles(&self, time: f64) -> f64 {
        (time / self.step / (self.before.len() - 1) as f64).floor() * self.total()
    }

    /// Draws a gap between arrivals, in the arrivals that are expected in it. Its mean is 1.
    #[inline(always)]
    pub(crate) fn draw_gap(&self, mut random: impl Uniform) -> f64 {
        let Some(spread) = self.spread else { return -random.logarithm() };
        let gamma = Sampler::new(DistributionKind::Gamma, &[1.0, spread], random.maths(), false);
        gamma.map_or(1.0, |gamma| gamma.sample(&mut random))
    }

    /// When `expected` arrivals are due. Sums of unit exponentials put through this are an exact Poisson
    /// process.
    pub(crate) fn time_of(&self, expected: f64) -> f64 {
        let rest = expected % self.total();
        let cycles = ((expected - rest) / self.total()).round();
        let steps = self.before.len() - 1;
        let index = self.before[1..steps].partition_point(|&before| before <= rest);
        let within = (rest - self.before[index]) / (self.before[index + 1] - self.before[index]);
        (cycles * steps as f64 + index as f64 + within) * self.step
    }
}
