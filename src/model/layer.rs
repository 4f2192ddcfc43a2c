//! One layer, `Z = A Wᵀ + b` with one sample a row, and its derivatives given `Δ = ∂cost/∂Z`:
//! `∂cost/∂A = Δ W`, `∂cost/∂W = Δᵀ A`, and `∂cost/∂b` is the sum of the rows of `Δ`.

use std::ops::Range;

use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis, s};
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray};

use crate::kernel::{self, Start, aligned_zeros};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Init {
    Zeros,
    /// Normal, with He's variance before `relu` and otherwise Glorot's.
    Random,
    /// Weights and hidden biases within ±1/√inputs, which is smaller and generalises better on tables.
    Uniform,
}

/// Which way the weights lie in memory. The kernels are vectorised along the rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// A row for each unit, which suits few units.
    ByUnit,
    /// A row for each input, which suits many, and lets inputs of zero be skipped.
    ByInput,
}

/// Weights and biases, or anything of their shape: a gradient, an optimiser's memory.
#[derive(Debug, PartialEq)]
pub struct Layer {
    /// Both are padded with zeros for the kernels.
    pub(crate) padded: Array2<f32>,
    padded_bias: Vec<f32>,
    units: usize,
    inputs: usize,
    order: Order,
}

/// The weights or the biases of a layer.
pub struct Parameter<'a> {
    pub name: &'static str,
    /// A row for each unit; the biases are one row.
    pub values: ArrayView2<'a, f32>,
    pub shape: Vec<usize>,
}

impl Layer {
    pub fn zeros(units: usize, inputs: usize, order: Order) -> Self {
        let padded =
            if order == Order::ByUnit { aligned_zeros(units, inputs) } else { aligned_zeros(inputs, units) };
        Self { padded, padded_bias: vec![0.0; kernel::padded(units)], units, inputs, order }
    }

    /// `weights` is `units × inputs`.
    pub fn new(weights: ArrayView2<f32>, bias: &[f32], order: Order) -> Self {
        let mut layer = Self::zeros(weights.nrows(), weights.ncols(), order);
        layer.weights_mut().assign(&weights);
        layer.bias_mut().copy_from_slice(bias);
        layer
    }

    #[must_use]
    pub fn zeros_like(&self) -> Self {
        Self::zeros(self.units, self.inputs, self.order)
    }

    /// The same numbers, lying this way.
    #[must_use]
    pub fn in_order(self, order: Order) -> Self {
        if order == self.order { self } else { Self::new(self.weights(), self.bias(), order) }
    }

    pub fn order(&self) -> Order {
        self.order
    }

    pub fn units(&self) -> usize {
        self.units
    }

    pub fn inputs(&self) -> usize {
        self.inputs
    }

