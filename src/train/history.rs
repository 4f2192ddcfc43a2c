//! The curves of a run, in bounded memory: when a series is full it halves its resolution.

use serde::{Deserialize, Serialize};

use crate::model::{Loss, LossStats};

const MOST_POINTS: usize = 1000;

/// One or more iterations: the last of them, its value, and the extremes, so that spikes survive.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "(u64, f32, f32, f32)", into = "(u64, f32, f32, f32)")]
pub struct Point {
    pub iteration: u64,
    pub value: f32,
    pub low: f32,
    pub high: f32,
}

impl From<(u64, f32, f32, f32)> for Point {
    fn from((iteration, value, low, high): (u64, f32, f32, f32)) -> Self {
        Self { iteration, value, low, high }
    }
}

impl From<Point> for (u64, f32, f32, f32) {
    fn from(point: Point) -> Self {
        (point.iteration, point.value, point.low, point.high)
    }
}

impl Point {
    fn absorb(&mut self, later: Self) {
        *self = Self { low: self.low.min(later.low), high: self.high.max(later.high), ..later };
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Series {
    /// Each point covers 2 to this power of iterations.
    halvings: u8,
    points: Vec<Point>,
}

impl Series {
    pub fn points(&self) -> &[Point] {
        &self.points
    }

    pub fn last(&self) -> Option<&Point> {
        self.points.last()
    }

    fn push(&mut self, iteration: u64, value: f32) {
        if value.is_finite() && self.last().is_none_or(|last| last.iteration < iteration) {
            self.add(Point { iteration, value, low: value, high: value });
        }
        while self.points.len() > MOST_POINTS {
            self.halvings += 1;
            for point in std::mem::take(&mut self.points) {
                self.add(point);
            }
        }
    }

    fn add(&mut self, point: Point) {
        let bucket = |point: &Point| point.iteration.saturating_sub(1).unbounded_shr(self.halvings.into());
        match self.points.last_mut() {
            Some(last) if bucket(last) == bucket(&point) => last.absorb(point),
            _ => self.points.push(point),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Curves {
    pub cost: Series,
    /// The share of mistakes, or the root mean squared error.
    pub error: Series,
}

impl Curves {
    pub(super) fn push(&mut self, iteration: u64, loss: Loss, stats: LossStats) {
        self.cost.push(iteration, stats.mean_cost() as f32);
        self.error.push(iteration, loss.error(stats) as f32);
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct History {
    pub train: Curves,
    #[serde(default)]
    pub validation: Curves,
    /// Only the iterations that were reported or drawn.
    pub test: Curves,
}

impl History {
    /// The part up to and including `iteration`.
    #[must_use]
    pub fn until(&self, iteration: u64) -> Self {
        let mut part = self.clone();
        for curves in [&mut part.train, &mut part.validation, &mut part.test] {
            for series in [&mut curves.cost, &mut curves.error] {
                series.points.retain(|point| point.iteration <= iteration);
            }
        }
        part
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_run_stays_small_and_keeps_its_spike() {
        let mut series = Series::default();
        for iteration in 1..=3_000_000 {
            series.push(iteration, if iteration == 1_234_567 { 9.0 } else { 1.0 });
        }
        assert!((MOST_POINTS / 2..=MOST_POINTS).contains(&series.points().len()));
        assert_eq!(series.points().iter().filter(|point| point.high > 8.0).count(), 1);
        assert_eq!(series.last().unwrap().iteration, 3_000_000);
    }
}
