//! The kernel's random stream.

const BLOCK: usize = 32;

/// PCG32 (XSH-RR 64/32) with increment 109.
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

impl Pcg32 {
    pub(crate) fn new(seed: u32) -> Self {
        let mut generator =
            Self { state: seed.into(), uniforms: [0.0; BLOCK], logarithms: [0.0; BLOCK], next: BLOCK };
        generator.uniform();
        generator
    }

    /// A draw in [0, 1).
    #[inline]
    pub(crate) fn uniform(&mut self) -> f64 {
        let index = self.take();
        self.uniforms[index]
    }

    /// `ln(1 - u)` of a draw.
    #[inline]
    pub(crate) fn logarithm(&mut self) -> f64 {
        let index = self.take();
        self.logarithms[index]
    }

    #[inline]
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
        self.logarithms = self.uniforms.map(|u| libm::log(1.0 - u));
        self.next = 0;
    }
}
