//! Which parts of a picture spoke for a class, found by occlusion. It asks a model only for its scores, so
//! it serves every model.
//!
//! A part's worth is how far the odds of the class fall when it is covered, plus how far they rise when
//! it alone is shown. The first by itself would miss each of many daisies, since the others stand in for it.

use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use image::{Rgb, RgbImage};
use ndarray::{Array2, s};
use rayon::prelude::*;

use crate::dataset::{Dataset, Origin, Samples, Transform, Values};
use crate::error::{Error, Result, refuse};
use crate::memory::{self, MemoryBudget};
use crate::model::Network;
use crate::model::backbone::{Backbone, Pretrained};
use crate::progress::Progress;
use crate::read::picture::file;
use crate::schema::{Features, PictureFormat, Preprocessing};

/// For each cell of a grid over the picture, from 0 to 1 for the part that mattered most.
#[derive(Clone, Debug)]
pub struct HeatMap(Array2<f32>);

impl HeatMap {
    /// Gives each cell the mean worth of the windows that hold it.
    fn of(cells: usize, windows: impl Iterator<Item = (Window, f32)>) -> Self {
        let [mut sums, mut counts] = [(); 2].map(|()| Array2::<f32>::zeros((cells, cells)));
        for ([lines, columns], worth) in windows {
            sums.slice_mut(s![lines.clone(), columns.clone()]).mapv_inplace(|sum| sum + worth);
            counts.slice_mut(s![lines, columns]).mapv_inplace(|count| count + 1.0);
        }
        let means = sums / counts;
        // What every cell has in common points to no part.
        let floor = means.fold(f32::MAX, |least, &mean| least.min(mean)).max(0.0);
        let heat = means.mapv(|mean| (mean - floor).max(0.0));
        let most = heat.fold(f32::MIN_POSITIVE, |most, &heat| most.max(heat));
        Self(heat / most)
    }

    /// The heat at these shares of the picture's width and height, blended from the nearest cells.
    pub fn at(&self, across: f32, down: f32) -> f32 {
        let nearest = |share: f32, cells: usize| {
            let place = (share * cells as f32 - 0.5).clamp(0.0, (cells - 1) as f32);
            [(place as usize, 1.0 - place.fract()), (place.ceil() as usize, place.fract())]
        };
        let (lines, columns) = (nearest(down, self.0.nrows()), nearest(across, self.0.ncols()));
        let along = |y: usize| columns.iter().map(|&(x, share)| share * self.0[[y, x]]).sum::<f32>();
        lines.iter().map(|&(y, share)| share * along(y)).sum()
    }

    /// Whether no part spoke for the class.
    pub fn is_blank(&self) -> bool {
        self.0.iter().all(|&heat| heat == 0.0)
    }
}

/// The cells that are covered together.
type Window = [Range<usize>; 2];

/// Makes heat maps for one data set. It keeps the pretrained network, which is slow to open.
#[derive(Default)]
pub struct Occluder(Mutex<Option<Arc<Backbone>>>);

impl Occluder {
    pub fn heat_map(
        &self,
        network: &Network,
        data: &Dataset,
        (sample, class): (u32, u32),
        progress: &Progress,
    ) -> Result<HeatMap> {
        let Preprocessing::Pictures { format, scaling, .. } = &data.schema.preprocessing else {
            refuse!("a heat map is for pictures, and {} is a table", data.name)
        };
        let picture = as_the_model_sees(data, sample, format)?;
        let backbone =
            format.features.pretrained().map(|each| self.backbone(each, data, progress)).transpose()?;
        // Pretrained networks are slow, so they get fewer windows. MobileNet makes little of a small part.
        let (cells, span) = match format.features {
            Features::Pixels => (14, 3),
            Features::Mobilenet => (9, 3),
            Features::Dinov2 => (8, 2),
        };
        let cells = cells.min(format.width.min(format.height) as usize);
        let span = span.min(cells.div_ceil(3));
        let corners = ndarray::indices((cells + 1 - span, cells + 1 - span)).into_iter();
        // The first is empty, and so gives the odds to compare with.
        let windows: Vec<Window> =
            std::iter::once([0..0, 0..0]).chain(corners.map(|(y, x)| [y..y + span, x..x + span])).collect();

        let blank = RgbImage::from_pixel(format.width, format.height, border_colour(&picture));
        let odds = |picture: RgbImage| {
            progress.advance(0)?;
            let values = encode(&picture, format, backbone.as_deref());
            let samples =
                Samples::new(values, Transform::Scale(scaling.clone()), Origin::Packed { second: 0 });
            Ok::<_, Error>(network.map_scores(&samples, &[0], |scores| log_odds(scores, class as usize))[0])
        };
        let worth = |window: &Window| {
            Ok(odds(patched(&blank, &picture, window, cells))?
                - odds(patched(&picture, &blank, window, cells))?)
        };
        let worths = windows.par_iter().map(worth).collect::<Result<Vec<f32>>>()?;
        Ok(HeatMap::of(cells, windows.into_iter().zip(worths.iter().map(|worth| worth - worths[0]))))
    }

