//! Convolutions of square pictures: `y = max(floor, bias + Σ weight × x)`, over each pixel's patch.
//!
//! Each is laid out once for its shapes, with its weights in the order that it reads them.

mod depthwise;
mod feature_map;
mod filter;
mod full;
mod patches;
#[cfg(test)]
mod tests;

use self::depthwise::Depthwise;
pub use self::feature_map::{FeatureMap, Shape};
pub use self::filter::{Filter, Finish};
use self::full::Full;

impl Filter<'_> {
    fn size(&self) -> usize {
        self.weights.dim().2
    }

    fn output(&self, input: Shape) -> Shape {
        let side = input.side.div_ceil(self.stride);
        Shape { side, channels: self.bias.len(), is_sparse: self.finish == Finish::Relu }
    }
}

pub enum Conv {
    Full(Full),
    Depthwise(Depthwise),
}

impl Conv {
    pub fn new(filter: &Filter, input: Shape) -> Self {
        if filter.weights.dim().1 == 1 {
            Self::Depthwise(Depthwise::new(filter, input))
        } else {
            Self::Full(Full::new(filter, input))
        }
    }

    pub fn output(&self) -> Shape {
        match self {
            Self::Full(conv) => conv.output,
            Self::Depthwise(conv) => conv.output,
        }
    }

    /// Only the border of `input` is written.
    pub fn apply(&self, input: &mut FeatureMap, output: &mut FeatureMap) {
        pulp::Arch::new().dispatch(Apply { conv: self, input, output });
    }
}

struct Apply<'a> {
    conv: &'a Conv,
    input: &'a mut FeatureMap,
    output: &'a mut FeatureMap,
}

impl pulp::WithSimd for Apply<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, simd: S) {
        match self.conv {
            Conv::Full(conv) => conv.apply(simd, self.input, self.output),
            Conv::Depthwise(conv) => conv.apply(simd, self.input, self.output),
        }
    }
}
