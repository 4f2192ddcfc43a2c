//! Reading a vision transformer's layers out of timm's tensors.

use ndarray::{Array1, Array2, Array3, Array4, ArrayView2, Axis, concatenate, s};
use rayon::prelude::*;
use safetensors::SafeTensors;

use super::positions;
use crate::kernel::transformer::LayerNorm;
use crate::model::backbone::tensors::{array, vector};

const EPSILON: f32 = 1e-6;

/// Makes a dense layer of a row of weights for each output, and the biases.
type MakeDense<D> = fn(ArrayView2<f32>, Vec<f32>) -> D;

pub struct Layers<D> {
    /// The side of a patch, in pixels.
    pub patch: usize,
    pub embedding: D,
    /// The tokens before the patches are added: the position embeddings, and the class token in the first.
    pub first_tokens: Array2<f32>,
    pub blocks: Vec<Block<D>>,
    pub norm: LayerNorm,
}

pub struct Block<D> {
    pub attention_norm: LayerNorm,
    pub queries: D,
    pub keys_values: D,
    pub projection: D,
    pub mlp_norm: LayerNorm,
    pub expand: D,
    pub contract: D,
}

impl<D: Send> Layers<D> {
    pub fn read(tensors: &SafeTensors, side: usize, make: MakeDense<D>) -> Option<Self> {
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
            embedding: make(weights.view(), vector(tensors, "patch_embed.proj.bias")?),
            first_tokens: concatenate![Axis(0), class, places],
            blocks: names.par_iter().map(|name| Block::read(tensors, name, make)).collect::<Option<_>>()?,
            norm: norm(tensors, "norm")?,
        })
    }
}

impl<D> Block<D> {
    fn read(tensors: &SafeTensors, name: &str, make: MakeDense<D>) -> Option<Self> {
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
            Some(make((weights * gamma.view().insert_axis(Axis(1))).view(), (bias * gamma).to_vec()))
        };
        let ((qkv, qkv_bias), (expand, expand_bias)) = (linear("attn.qkv")?, linear("mlp.fc1")?);
        let width = qkv.ncols();
        Some(Self {
            attention_norm: norm(tensors, &format!("{name}.norm1"))?,
            queries: make(qkv.slice(s![..width, ..]), qkv_bias.slice(s![..width]).to_vec()),
            keys_values: make(qkv.slice(s![width.., ..]), qkv_bias.slice(s![width..]).to_vec()),
            projection: scaled("attn.proj", "ls1")?,
            mlp_norm: norm(tensors, &format!("{name}.norm2"))?,
            expand: make(expand.view(), expand_bias.to_vec()),
            contract: scaled("mlp.fc2", "ls2")?,
        })
    }
}

fn norm(tensors: &SafeTensors, name: &str) -> Option<LayerNorm> {
    let [gamma, beta] = ["weight", "bias"].map(|part| vector(tensors, &format!("{name}.{part}")));
    Some(LayerNorm { gamma: gamma?, beta: beta?, epsilon: EPSILON })
}
