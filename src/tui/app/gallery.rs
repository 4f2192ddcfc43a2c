//! The pictures of the page on show, read from their files in the background.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};

use foldhash::HashMap;
use image::RgbImage;
use perceptui::dataset::Dataset;
use perceptui::read::picture::{Tone, open_upright, resize};

use crate::tui::event::Events;

/// The longest side of a picture in the grid, and of an enlarged one.
const LONGEST: [u32; 2] = [480, 1400];

/// A file, and whether it is wanted large.
type Key = (PathBuf, bool);
type Request = (Vec<Key>, Tone);

pub enum ImageState {
    Ready(Arc<RgbImage>),
    Coming,
    /// Why the file cannot be shown.
    Failed(String),
}

pub struct Gallery {
    wanted: Vec<Key>,
    held: HashMap<Key, Result<Arc<RgbImage>, String>>,
    requests: Sender<Request>,
    deliveries: Receiver<(Key, Result<RgbImage, String>)>,
}

impl Gallery {
    pub fn new(events: &Events) -> Self {
        let ((requests, inbox), (outbox, deliveries)) = (mpsc::channel::<Request>(), mpsc::channel());
        events.spawn("gallery", move |events| {
            let mut next = inbox.recv().ok();
            while let Some((request, tone)) = next.take() {
                for key in request {
                    // Only the newest request counts, so paging quickly leaves no backlog.
                    next = inbox.try_iter().last();
                    if next.is_some() {
                        break;
                    }
                    let picture = open_upright(&key.0, LONGEST[usize::from(key.1)], tone);
                    let _ = outbox.send((key, picture));
                    events.wake();
                }
                next = next.or_else(|| inbox.recv().ok());
            }
        });
        Self { wanted: Vec::new(), held: HashMap::default(), requests, deliveries }
    }

    /// Keeps these pictures and no others. Returns whether any has arrived.
    pub fn want(&mut self, wanted: Vec<Key>, data: &Dataset) -> bool {
        let before = self.held.len();
        self.held.extend(self.deliveries.try_iter().map(|(key, picture)| (key, picture.map(Arc::new))));
        let has_arrivals = self.held.len() > before;
        self.held.retain(|key, _| wanted.contains(key));
        if wanted != self.wanted {
            let lacking = wanted.iter().filter(|key| !self.held.contains_key(key)).cloned().collect();
            let _ = self
                .requests
                .send((lacking, data.schema.picture_format().map(|format| format.tone).unwrap_or_default()));
            self.wanted = wanted;
        }
        has_arrivals
    }

    #[cfg(test)]
    pub fn is_complete(&self) -> bool {
        self.held.len() == self.wanted.len()
    }

    /// The original picture, or what the model makes of it.
    pub fn image(&self, data: &Dataset, sample: u32, is_large: bool, as_model_sees: bool) -> ImageState {
        let Some(format) = data.schema.picture_format() else { return ImageState::Coming };
        let path = data.samples.path(sample);
        if let Some(pixels) =
            (as_model_sees || path.is_none()).then(|| data.samples.pixels(sample, format)).flatten()
        {
            return ImageState::Ready(Arc::new(pixels));
        }
        match path.and_then(|path| self.held.get(&(path.to_owned(), is_large))) {
            Some(Ok(picture)) if as_model_sees => {
                ImageState::Ready(Arc::new(resize(picture, (format.width, format.height), format.resample)))
            }
            Some(Ok(picture)) => ImageState::Ready(picture.clone()),
            Some(Err(why)) => ImageState::Failed(why.clone()),
            None => ImageState::Coming,
        }
    }
}