    /// `units × inputs`
    pub fn weights(&self) -> ArrayView2<'_, f32> {
        let weights = if self.order == Order::ByUnit { self.padded.view() } else { self.padded.t() };
        weights.slice_move(s![..self.units, ..self.inputs])
    }

    pub fn weights_mut(&mut self) -> ArrayViewMut2<'_, f32> {
        let weights = self.padded.view_mut();
        if self.order == Order::ByUnit { weights } else { weights.reversed_axes() }
            .slice_move(s![..self.units, ..self.inputs])
    }

    pub fn bias(&self) -> &[f32] {
        &self.padded_bias[..self.units]
    }

    pub fn bias_mut(&mut self) -> &mut [f32] {
        &mut self.padded_bias[..self.units]
    }

    pub fn parameters(&self) -> [Parameter<'_>; 2] {
        let bias = ndarray::aview1(self.bias()).insert_axis(Axis(0));
        [
            Parameter { name: "weight", values: self.weights(), shape: vec![self.units, self.inputs] },
            Parameter { name: "bias", values: bias, shape: vec![self.units] },
        ]
    }

    pub fn parameter_count(&self) -> usize {
        self.units * (self.inputs + 1)
    }

    /// All the weights in a row, and the biases, padding included.
    pub(crate) fn parts(&self) -> [&[f32]; 2] {
        [self.padded.as_slice().expect("a layer is contiguous"), &self.padded_bias]
    }

    pub(crate) fn parts_mut(&mut self) -> [&mut [f32]; 2] {
        [self.padded.as_slice_mut().expect("a layer is contiguous"), &mut self.padded_bias]
    }

    pub fn is_finite(&self) -> bool {
        // No early exit, so that the loop is vectorised.
        self.parts().iter().all(|part| part.iter().fold(true, |all, each| all & each.is_finite()))
    }

    /// The axis of `padded` that the inputs run along.
    pub(super) fn input_axis(&self) -> Axis {
        Axis(usize::from(self.order == Order::ByUnit))
    }

    /// What the inputs in `band` add to the scores. The band that starts at 0 brings the bias.
    /// `inputs` holds only that band, and both matrices are padded.
    pub(super) fn scores(&self, band: Range<usize>, inputs: ArrayView2<f32>, out: ArrayViewMut2<f32>) {
        let start = if band.start == 0 { Start::Bias(&self.padded_bias) } else { Start::Zero };
        let end = band.end.min(self.padded.len_of(self.input_axis()));
        let weights = self.padded.slice_axis(self.input_axis(), (band.start..end).into());
        match self.order {
            Order::ByUnit => kernel::matmul_nt(inputs, weights, start, out),
            Order::ByInput => {
                kernel::matmul(inputs.slice_axis(Axis(1), (..weights.nrows()).into()), weights, start, out);
            }
        }
    }

    /// Adds what a row's sparse inputs give to its scores. The bias takes no part.
    #[inline(always)]
    pub(super) fn add_sparse_scores(&self, inputs: &[(u32, f32)], scores: &mut [f32]) {
        let (weights, width) = (self.parts()[0], self.padded.ncols());
        for &(input, value) in inputs {
            match self.order {
                Order::ByInput => {
                    kernel::add_scaled(scores, value, &weights[input as usize * width..][..width]);
                }
                Order::ByUnit => (0..self.units)
                    .for_each(|unit| scores[unit] += value * weights[unit * width + input as usize]),
            }
        }
    }

    /// As a gradient, takes in `∂cost/∂W` of a row's sparse inputs.
    #[inline(always)]
    pub(super) fn add_sparse_gradient(&mut self, inputs: &[(u32, f32)], deltas: &[f32]) {
        let (order, units, width) = (self.order, self.units, self.padded.ncols());
        let [weights, _] = self.parts_mut();
        for &(input, value) in inputs {
            match order {
                Order::ByInput => {
                    kernel::add_scaled(&mut weights[input as usize * width..][..width], value, deltas);
                }
                Order::ByUnit => {
                    (0..units)
                        .for_each(|unit| weights[unit * width + input as usize] += value * deltas[unit]);
                }
            }
        }
    }

    /// `∂cost/∂A`
    pub(super) fn pass_back(&self, deltas: ArrayView2<f32>, out: ArrayViewMut2<f32>) {
        match self.order {
            Order::ByUnit => kernel::matmul(
                deltas.slice_axis(Axis(1), (..self.units).into()),
                self.padded.view(),
                Start::Zero,
                out,
            ),
            Order::ByInput => kernel::matmul_nt(deltas, self.padded.view(), Start::Zero, out),
        }
    }

    /// As a gradient, takes in `∂cost/∂b`.
    pub(super) fn add_bias_gradient(&mut self, deltas: ArrayView2<f32>, start: Start) {
        if matches!(start, Start::Zero) {
            self.padded_bias.fill(0.0);
        }
        kernel::add_rows(&mut self.padded_bias, deltas);
    }
}

impl Order {
    /// Adds `∂cost/∂W` to `gradient`, which is a layer's padded weights or a band of them.
    pub(super) fn add_gradient(
        self,
        deltas: ArrayView2<f32>,
        inputs: ArrayView2<f32>,
        start: Start,
        gradient: ArrayViewMut2<f32>,
    ) {
        let (factors, rows) = if self == Self::ByUnit { (deltas, inputs) } else { (inputs, deltas) };
        kernel::matmul(factors.slice_axis(Axis(1), (..gradient.nrows()).into()).t(), rows, start, gradient);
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
        if (self.units, self.inputs, self.order) != (source.units, source.inputs, source.order) {
            *self = source.zeros_like();
        }
        for (part, source) in self.parts_mut().into_iter().zip(source.parts()) {
            part.copy_from_slice(source);
        }
    }
}
