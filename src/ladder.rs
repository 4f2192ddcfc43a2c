//! The round numbers 1, 2, 5, 10, 20 and so on, which rates, counts and axes move along.

use crate::text::significant;

/// A value this near a rung, as a factor, is on it.
const SLACK: f64 = 1.001;

/// The next rung above or below.
pub fn step(value: f64, up: bool) -> f64 {
    let decade = value.log10().floor() as i32;
    let rung = |power: i32, digit: f64| significant(digit * 10_f64.powi(power), 1).parse().unwrap_or(value);
    let mut rungs =
        (decade - 1..=decade + 1).flat_map(|power| [1.0, 2.0, 5.0].map(|digit| rung(power, digit)));
    if up { rungs.find(|&rung| rung > value) } else { rungs.rfind(|&rung| rung < value) }.unwrap_or(value)
}

pub fn round_down(value: f64) -> f64 {
    step(value * SLACK, false)
}

pub fn round_up(value: f64) -> f64 {
    step(value / SLACK, true)
}

/// A round stride that divides `count` into at least `parts`, if it is that large.
pub fn stride(count: u64, parts: u32) -> u64 {
    (round_down(count as f64 / f64::from(parts)) as u64).max(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_leave_a_rung_and_rounding_stays_on_it() {
        let texts = |up: bool, from: f64| {
            let rates = std::iter::successors(Some(from), |&rate| Some(step(rate, up)));
            rates.take(5).map(crate::text::exact).collect::<Vec<_>>()
        };
        assert_eq!(texts(true, 0.03), ["0.03", "0.05", "0.1", "0.2", "0.5"]);
        assert_eq!(texts(false, 0.001), ["0.001", "0.0005", "0.0002", "0.0001", "0.00005"]);
        let rounded = [round_down(0.3 - 0.1), round_up(0.2), round_down(4.9), round_up(5.1)];
        assert_eq!(rounded.map(crate::text::exact), ["0.2", "0.2", "2", "10"]);
        assert_eq!([stride(2000, 10), stride(99, 10), stride(3, 10)], [200, 5, 1]);
    }
}
