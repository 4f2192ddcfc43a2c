//! A picture reduced to 16×16 greys, and how alike two such are.

use ndarray::{Array2, Axis};

use crate::kernel;

const SIDE: usize = 16;
pub const LENGTH: usize = SIDE * SIDE;
/// The share of each side that a cropped copy is tried with.
const CROPS: [f32; 3] = [0.95, 0.89, 0.8];

/// The distance within which two drawings on a plain background are copies. Different digits or
/// strokes are often far closer than a photo and its crop.
pub const PLAIN_LIMIT: f32 = 0.000_6;
/// A pattern that is shorter than this is only noise.
const FLAT: f32 = 24.0;

pub type Signature = Vec<u8>;

/// `shrunk` gives the upright picture at a size.
pub fn signature(shrunk: impl FnOnce((u32, u32)) -> image::RgbImage) -> Signature {
    image::imageops::grayscale(&shrunk((SIDE as u32, SIDE as u32))).into_raw()
}

/// Greys, with their mean and the length of what is left without it.
pub struct Pattern {
    greys: [u8; LENGTH],
    mean: f32,
    length: f32,
    is_plain: bool,
}

/// A sine wave along a side, which is odd about the middle. A pattern's product with it changes its
/// sign in a mirror.
pub struct OddWave([f32; SIDE]);

impl OddWave {
    pub fn new(waves: f32) -> Self {
        let from_middle = |place: usize| (place as f32 + 0.5) / SIDE as f32 - 0.5;
        Self(std::array::from_fn(|place| (std::f32::consts::TAU * waves * from_middle(place)).sin()))
    }
}

fn dot(one: &[u8; LENGTH], other: &[u8; LENGTH]) -> f64 {
    let products = one.iter().zip(other).map(|(&one, &other)| u32::from(one) * u32::from(other));
    kernel::vectorised(
        #[inline(always)]
        || products.sum::<u32>().into(),
    )
}

/// `grey as u8` for a grey that is in range, in operations that vectorise.
fn truncated(grey: f32) -> u8 {
    // Adding 2²³ rounds to a whole number and leaves that number in the low bits.
    const ROUNDER: f32 = 8_388_608.0;
    ((grey + ROUNDER).to_bits() - u32::from(grey + ROUNDER - ROUNDER > grey)) as u8
}

impl Pattern {
    pub fn of(signature: &Signature) -> Self {
        let greys = signature[..].try_into().unwrap_or([0; LENGTH]);
        let mut sorted = greys;
        let median = *sorted.select_nth_unstable(LENGTH / 2).1;
        Self {
            is_plain: 2 * greys.iter().filter(|grey| grey.abs_diff(median) <= 6).count() > LENGTH,
            ..Self::new(greys)
        }
    }

    /// Whether most of the picture is one shade, as behind a drawing.
    pub fn is_plain(&self) -> bool {
        self.is_plain
    }

    pub fn is_flat(&self) -> bool {
        self.length <= FLAT
    }

    fn new(greys: [u8; LENGTH]) -> Self {
        let mean = dot(&greys, &[1; LENGTH]) / LENGTH as f64;
        Self {
            greys,
            mean: mean as f32,
            length: (dot(&greys, &greys) - LENGTH as f64 * mean * mean).max(0.0).sqrt() as f32,
            is_plain: false,
        }
    }

    /// Which side of each of `planes` it lies on, as `BITS` bits in each of `WORDS` words.
    pub fn sides<const BITS: usize, const WORDS: usize>(&self, planes: &Array2<f32>) -> [u32; WORDS] {
        let (centred, mut heights) = (self.centred(), [[0.0; BITS]; WORDS]);
        let out = ndarray::aview_mut1(heights.as_flattened_mut()).insert_axis(Axis(0));
        kernel::matmul_nt(
            ndarray::aview1(&centred).insert_axis(Axis(0)),
            planes.view(),
            kernel::Start::Zero,
            out,
        );
        heights.map(|heights| heights.iter().fold(0, |bits, &height| bits << 1 | u32::from(height > 0.0)))
    }

    pub fn centred(&self) -> [f32; LENGTH] {
        self.greys.map(|grey| f32::from(grey) - self.mean)
    }

    pub fn distance(&self, other: &Self) -> f32 {
        let covariance =
            dot(&self.greys, &other.greys) - LENGTH as f64 * f64::from(self.mean) * f64::from(other.mean);
        // Flat pictures have no pattern to share, and unlike contrast or brightness makes no copy.
        let is_comparable = self.length.min(other.length) > FLAT.max(0.6 * self.length.max(other.length))
            && (self.mean - other.mean).abs() < 60.0;
        if is_comparable { 1.0 - covariance as f32 / (self.length * other.length) } else { 1.0 }
    }

    /// The pattern of a part that is `share` of each side, and these shares of the way across and down.
    fn cropped(&self, share: f32, places: [f32; 2]) -> Self {
        let [columns, rows] = places.map(|place| {
            std::array::from_fn::<_, SIDE, _>(|pixel| {
                let source =
                    ((1.0 - share) * place * SIDE as f32 + (pixel as f32 + 0.5) * share - 0.5).max(0.0);
                let before = (source as usize).min(SIDE - 2);
                (before, (source - before as f32).min(1.0))
            })
        });
        let (mut lines, mut greys) = ([[0.0; SIDE]; SIDE], [[0; SIDE]; SIDE]);
        for (line, whole) in lines.iter_mut().zip(self.greys.as_chunks::<SIDE>().0) {
            for (grey, &(x, across)) in line.iter_mut().zip(&columns) {
                *grey = f32::from(whole[x]) * (1.0 - across) + f32::from(whole[x + 1]) * across;
            }
        }
        for (greys, &(y, down)) in greys.iter_mut().zip(&rows) {
            for ((grey, above), below) in greys.iter_mut().zip(lines[y]).zip(lines[y + 1]) {
                *grey = truncated(above * (1.0 - down) + below * down);
            }
        }
        Self::new(bytemuck::cast(greys))
    }

    /// Mirrored and transposed so that its products with the wave across and down are both positive, and
    /// the first is the larger. All eight orientations of a picture come out the same.
    pub fn canonical(&self, OddWave(weights): &OddWave) -> Self {
        let (mut right, mut below) = (0.0, 0.0);
        for (line, down) in self.greys.as_chunks::<SIDE>().0.iter().zip(weights) {
            for (&grey, across) in line.iter().zip(weights) {
                right += across * f32::from(grey);
                below += down * f32::from(grey);
            }
        }
        self.oriented([right < 0.0, below < 0.0, right.abs() < below.abs()])
    }

    pub fn oriented(&self, [mirrors_x, mirrors_y, transposes]: [bool; 3]) -> Self {
        let along = |place: usize, mirrors: bool| if mirrors { SIDE - 1 - place } else { place };
        let greys = std::array::from_fn(|pixel| {
            let (x, y) = if transposes { (pixel / SIDE, pixel % SIDE) } else { (pixel % SIDE, pixel / SIDE) };
            self.greys[along(y, mirrors_y) * SIDE + along(x, mirrors_x)]
        });
        Self { greys, ..*self }
    }

    pub fn is_cropped_to(&self, other: &Self, limit: f32) -> bool {
        let places =
            [0.5, 0.0, 1.0].into_iter().flat_map(|across| [0.5, 0.0, 1.0].map(|down| [across, down]));
        places
            .flat_map(|place| CROPS.map(|share| (share, place)))
            .any(|(share, place)| self.cropped(share, place).distance(other) <= limit)
    }
}
