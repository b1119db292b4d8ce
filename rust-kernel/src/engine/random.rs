//! Where the kernel's random draws come from.

use super::maths;
use crate::model::distribution::Distribution;

const BLOCK: usize = 64;
const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;

/// A stream of draws in [0, 1).
pub(crate) trait Uniform {
    fn uniform(&mut self) -> f64;

    /// `ln(1 - u)` of a draw.
    #[inline(always)]
    fn logarithm(&mut self) -> f64 {
        let draw = self.uniform();
        self.maths().ln_of_rest(draw)
    }

    /// The functions that turn its draws into times.
    #[inline(always)]
    fn maths(&self) -> Maths {
        Maths::Library
    }
}

/// Whose ln and exp a run uses. They can differ in the last bit, so each is part of a schema's hashes.
#[derive(Clone, Copy, Default)]
pub(crate) enum Maths {
    #[default]
    Library,
    Own,
}

impl Maths {
    #[inline(always)]
    pub(crate) fn ln(self, x: f64) -> f64 {
        match self {
            Self::Library => libm::log(x),
            Self::Own => maths::ln(x),
        }
    }

    /// `ln(1 - u)` of a draw.
    #[inline(always)]
    pub(crate) fn ln_of_rest(self, u: f64) -> f64 {
        match self {
            Self::Library => maths::library_ln_of_fraction(1.0 - u),
            Self::Own => maths::ln(1.0 - u),
        }
    }

    #[inline(always)]
    pub(crate) fn exp(self, x: f64) -> f64 {
        match self {
            Self::Library => libm::exp(x),
            Self::Own => maths::exp(x),
        }
    }
}

impl<U: Uniform> Uniform for &mut U {
    #[inline(always)]
    fn uniform(&mut self) -> f64 {
        (**self).uniform()
    }

    #[inline(always)]
    fn logarithm(&mut self) -> f64 {
        (**self).logarithm()
    }

    #[inline(always)]
    fn maths(&self) -> Maths {
        (**self).maths()
    }
}

/// Hands out the stream for one purpose, one item and one visit.
pub(crate) trait Streams {
    /// Whether it matters who is asking.
    const KEYED: bool;

    fn new(seed: u32) -> Self;

    fn stream(&mut self, purpose: u64, item: u64, visit: u32) -> impl Uniform;

    /// One draw for each of several items.
    fn sample_for_each<const N: usize>(
        &mut self,
        from: &Distribution,
        purpose: u64,
        items: [u64; N],
        visit: u32,
    ) -> [f64; N] {
        items.map(|item| from.sample(self.stream(purpose, item, visit)))
    }
}

/// One stream for the whole run: PCG32 (XSH-RR 64/32) with increment 109.
///
/// The seed is the state and one output is thrown away. That is not PCG's usual seeding, but it is
/// part of the engine's identity.
///
/// Draws and their logarithms are made a block at a time. Side by side they overlap in the processor;
/// one by one, the kernel would wait for each.
pub(crate) struct Pcg32 {
    state: u64,
    uniforms: [f64; BLOCK],
    logarithms: [f64; BLOCK],
    next: usize,
}

impl Streams for Pcg32 {
    const KEYED: bool = false;

    fn new(seed: u32) -> Self {
        let mut generator =
            Self { state: seed.into(), uniforms: [0.0; BLOCK], logarithms: [0.0; BLOCK], next: BLOCK };
        generator.uniform();
        generator
    }

    #[inline(always)]
    fn stream(&mut self, _: u64, _: u64, _: u32) -> impl Uniform {
        self
    }
}

impl Uniform for Pcg32 {
    #[inline(always)]
    fn uniform(&mut self) -> f64 {
        let index = self.take();
        self.uniforms[index]
    }

    #[inline(always)]
    fn logarithm(&mut self) -> f64 {
        let index = self.take();
        self.logarithms[index]
    }
}

impl Pcg32 {
    #[inline(always)]
    fn take(&mut self) -> usize {
        if self.next >= BLOCK {
            self.refill();
        }
        self.next += 1;
        (self.next - 1) % BLOCK
    }

    #[inline(never)]
    fn refill(&mut self) {
        for u in &mut self.uniforms {
            let old = self.state;
            self.state = old.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(109);
            let output = ((((old >> 18) ^ old) >> 27) as u32).rotate_right((old >> 59) as u32);
            *u = f64::from(output) / 4_294_967_296.0;
        }
        for (logarithm, &u) in self.logarithms.iter_mut().zip(&self.uniforms) {
            *logarithm = Maths::Library.ln_of_rest(u);
        }
        self.next = 0;
    }
}

/// Keyed streams: each is SplitMix64, started from a hash of who is asking. See docs/engines.md.
pub(crate) struct KeyedStreams<const OWN_MATHS: bool> {
    seed: u64,
}

impl<const OWN_MATHS: bool> Streams for KeyedStreams<OWN_MATHS> {
    const KEYED: bool = true;

    fn new(seed: u32) -> Self {
        Self { seed: seed.into() }
    }

    #[inline(always)]
    fn stream(&mut self, purpose: u64, item: u64, visit: u32) -> impl Uniform {
        self.split_mix(purpose, item, visit)
    }

    #[inline(always)]
    fn sample_for_each<const N: usize>(
        &mut self,
        from: &Distribution,
        purpose: u64,
        items: [u64; N],
        visit: u32,
    ) -> [f64; N] {
        from.sample_each(std::array::from_fn(|index| self.split_mix(purpose, items[index], visit)))
    }
}

impl<const OWN_MATHS: bool> KeyedStreams<OWN_MATHS> {
    #[inline(always)]
    fn split_mix(&self, purpose: u64, item: u64, visit: u32) -> SplitMix<OWN_MATHS> {
        SplitMix(fold(fold(fold(purpose, self.seed), item), visit.into()))
    }
}

struct SplitMix<const OWN_MATHS: bool>(u64);

impl<const OWN_MATHS: bool> Uniform for SplitMix<OWN_MATHS> {
    #[inline(always)]
    fn maths(&self) -> Maths {
        if OWN_MATHS { Maths::Own } else { Maths::Library }
    }

    #[inline(always)]
    fn uniform(&mut self) -> f64 {
        self.0 = self.0.wrapping_add(GOLDEN);
        (mix(self.0) >> 11) as i64 as f64 / 9_007_199_254_740_992.0
    }
}

#[inline(always)]
fn mix(z: u64) -> u64 {
    let z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ (z >> 31)
}

/// A key with one more word in it.
#[inline(always)]
pub(crate) fn fold(key: u64, word: u64) -> u64 {
    mix((key ^ word).wrapping_add(GOLDEN))
}

/// The key of the streams from which one thing, such as `service`, is drawn at one place.
pub(crate) fn purpose(place: &str, what: &str) -> u64 {
    place.bytes().chain(*b".").chain(what.bytes()).map(u64::from).fold(0, fold)
}
