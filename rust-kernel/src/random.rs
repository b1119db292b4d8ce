//! The kernel's random stream.

/// PCG32 (XSH-RR 64/32) with increment 109.
///
/// The seed is the state and one output is thrown away. That is not PCG's usual seeding, but it is
/// part of the engine's identity.
pub(crate) struct Pcg32 {
    state: u64,
}

impl Pcg32 {
    pub(crate) fn new(seed: u32) -> Self {
        let mut generator = Self { state: seed.into() };
        generator.uniform();
        generator
    }

    /// A draw in [0, 1).
    #[inline]
    pub(crate) fn uniform(&mut self) -> f64 {
        let old = self.state;
        self.state = old.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(109);
        let output = ((((old >> 18) ^ old) >> 27) as u32).rotate_right((old >> 59) as u32);
        f64::from(output) / 4_294_967_296.0
    }
}
