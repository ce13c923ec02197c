//! The node's clock, as seen from the control machine.

use crate::facts::Readings;
use crate::model::{Fact, Missing, msg};

/// A node's clock minus the control machine's, in seconds.
#[derive(Clone, Copy)]
pub struct Offset {
    pub seconds: f64,
    /// By how much that can be off, since the question and its answer took time.
    pub error: f64,
}

impl Offset {
    pub const CONTROL: Self = Self { seconds: 0.0, error: 0.0 };

    pub fn read(readings: &Readings) -> Fact<Self> {
        let text = readings.output("clock")?.trim();
        let window = readings.clock_window.ok_or_else(|| Missing::new(msg!("the clock's answer was not timed")))?;
        // A `date` that lacks %N gives whole seconds.
        let exact = text.parse::<f64>().ok().filter(|_| !text.ends_with('.')).map(|clock| (clock, 0.0));
        let whole = || Some((text.split('.').next()?.parse::<f64>().ok()? + 0.5, 0.5));
        let clock = exact.or_else(whole).filter(|(clock, _)| clock.is_finite());
        let (clock, rounding) = clock.ok_or_else(|| Missing::garbled(msg!("the clock"), text))?;
        let error = (window.answered - window.asked).abs() / 2.0 + rounding;
        Ok(Self { seconds: clock - window.asked.midpoint(window.answered), error })
    }

    /// How far apart the two clocks are at least.
    pub fn sure_gap(self, other: Self) -> f64 {
        (self.seconds - other.seconds).abs() - self.error - other.error
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::facts::ClockWindow;

    fn offset(text: &str) -> Fact<Offset> {
        let clock_window = Some(ClockWindow { asked: 1.7e9, answered: 1.7e9 });
        Offset::read(&Readings { clock_window, ..Readings::as_root().with("clock", 0, text) })
    }

    #[test]
    fn whole_seconds_will_do_and_nonsense_will_not() {
        assert_eq!(offset("1700000000.%N").unwrap().error, 0.5);
        assert!(offset("NaN").is_err());
    }
}
