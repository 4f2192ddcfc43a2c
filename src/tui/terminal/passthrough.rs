//! Getting the pictures on show through tmux to the terminal, and freeing those that no longer are.
//!
//! tmux drops a passthrough without a word while the pane is hidden or a redraw is due. So pictures wait
//! until the pane is visible, and are sent again unless tmux's count of bytes shows that they went out.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use ratatui::buffer::Buffer;

use super::graphics::Placement;
use super::placeholders::{ImageId, VirtualPicture, unwrapped_length};
use super::tmux::{Client, Pane, Watcher};
use super::writer::Output;

/// Pages that are turned faster than this are not sent: tmux would queue them all for a slow link.
const PAGING: Duration = Duration::from_millis(250);
/// How many times, and how far apart, the count is read before the pictures are held to be lost.
const CHECKS: u32 = 3;
const CHECK_INTERVAL: Duration = Duration::from_millis(100);
/// How often a hidden pane with pictures to send is asked about.
const HIDDEN_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Default)]
enum Delivery {
    Due(Instant),
    /// With the client's counts from before, and the length of the deletions that went first.
    Sent {
        before: Client,
        deletions: usize,
        checks: u32,
    },
    #[default]
    Done,
}

#[derive(Default)]
pub struct Passthrough {
    /// tmux's number for the pane, which keeps its images apart from those of other panes.
    pane: u32,
    serial: u32,
    placed: Vec<Placement>,
    page: Vec<Arc<VirtualPicture>>,
    turned_at: Option<Instant>,
    /// The images that the terminal may hold, and the client that they were sent to.
    held: BTreeSet<ImageId>,
    client: u64,
    delivery: Delivery,
    losses: u32,
    is_hidden: bool,
}

impl Passthrough {
    pub fn new() -> Self {
        let pane = std::env::var("TMUX_PANE").unwrap_or_default();
        Self { pane: pane.trim_start_matches('%').parse().unwrap_or(0), ..Self::default() }
    }

    /// Draws the placeholders of these pictures. Returns whether they differ from the last.
    pub fn place(
        &mut self,
        placements: Vec<Placement>,
        cell: (u16, u16),
        buffer: &mut Buffer,
        now: Instant,
    ) -> bool {
        let is_new = placements != self.placed;
        if is_new {
            // New numbers, so that an old picture never shows over a new label.
            let number = |placement| {
                self.serial += 1;
                Arc::new(VirtualPicture::new(ImageId::new(self.pane, self.serial), placement, cell))
            };
            self.page = placements.iter().map(number).collect();
            let is_paging = self.turned_at.is_some_and(|turned| now < turned + PAGING);
            self.turned_at = if placements.is_empty() { self.turned_at } else { Some(now) };
            self.delivery = Delivery::Due(if is_paging { now + PAGING } else { now });
            (self.placed, self.losses, self.is_hidden) = (placements, 0, false);
        }
        self.page.iter().for_each(|picture| picture.draw_placeholders(buffer));
        is_new
    }

    /// What to send, given tmux's newest answer. Call it only when all that was sent has been written.
    pub fn advance(&mut self, pane: &Pane, now: Instant) -> Option<Output> {
        self.is_hidden = !(pane.is_visible && pane.allows_passthrough);
        let client = pane.client.as_ref()?;
        if std::mem::replace(&mut self.client, client.process) != client.process {
            self.delivery = Delivery::Due(now);
        }
        match &mut self.delivery {
            Delivery::Due(_) if self.page.is_empty() && self.held.is_empty() => {
                self.delivery = Delivery::Done;
            }
            Delivery::Due(due) if *due <= now && !self.is_hidden => return Some(self.send(client)),
            Delivery::Sent { before, deletions, checks } => {
                let pictures: usize =
                    self.page.iter().map(|each| unwrapped_length(each.transmission())).sum();
                let has_gone_out = client.written >= before.written + (*deletions + pictures) as u64;
                *checks += 1;
                if has_gone_out && client.discarded == before.discarded {
                    self.held = self.page.iter().map(|picture| picture.id).collect();
                    self.delivery = Delivery::Done;
                } else if *checks >= CHECKS {
                    self.delivery = Delivery::Due(now + CHECK_INTERVAL * (1 << self.losses.min(8)));
                    self.losses += 1;
                }
            }
            _ => {}
        }
        None
    }

