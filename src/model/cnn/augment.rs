//! Augmentation: each iteration sees each training picture mirrored or moved a little, at random.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::kernel::cnn::Shape;
use crate::model::dropout::mix;

/// The changes that training pictures may undergo.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Augment {
    /// Half of the pictures are mirrored left to right.
    pub flip: bool,
    /// Each is moved by up to a twelfth of its sides, and its edge fills the gap.
    pub shift: bool,
}

impl Augment {
    pub fn is_on(self) -> bool {
        self.flip || self.shift
    }
}

impl FromStr for Augment {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.split(',').try_fold(Self::default(), |augment, word| match word.trim() {
            "flip" => Ok(Self { flip: true, ..augment }),
            "shift" => Ok(Self { shift: true, ..augment }),
            "none" if !text.contains(',') => Ok(augment),
            _ => Err("give flip, shift, both as flip,shift, or none"),
        })
    }
}

impl fmt::Display for Augment {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match (self.flip, self.shift) {
            (true, true) => "flip,shift",
            (true, false) => "flip",
            (false, true) => "shift",
            (false, false) => "none",
        })
    }
}

/// What happens to a picture depends on the key and its row alone, and so not on how a batch is shared
/// among threads.
#[derive(Clone, Copy, Debug, Default)]
pub struct Augmentation {
    pub augment: Augment,
    /// It differs for each seed and iteration.
    pub key: u32,
}

impl Augmentation {
    /// Writes the picture of `row`, changed, to `out`.
    pub(super) fn apply(self, row: u32, shape: Shape, picture: &[f32], out: &mut [f32]) {
        let draw = |number: u32| mix(mix(row ^ self.key).wrapping_add(number)) as usize;
        let offset = |number: u32, side: usize| {
            let most = if self.augment.shift { (side / 12).max(1) } else { 0 };
            (draw(number) % (2 * most + 1)) as isize - most as isize
        };
        let Shape { height, width, channels } = shape;
        let (down, across) = (offset(1, height), offset(2, width));
        let is_mirrored = self.augment.flip && draw(0) % 2 == 1;
        for (y, out) in out[..shape.size()].chunks_exact_mut(width * channels).enumerate() {
            let line = &picture[y.saturating_add_signed(down).min(height - 1) * out.len()..][..out.len()];
            let source = |x: usize| {
                let x = x.saturating_add_signed(across).min(width - 1);
                if is_mirrored { width - 1 - x } else { x }
            };
            if channels == 1 {
                out.iter_mut().enumerate().for_each(|(x, out)| *out = line[source(x)]);
            } else {
                let pixels = out.as_chunks_mut::<3>().0.iter_mut().enumerate();
                pixels.for_each(|(x, out)| *out = line.as_chunks().0[source(x)]);
            }
        }
    }
}
