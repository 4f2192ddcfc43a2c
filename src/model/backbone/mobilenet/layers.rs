//! Reading the layers out of timm's tensors, each with its batch norm folded in:
//! `y = (conv(x) − mean) γ / √(variance + ε) + β`.

use ndarray::Array4;
use safetensors::SafeTensors;

use crate::kernel::conv::{Filter, Finish};
use crate::model::backbone::tensors::{array, vector};

const EPSILON: f32 = 1e-5;

/// Convolutions in a row. The last may add to the block's input.
pub struct Block<C> {
    pub convs: Vec<C>,
    pub is_residual: bool,
}

/// The blocks before the mean. `make` is given each convolution in turn, to keep in the form it needs.
pub fn blocks<C>(tensors: &SafeTensors, make: impl FnMut(&Filter) -> C) -> Option<Vec<Block<C>>> {
    let mut reader = Reader { tensors, make };
    let alone = |conv| Block { convs: vec![conv], is_residual: false };
    let mut blocks = vec![alone(reader.next("conv_stem", "bn1", 2, Finish::Relu)?)];
    for (stage, length) in [2, 2, 6, 6, 1].into_iter().enumerate() {
        for index in 0..length {
            let name = format!("blocks.{stage}.{index}");
            let stride = if index == 0 && stage < 4 { 2 } else { 1 };
            let plain = reader.next(&format!("{name}.conv"), &format!("{name}.bn1"), stride, Finish::Relu);
            blocks.push(plain.map_or_else(|| reader.bottleneck(&name, stride), alone));
        }
    }
    Some(blocks)
}

/// The layer that follows the mean.
pub fn head<C>(tensors: &SafeTensors, make: impl FnMut(&Filter) -> C) -> Option<C> {
    Reader { tensors, make }.next("conv_head", "norm_head", 1, Finish::Relu)
}

struct Reader<'a, F> {
    tensors: &'a SafeTensors<'a>,
    make: F,
}

impl<C, F: FnMut(&Filter) -> C> Reader<'_, F> {
    /// An inverted bottleneck, whose two depthwise parts are each optional.
    fn bottleneck(&mut self, name: &str, stride: usize) -> Block<C> {
        let is_residual = stride == 1;
        let parts = [
            ("dw_start", 1, Finish::Store),
            ("pw_exp", 1, Finish::Relu),
            ("dw_mid", stride, Finish::Relu),
            ("pw_proj", 1, if is_residual { Finish::Add } else { Finish::Store }),
        ];
        let read = |(part, stride, finish)| {
            self.next(&format!("{name}.{part}.conv"), &format!("{name}.{part}.bn"), stride, finish)
        };
        Block { convs: parts.into_iter().filter_map(read).collect(), is_residual }
    }

    fn next(&mut self, conv: &str, norm: &str, stride: usize, finish: Finish) -> Option<C> {
        let mut weights: Array4<f32> = array(self.tensors, &format!("{conv}.weight"))?;
        let [gamma, beta, mean, variance] = ["weight", "bias", "running_mean", "running_var"]
            .map(|part| vector(self.tensors, &format!("{norm}.{part}")));
        let (gamma, mut bias, mean, variance) = (gamma?, beta?, mean?, variance?);
        for (output, mut weights) in weights.outer_iter_mut().enumerate() {
            let gain = gamma[output] / (variance[output] + EPSILON).sqrt();
            weights *= gain;
            bias[output] -= mean[output] * gain;
        }
        Some((self.make)(&Filter { weights: weights.view(), bias, stride, finish }))
    }
}
