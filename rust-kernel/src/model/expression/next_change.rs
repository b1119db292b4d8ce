//! When a condition that reads the clock may next come true, if nothing else happens first.
//!
//! Each part of it is a straight line in time until some break, so the first break of all is soon enough.

use super::{Expression, Operation, State};

/// A part's value now, and how fast that changes.
#[derive(Clone, Copy)]
struct Line {
    value: f64,
    slope: f64,
}

impl Expression {
    /// Whether it is made of straight lines: the clock is never multiplied by itself, and never divides.
    pub(crate) fn is_piecewise_linear(&self) -> bool {
        let moving = |args: &[Self]| args.iter().filter(|arg| arg.moves_with_the_clock()).count();
        let is_straight = match self.operation {
            Operation::Multiply => moving(&self.args) <= 1,
            Operation::Divide | Operation::FloorDivide | Operation::Remainder => moving(&self.args[1..]) == 0,
            _ => true,
        };
        is_straight && self.args.iter().all(Self::is_piecewise_linear)
    }

    fn moves_with_the_clock(&self) -> bool {
        use Operation::*;
        match self.operation {
            Not | Floor | Ceil | FloorDivide | Less | AtMost | Greater | AtLeast | Equal | Unequal => false,
            If => self.args[1..].iter().any(Self::moves_with_the_clock),
            operation => operation.reads_the_clock() || self.args.iter().any(Self::moves_with_the_clock),
        }
    }

    /// How long it stays as true or as false as it is now, at least. That may be no time, or for ever.
    pub(crate) fn steady_for(&self, state: &impl State) -> f64 {
        let mut steady = f64::INFINITY;
        self.truth(state, &mut steady);
        steady
    }

    fn truth(&self, state: &impl State, steady: &mut f64) -> bool {
        let line = self.line(state, steady);
        line.note_zero(steady);
        line.value != 0.0
    }

    /// Lowers `steady` to the first break in this part.
    fn line(&self, state: &impl State, steady: &mut f64) -> Line {
        let operation = self.operation;
        let Some((first, rest)) = self.args.split_first() else {
            let value = self.value(state).unwrap_or(0.0);
            return Line { value, slope: f64::from(operation.reads_the_clock()) };
        };
        if operation == Operation::If {
            return rest[usize::from(!first.truth(state, steady))].line(state, steady);
        }
        let mut line = first.line(state, steady);
        if rest.is_empty() {
            return Line { value: operation.of_one(line.value), slope: line.slope_of_one(operation, steady) };
        }
        for arg in rest {
            if matches!(operation, Operation::And | Operation::Or) {
                line.note_zero(steady);
                if operation.is_settled_by(line.value) {
                    break;
                }
            }
            let other = arg.line(state, steady);
            let Ok(value) = operation.of_two(line.value, other.value) else { break };
            line = Line { value, slope: line.slope_of_two(operation, other, value, steady) };
        }
        line
    }
}

impl Line {
    fn note_zero(self, steady: &mut f64) {
        if self.slope != 0.0 && -self.value / self.slope >= 0.0 {
            *steady = steady.min(-self.value / self.slope);
        }
    }

    /// Notes when it next reaches a multiple of `step`, or falls from one.
    fn note_multiple(self, step: f64, steady: &mut f64) {
        let (value, slope) = (self.value / step, self.slope / step);
        Self { value: value - value.floor() - f64::from(slope > 0.0), slope }.note_zero(steady);
    }

    fn slope_of_one(self, operation: Operation, steady: &mut f64) -> f64 {
        match operation {
            Operation::Negate => return -self.slope,
            Operation::Floor => self.note_multiple(1.0, steady),
            Operation::Ceil => self.note_multiple(-1.0, steady),
            _ => self.note_zero(steady),
        }
        match operation {
            Operation::Abs if self.value < 0.0 => -self.slope,
            Operation::Abs => self.slope,
            _ => 0.0,
        }
    }

    fn slope_of_two(self, operation: Operation, other: Self, value: f64, steady: &mut f64) -> f64 {
        match operation {
            Operation::And | Operation::Or => other.slope,
            Operation::Add => self.slope + other.slope,
            Operation::Subtract => self.slope - other.slope,
            Operation::Multiply => self.slope * other.value + other.slope * self.value,
            Operation::Divide => self.slope / other.value,
            Operation::FloorDivide | Operation::Remainder => {
                self.note_multiple(other.value, steady);
                if operation == Operation::Remainder { self.slope } else { 0.0 }
            }
            _ => {
                Self { value: self.value - other.value, slope: self.slope - other.slope }.note_zero(steady);
                match operation {
                    Operation::Min | Operation::Max if value == self.value => self.slope,
                    Operation::Min | Operation::Max => other.slope,
                    _ => 0.0,
                }
            }
        }
    }
}
