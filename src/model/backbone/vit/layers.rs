//! Reading a vision transformer's layers out of timm's tensors.

use ndarray::{Array1, Array2, Array3, Array4, Axis, concatenate, s};
use rayon::prelude::*;
use safetensors::SafeTensors;

use super::positions;
use crate::kernel::dense::Dense;
use crate::kernel::transformer::LayerNorm;
use crate::model::backbone::tensors::{array, vector};

const EPSILON: f32 = 1e-6;

pub struct Layers {
    /// The side of a patch, in pixels.
    pub patch: usize,
    pub embedding: Dense,
    /// The tokens before the patches are added: the position embeddings, and the class token in the first.
    pub first_tokens: Array2<f32>,
    pub blocks: Vec<Block>,
    pub norm: LayerNorm,
}

pub struct Block {
    pub attention_norm: LayerNorm,
    pub queries: Dense,
    pub keys_values: Dense,
    pub projection: Dense,
    pub mlp_norm: LayerNorm,
    pub expand: Dense,
    pub contract: Dense,
}

impl Layers {
    pub fn read(tensors: &SafeTensors, side: usize) -> Option<Self> {
        let filters: Array4<f32> = array(tensors, "patch_embed.proj.weight")?;
        let (width, colours, patch, _) = filters.dim();
        let by_pixel = filters.permuted_axes([0, 2, 3, 1]);
        let weights = by_pixel.to_shape((width, patch * patch * colours)).ok()?;

        let (stored, class): (Array3<f32>, Array3<f32>) =
            (array(tensors, "pos_embed")?, array(tensors, "cls_token")?);
        let class = &class.slice(s![0, .., ..]) + &stored.slice(s![0, ..1, ..]);
        let places = positions::resample(stored.slice(s![0, 1.., ..]), side / patch);

        let names = (0..).map(|index| format!("blocks.{index}"));
        let names: Vec<_> =
            names.take_while(|name| tensors.tensor(&format!("{name}.norm1.weight")).is_ok()).collect();
        Some(Self {
            patch,
            embedding: Dense::new(weights.view(), vector(tensors, "patch_embed.proj.bias")?),
            first_tokens: concatenate![Axis(0), class, places],
            blocks: names.par_iter().map(|name| Block::read(tensors, name)).collect::<Option<_>>()?,
            norm: norm(tensors, "norm")?,
        })
    }
}

impl Block {
    fn read(tensors: &SafeTensors, name: &str) -> Option<Self> {
        let linear = |part: &str| -> Option<(Array2<f32>, Array1<f32>)> {
            Some((
                array(tensors, &format!("{name}.{part}.weight"))?,
                array(tensors, &format!("{name}.{part}.bias"))?,
            ))
        };
        // The layer scale, a factor for each output, is folded into the layer before it.
        let scaled = |part: &str, scale: &str| {
            let (weights, bias) = linear(part)?;
            let gamma: Array1<f32> = array(tensors, &format!("{name}.{scale}.gamma"))?;
            Some(Dense::new((weights * gamma.view().insert_axis(Axis(1))).view(), (bias * gamma).to_vec()))
        };
        let ((qkv, qkv_bias), (expand, expand_bias)) = (linear("attn.qkv")?, linear("mlp.fc1")?);
        let width = qkv.ncols();
        Some(Self {
            attention_norm: norm(tensors, &format!("{name}.norm1"))?,
            queries: Dense::new(qkv.slice(s![..width, ..]), qkv_bias.slice(s![..width]).to_vec()),
            keys_values: Dense::new(qkv.slice(s![width.., ..]), qkv_bias.slice(s![width..]).to_vec()),
            projection: scaled("attn.proj", "ls1")?,
            mlp_norm: norm(tensors, &format!("{name}.norm2"))?,
            expand: Dense::new(expand.view(), expand_bias.to_vec()),
            contract: scaled("mlp.fc2", "ls2")?,
        })
    }
}

fn norm(tensors: &SafeTensors, name: &str) -> Option<LayerNorm> {
    let [gamma, beta] = ["weight", "bias"].map(|part| vector(tensors, &format!("{name}.{part}")));
    Some(LayerNorm { gamma: gamma?, beta: beta?, epsilon: EPSILON })
}
