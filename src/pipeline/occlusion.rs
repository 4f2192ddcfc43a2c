//! Which parts of a picture spoke for a class, found by occlusion: cover one part at a time, and see
//! how far the odds of the class fall. It asks a model only for its scores, so it serves every model.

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
use crate::schema::{PictureFormat, Preprocessing};

/// For each cell of a grid over the picture, from 0 to 1 for the part that mattered most.
#[derive(Clone, Debug)]
pub struct HeatMap(Array2<f32>);

impl HeatMap {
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
        // A pretrained network is slow, and sees through a small cover.
        let (cells, span) = if backbone.is_some() { (9, 3) } else { (14, 3) };
        let cells = cells.min(format.width.min(format.height) as usize);
        let span = span.min(cells.div_ceil(3));
        let corners = ndarray::indices((cells + 1 - span, cells + 1 - span)).into_iter();
        // The first covers nothing, and so gives the odds to compare with.
        let windows: Vec<Window> =
            std::iter::once([0..0, 0..0]).chain(corners.map(|(y, x)| [y..y + span, x..x + span])).collect();

        let cover = border_colour(&picture);
        let odds_without = |window: &Window| {
            progress.advance(0)?;
            let values = encode(&covered(&picture, window, cells, cover), format, backbone.as_deref());
            let samples =
                Samples::new(values, Transform::Scale(scaling.clone()), Origin::Packed { second: 0 });
            Ok(network.map_scores(&samples, &[0], |scores| log_odds(scores, class as usize))[0])
        };
        let odds = windows.par_iter().map(odds_without).collect::<Result<Vec<f32>>>()?;

        let (mut falls, mut counts) =
            (Array2::<f32>::zeros((cells, cells)), Array2::<f32>::zeros((cells, cells)));
        for ([lines, columns], without) in windows.into_iter().zip(&odds) {
            falls.slice_mut(s![lines.clone(), columns.clone()]).mapv_inplace(|sum| sum + (odds[0] - without));
            counts.slice_mut(s![lines, columns]).mapv_inplace(|count| count + 1.0);
        }
        let heat = (falls / counts).mapv(|fall| fall.max(0.0));
        let most = heat.fold(f32::MIN_POSITIVE, |most, &heat| most.max(heat));
        Ok(HeatMap(heat / most))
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

fn covered(picture: &RgbImage, [lines, columns]: &Window, cells: usize, cover: Rgb<u8>) -> RgbImage {
    let pixels = |range: &Range<usize>, side: u32| {
        range.start as u32 * side / cells as u32..range.end as u32 * side / cells as u32
    };
    let mut covered = picture.clone();
    for y in pixels(lines, picture.height()) {
        pixels(columns, picture.width()).for_each(|x| covered.put_pixel(x, y, cover));
    }
    covered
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