    fn send(&mut self, client: &Client) -> Output {
        let shown: BTreeSet<ImageId> = self.page.iter().map(|picture| picture.id).collect();
        let bytes: Vec<u8> = self.held.difference(&shown).flat_map(|id| id.deletion()).collect();
        self.held.extend(shown);
        self.delivery =
            Delivery::Sent { before: client.clone(), deletions: unwrapped_length(&bytes), checks: 0 };
        Output { transmissions: self.page.clone(), ..Output::of(bytes) }
    }

    /// When [`Self::advance`] next needs an answer from tmux.
    pub fn next_question(&self, now: Instant) -> Duration {
        match self.delivery {
            Delivery::Done => Watcher::INTERVAL,
            Delivery::Due(_) if self.is_hidden => HIDDEN_INTERVAL,
            Delivery::Due(due) => due.saturating_duration_since(now).min(Watcher::INTERVAL),
            Delivery::Sent { .. } => CHECK_INTERVAL,
        }
    }

    /// What frees every image, for when the screen closes.
    pub fn clear(&mut self) -> Vec<u8> {
        (self.placed, self.page, self.delivery) = Default::default();
        std::mem::take(&mut self.held).into_iter().flat_map(ImageId::deletion).collect()
    }
}

#[cfg(test)]
mod tests {
    use image::RgbImage;
    use ratatui::layout::Rect;

    use super::*;
    use crate::tui::Images;

    /// A pane whose clock moves on a second with each answer from tmux.
    struct Scene {
        passthrough: Passthrough,
        pane: Pane,
        now: Instant,
    }

    impl Scene {
        fn showing_a_picture() -> Self {
            let client = Some(Client { process: 7, ..Client::default() });
            let pane = Pane { client, allows_passthrough: true, is_visible: true };
            let mut scene = Self { passthrough: Passthrough::default(), pane, now: Instant::now() };
            scene.show(0);
            scene
        }

        fn show(&mut self, grey: u8) {
            let (area, picture) =
                (Rect::new(0, 0, 8, 4), RgbImage::from_pixel(8, 8, [grey; 3].into()).into());
            let placements = vec![Placement { area, picture, images: Images::Kitty }];
            assert!(self.passthrough.place(placements, (8, 16), &mut Buffer::empty(area), self.now));
        }

        fn client(&mut self) -> &mut Client {
            self.pane.client.as_mut().unwrap()
        }

        /// The deletions and the pictures of the next output, if one comes soon.
        fn sent(&mut self, is_passed_on: bool) -> Option<(Vec<u8>, usize)> {
            let output = (0..10).find_map(|_| {
                self.now += Duration::from_secs(1);
                self.passthrough.advance(&self.pane, self.now)
            })?;
            let pictures = output.transmissions.iter().map(|each| unwrapped_length(each.transmission()));
            let length = unwrapped_length(&output.bytes) + pictures.sum::<usize>();
            self.client().written += if is_passed_on { length as u64 } else { 0 };
            Some((output.bytes, output.transmissions.len()))
        }
    }

    #[test]
    fn a_page_is_sent_once_and_freed_by_the_next_or_at_the_end() {
        let mut scene = Scene::showing_a_picture();
        assert_eq!((scene.sent(true), scene.sent(true)), (Some((Vec::new(), 1)), None));
        scene.show(1);
        assert_eq!((scene.sent(true), scene.sent(true)), (Some((ImageId::new(0, 1).deletion(), 1)), None));
        assert_eq!(scene.passthrough.clear(), ImageId::new(0, 2).deletion());
        assert_eq!(scene.sent(true), None);
    }

    #[test]
    fn a_page_waits_while_hidden_and_is_sent_again_if_lost_or_for_a_new_terminal() {
        let mut scene = Scene::showing_a_picture();
        scene.pane.is_visible = false;
        assert_eq!(scene.sent(true), None);
        scene.pane.is_visible = true;
        assert!(scene.sent(false).is_some() && scene.sent(true).is_some());
        scene.client().discarded += 1;
        assert!(scene.sent(true).is_some() && scene.sent(true).is_none());
        scene.client().process += 1;
        assert!(scene.sent(true).is_some() && scene.sent(true).is_none());
    }

    #[test]
    fn a_page_that_is_turned_at_once_is_not_sent() {
        let mut scene = Scene::showing_a_picture();
        scene.passthrough.advance(&scene.pane, scene.now).unwrap();
        scene.show(1);
        assert!(scene.passthrough.advance(&scene.pane, scene.now).is_none());
        scene.show(2);
        assert_eq!(scene.sent(true), Some((ImageId::new(0, 1).deletion(), 1)));
    }
}
