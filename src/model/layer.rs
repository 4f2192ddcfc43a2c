//! One layer: `z = W x + b`.

use ndarray::{Array2, ArrayView2, ArrayViewMut2, s};

use crate::kernel::aligned_zeros;

/// Weights and biases, or anything of their shape: a gradient, an optimiser's memory.
#[derive(Debug, PartialEq)]
pub struct Layer {
    /// One row a unit, padded with zeros for the kernels.
    pub(crate) padded: Array2<f32>,
    pub bias: Vec<f32>,
    inputs: usize,
}

impl Layer {
    pub fn zeros(units: usize, inputs: usize) -> Self {
        Self { padded: aligned_zeros(units, inputs), bias: vec![0.0; units], inputs }
    }

    #[must_use]
    pub fn zeros_like(&self) -> Self {
        Self::zeros(self.units(), self.inputs)
    }

    pub fn units(&self) -> usize {
        self.bias.len()
    }

    pub fn inputs(&self) -> usize {
        self.inputs
    }

    /// `units × inputs`
    pub fn weights(&self) -> ArrayView2<'_, f32> {
        self.padded.slice(s![.., ..self.inputs])
    }

    pub fn weights_mut(&mut self) -> ArrayViewMut2<'_, f32> {
        self.padded.slice_mut(s![.., ..self.inputs])
    }

    pub fn parameters(&self) -> usize {
        self.units() * (self.inputs + 1)
    }

    /// All the weights in a row, padding included.
    pub(crate) fn flat(&self) -> &[f32] {
        self.padded.as_slice().expect("a layer is contiguous")
    }

    /// The weights as [`Self::flat`] gives them, and the biases.
    pub(crate) fn parts_mut(&mut self) -> (&mut [f32], &mut [f32]) {
        (self.padded.as_slice_mut().expect("a layer is contiguous"), &mut self.bias)
    }

    pub fn is_finite(&self) -> bool {
        // No early exit, so that the loop is vectorised.
        [self.flat(), &self.bias]
            .iter()
            .all(|part| part.iter().fold(true, |all, each| all & each.is_finite()))
    }
}

/// By hand, because a derived clone would lose the alignment.
impl Clone for Layer {
    fn clone(&self) -> Self {
        let mut copy = self.zeros_like();
        copy.clone_from(self);
        copy
    }

    fn clone_from(&mut self, source: &Self) {
        if (self.units(), self.inputs) != (source.units(), source.inputs) {
            *self = source.zeros_like();
        }
        let (weights, bias) = self.parts_mut();
        weights.copy_from_slice(source.flat());
        bias.copy_from_slice(&source.bias);
    }
}
