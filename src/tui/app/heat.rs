//! The heat map over Review's enlarged picture, made in the background.

use std::sync::{Arc, Weak};

use image::RgbImage;
use perceptui::pipeline::{HeatMap, Occluder};

use super::gallery::{Gallery, ImageState};
use super::job::Job;
use crate::tui::event::Events;
use crate::tui::theme::{brightness, heat_colour, mix};
use crate::tui::worker::Evaluation;

/// What a heat map is of.
#[derive(Clone, Copy, PartialEq)]
pub struct Subject {
    pub sample: u32,
    pub class: u32,
    pub as_model_sees: bool,
}

#[derive(Default)]
pub enum HeatState {
    #[default]
    Coming,
    /// The picture with the map over it.
    Ready(Arc<RgbImage>),
    /// No part of the picture supports the class.
    Blank,
    Failed(String),
}

#[derive(Default)]
pub struct Heat {
    pub is_on: bool,
    subject: Option<Subject>,
    state: HeatState,
    /// The weights that the newest job was given.
    asked_of: Option<Weak<Evaluation>>,
    job: Option<Job<HeatState>>,
    occluder: Arc<Occluder>,
}

impl Heat {
    /// How far the map of `subject` has come.
    pub fn state(&self, subject: Subject) -> &HeatState {
        if self.subject == Some(subject) { &self.state } else { &HeatState::Coming }
    }

    #[cfg(test)]
    pub fn is_complete(&self) -> bool {
        self.job.is_none()
    }

    /// Works toward the map of `subject`, and drops any other. Returns whether one has arrived.
    pub(super) fn want(
        &mut self,
        subject: Option<Subject>,
        evaluation: &Arc<Evaluation>,
        gallery: &Gallery,
        (events, threads): (&Events, usize),
    ) -> bool {
        if subject != self.subject {
            (self.subject, self.state, self.asked_of, self.job) = (subject, HeatState::Coming, None, None);
        }
        let Some(Subject { sample, class, as_model_sees }) = subject else { return false };
        // While the model trains the map stays as it is, since a real picture flashes when it is replaced.
        let is_stale =
            |old: &Weak<Evaluation>| evaluation.is_at_rest && !old.ptr_eq(&Arc::downgrade(evaluation));
        if self.asked_of.as_ref().is_none_or(is_stale)
            && let ImageState::Ready(picture) = gallery.image(&evaluation.data, sample, true, as_model_sees)
        {
            self.asked_of = Some(Arc::downgrade(evaluation));
            let (occluder, evaluation) = (self.occluder.clone(), evaluation.clone());
            self.job = Some(Job::start(events, threads, move |progress| {
                let map =
                    occluder.heat_map(&evaluation.network, &evaluation.data, (sample, class), progress)?;
                Ok(if map.is_blank() {
                    HeatState::Blank
                } else {
                    HeatState::Ready(Arc::new(overlay(&picture, &map)))
                })
            }));
        }
        let Some(result) = self.job.as_ref().and_then(Job::result) else { return false };
        (self.state, self.job) = (result.unwrap_or_else(|cause| HeatState::Failed(cause.to_string())), None);
        true
    }
}

/// The picture in dim grey, so that its own colours cannot pass for heat, and glowing where it is hot.
fn overlay(picture: &RgbImage, map: &HeatMap) -> RgbImage {
    let (width, height) = picture.dimensions();
    RgbImage::from_fn(width, height, |x, y| {
        let heat = map.at((x as f32 + 0.5) / width as f32, (y as f32 + 0.5) / height as f32);
        let light = brightness(picture.get_pixel(x, y).0);
        let glow = mix([0; 3], heat_colour(heat), 0.4 + 0.6 * light);
        mix([(130.0 * light) as u8; 3], glow, (2.0 * heat).min(1.0)).into()
    })
}