    fn backbone(
        &self,
        pretrained: &Pretrained,
        data: &Dataset,
        progress: &Progress,
    ) -> Result<Arc<Backbone>> {
        let mut kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(backbone) = &*kept {
            return Ok(backbone.clone());
        }
        progress.advance(0)?;
        let backbone = Backbone::open(pretrained, data.spec.pictures.weights.as_deref().into(), progress)?;
        Ok(kept.insert(Arc::new(backbone)).clone())
    }
}

fn as_the_model_sees(data: &Dataset, sample: u32, format: &PictureFormat) -> Result<RgbImage> {
    if let Some(pixels) = data.samples.pixels(sample, format) {
        return Ok(pixels);
    }
    let path = data.samples.path(sample).expect("pretrained features come from files");
    let budget = MemoryBudget::new(memory::available());
    let opened = file::read(path).and_then(|bytes| file::decode(&bytes, format.tone, &budget));
    Ok(opened
        .map_err(|why| Error::unreadable(path, why))?
        .at_size((format.width, format.height), format.resample))
}

/// The border is most often background, so a cover of its mean colour adds the least of its own.
fn border_colour(picture: &RgbImage) -> Rgb<u8> {
    let (right, bottom) = (picture.width() - 1, picture.height() - 1);
    let border =
        picture.enumerate_pixels().filter(|&(x, y, _)| x == 0 || y == 0 || x == right || y == bottom);
    let border: Vec<_> = border.map(|(_, _, pixel)| pixel).collect();
    let sum = |colour: usize| border.iter().map(|pixel| usize::from(pixel[colour])).sum::<usize>();
    Rgb([0, 1, 2].map(|colour| (sum(colour) / border.len()) as u8))
}

/// `picture` with the window's pixels taken from `other`.
fn patched(picture: &RgbImage, other: &RgbImage, [lines, columns]: &Window, cells: usize) -> RgbImage {
    let pixels = |range: &Range<usize>, side: u32| {
        range.start as u32 * side / cells as u32..range.end as u32 * side / cells as u32
    };
    let mut patched = picture.clone();
    for y in pixels(lines, picture.height()) {
        pixels(columns, picture.width()).for_each(|x| patched[(x, y)] = other[(x, y)]);
    }
    patched
}

fn encode(picture: &RgbImage, format: &PictureFormat, backbone: Option<&Backbone>) -> Values {
    let shape = (1, format.features());
    if let Some(backbone) = backbone {
        let features = backbone.features(&[backbone.pool(picture)]).remove(0);
        return Values::Floats(
            Array2::from_shape_vec(shape, features).expect("the format counts the features"),
        );
    }
    let mut pixels = Array2::zeros(shape);
    format.store(picture, pixels.as_slice_mut().expect("one row is contiguous"));
    Values::Bytes(pixels)
}

/// Of `class` against all the others. Unlike a probability, it still moves when the model is sure.
fn log_odds(scores: &[f32], class: usize) -> f32 {
    if let [score] = *scores {
        return if class == 1 { score } else { -score };
    }
    let others = || scores.iter().enumerate().filter(|&(other, _)| other != class).map(|(_, &score)| score);
    let top = others().fold(f32::MIN, f32::max);
    scores[class] - top - others().map(|score| (score - top).exp()).sum::<f32>().ln()
}
