//! The features that a vision transformer gives a picture: its class token after the last norm.
//!
//! Each patch of the picture becomes a token, after the class token. Each block then adds to the tokens
//! twice: `x += attention(norm(x))`, and `x += mlp(norm(x))`.

pub mod layers;
mod positions;
#[cfg(test)]
mod tests;

use std::sync::{Mutex, PoisonError};

use image::RgbImage;
use ndarray::{Array1, Array2, ArrayView1, Axis, s};
use safetensors::SafeTensors;

use self::layers::{Block, Layers};
use super::input::normalise;
use crate::kernel::dense::Dense;
use crate::kernel::transformer::{Attention, gelu};
use crate::kernel::{self, aligned_zeros};

pub struct VisionTransformer {
    layers: Layers<Dense>,
    heads: usize,
    /// Kept between pictures, since fresh memory is slow to fill. There is one for each busy thread.
    idle: Mutex<Vec<Workspace>>,
}

/// Each matrix has a row for each token.
struct Workspace {
    tokens: Array2<f32>,
    /// What the next dense layer reads.
    narrow: Array2<f32>,
    /// The queries, keys and values, and later the hidden units.
    wide: Array2<f32>,
    attention: Attention,
}

impl VisionTransformer {
    /// From timm's tensors, for pictures of `side` pixels square.
    pub fn read(tensors: &SafeTensors, side: usize, heads: usize) -> Option<Self> {
        Some(Self { layers: Layers::read(tensors, side, Dense::new)?, heads, idle: Mutex::default() })
    }

    /// The class token after the last block.
    pub fn class_token(&self, picture: &RgbImage) -> Array1<f32> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let spare = idle().pop();
        let mut work = spare.unwrap_or_else(|| Workspace::new(&self.layers, self.heads));
        let Layers { embedding, first_tokens, blocks, .. } = &self.layers;
        work.tokens.assign(first_tokens);
        embedding.add_to(self.patches(picture).view(), work.tokens.slice_mut(s![1.., ..]));
        for (index, block) in blocks.iter().enumerate() {
            // Nothing reads the patches' tokens after the last block.
            work.run(block, if index + 1 == blocks.len() { 1 } else { first_tokens.nrows() });
        }
        let token = work.tokens.row(0).to_owned();
        idle().push(work);
        token
    }

    pub fn features(&self, class_token: ArrayView1<f32>) -> Vec<f32> {
        let mut features = Array2::zeros((1, class_token.len()));
        self.layers.norm.apply(class_token.insert_axis(Axis(0)), features.view_mut());
        features.into_raw_vec_and_offset().0
    }

    /// A row for each patch, by line, column and colour.
    fn patches(&self, picture: &RgbImage) -> Array2<f32> {
        let (patch, side) = (self.layers.patch, picture.width() as usize);
        let (across, bytes) = (side / patch, picture.as_raw());
        let mut patches = Array2::zeros((across * across, 3 * patch * patch));
        normalise(kernel::rows_mut(patches.view_mut()).enumerate().flat_map(|(number, row)| {
            let corner = 3 * patch * (number / across * side + number % across);
            row.chunks_mut(3 * patch)
                .zip(bytes[corner..].chunks(3 * side).map(move |line| &line[..3 * patch]))
        }));
        patches
    }
}

impl Workspace {
    fn new(layers: &Layers<Dense>, heads: usize) -> Self {
        let (count, width) = layers.first_tokens.dim();
        let widest = layers.blocks.iter().map(|block| block.expand.outputs()).fold(3 * width, usize::max);
        Self {
            tokens: aligned_zeros(count, width),
            narrow: aligned_zeros(count, width),
            // An odd number of cache lines to a row spreads a column over the cache.
            wide: aligned_zeros(count, widest | kernel::PAD),
            attention: Attention::new(count, width / heads),
        }
    }

    /// Takes the first `count` tokens through the block. They attend to all.
    fn run(&mut self, block: &Block<Dense>, count: usize) {
        let Self { tokens, narrow, wide, attention } = self;
        let width = tokens.ncols();
        block.attention_norm.apply(tokens.view(), narrow.view_mut());
        block.keys_values.apply(narrow.view(), wide.slice_mut(s![.., width..3 * width]));

        let (mut tokens, mut narrow) = (tokens.slice_mut(s![..count, ..]), narrow.slice_mut(s![..count, ..]));
        block.queries.apply(narrow.view(), wide.slice_mut(s![..count, ..width]));
        let [keys, values] = [1, 2].map(|part| wide.slice(s![.., part * width..(part + 1) * width]));
        attention.apply([wide.slice(s![..count, ..width]), keys, values], narrow.view_mut());
        block.projection.add_to(narrow.view(), tokens.view_mut());

        let mut hidden = wide.slice_mut(s![..count, ..block.expand.outputs()]);
        block.mlp_norm.apply(tokens.view(), narrow.view_mut());
        block.expand.apply(narrow.view(), hidden.view_mut());
        gelu(hidden.view_mut());
        block.contract.add_to(hidden.view(), tokens);
    }
}
