//! Pacing frames to the link. SSH buffers megabytes, so a write that returns says nothing; the
//! terminal's answer to a status query after each frame says when that frame has arrived.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

/// No frame is sent while more than this is on its way: a fifth of a second on a slow link.
const WINDOW: usize = 5000;
/// The most that frames nobody asked for may use, in bytes a second.
const BUDGET: f64 = 26_000.0;
/// A link below this many bytes a second is slow.
const SLOW: f64 = 300_000.0;
/// After this long an answer is taken to be lost.
const LOST: Duration = Duration::from_secs(20);

struct PendingFrame {
    sent: Instant,
    bytes: usize,
    has_pictures: bool,
}

#[derive(Default)]
pub struct Link {
    /// Whether the terminal answers status queries at all.
    pub answers: bool,
    pending: VecDeque<PendingFrame>,
    last_frame: Option<(Instant, usize)>,
    last_arrival: Option<Instant>,
    round_trip: Option<Duration>,
    is_slow_for_text: bool,
    /// Stays set, since the smaller frames that follow cannot show otherwise.
    is_slow_for_pictures: bool,
}

impl Link {
    /// The first thing sent asks for an answer in any case, and later ones only if it came.
    pub fn sent(&mut self, bytes: usize, has_pictures: bool, now: Instant) {
        self.pending.retain(|frame| now < frame.sent + LOST);
        if self.answers || self.last_frame.is_none() {
            self.pending.push_back(PendingFrame { sent: now, bytes, has_pictures });
        }
        self.last_frame = Some((now, bytes));
    }

    pub fn arrived(&mut self, now: Instant) {
        self.answers = true;
        let Some(frame) = self.pending.pop_front() else { return };
        let round_trip = self.round_trip.map_or(now - frame.sent, |best| best.min(now - frame.sent));
        self.round_trip = Some(round_trip);
        // The time that this frame's own bytes took, apart from the delay and the frames ahead of it.
        let could_have_arrived =
            self.last_arrival.replace(now).map_or(now, |ahead| ahead.max(frame.sent + round_trip));
        let excess =
            now.saturating_duration_since(could_have_arrived).as_secs_f64() - frame.bytes as f64 / SLOW;
        if frame.has_pictures {
            self.is_slow_for_pictures |= excess > 0.5;
        } else if excess > 0.045 || frame.bytes > 3000 {
            self.is_slow_for_text = excess > 0.045 && frame.bytes > 1000;
        }
    }

    pub fn abandon(&mut self) {
        self.pending.clear();
    }

    pub fn is_awaited(&self) -> bool {
        !self.pending.is_empty()
    }

    pub fn is_slow(&self) -> bool {
        self.is_slow_for_text || self.is_slow_for_pictures
    }

    /// The earliest time for a frame, unless an answer comes first. `None` is at once.
    pub fn next_frame(&self, spacing: Option<Duration>) -> Option<Instant> {
        let is_full = self.pending.iter().map(|frame| frame.bytes).sum::<usize>() > WINDOW;
        if let Some(oldest) = self.pending.front().filter(|_| is_full) {
            return Some(oldest.sent + LOST);
        }
        let (last, bytes) = self.last_frame?;
        Some(last + spacing?.max(Duration::from_secs_f64((bytes as f64 / BUDGET).min(2.0))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_narrow_link_is_slow_but_a_distant_one_is_not() {
        for (transfer, is_slow) in [(5, false), (200, true)] {
            let (mut link, start) = (Link::default(), Instant::now());
            let at = |milliseconds: u64| start + Duration::from_millis(milliseconds);
            link.sent(0, false, at(0));
            link.arrived(at(200));
            link.sent(6000, false, at(200));
            assert_eq!(link.next_frame(None), Some(at(200) + LOST), "a full window holds frames back");
            link.arrived(at(400 + transfer));
            assert_eq!((link.is_slow(), link.next_frame(None)), (is_slow, None));
        }
    }
}
