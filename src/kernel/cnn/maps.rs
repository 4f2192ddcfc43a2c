//! A picture or a layer's feature maps, laid out for the convolution kernels.

use ndarray::Array2;

use crate::kernel::{PAD, aligned_zeros};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub height: usize,
    pub width: usize,
    pub channels: usize,
}

impl Shape {
    /// How many numbers it holds.
    pub fn size(self) -> usize {
        self.height * self.width * self.channels
    }

    /// After a layer of this many filters. Pooling drops an odd last row or column.
    #[must_use]
    pub fn pooled(self, filters: usize) -> Self {
        Self { height: self.height / 2, width: self.width / 2, channels: filters }
    }

    /// The pixels of a row, with its border.
    pub(super) fn stride(self) -> usize {
        self.width + 2
    }

    /// The pixels of a plane, with its border.
    pub fn area(self) -> usize {
        (self.height + 2) * self.stride()
    }
}

/// Planes of pixels, each inside a border of zeros that is the convolution's padding. A picture is one
/// plane. Feature maps have a plane for each [`PAD`] channels, so that a pixel of a plane is one vector.
pub struct Maps {
    pub(super) shape: Shape,
    /// The channels of a plane.
    pub(super) depth: usize,
    values: Array2<f32>,
}

impl Maps {
    /// For a grey or a colour picture.
    pub fn picture(shape: Shape) -> Self {
        assert!(matches!(shape.channels, 1 | 3), "a picture is grey or in colour");
        Self::zeros(shape, shape.channels)
    }

    pub fn features(shape: Shape) -> Self {
        Self::zeros(shape, PAD)
    }

    fn zeros(shape: Shape, depth: usize) -> Self {
        Self { shape, depth, values: aligned_zeros(1, shape.channels.next_multiple_of(depth) * shape.area()) }
    }

    #[inline(always)]
    pub(super) fn values(&self) -> &[f32] {
        self.values.as_slice().expect("maps are contiguous")
    }

    #[inline(always)]
    pub(super) fn values_mut(&mut self) -> &mut [f32] {
        self.values.as_slice_mut().expect("maps are contiguous")
    }

    /// Takes in numbers that go by row, then column, then channel.
    pub fn load(&mut self, plain: &[f32]) {
        let (shape, depth, values) = (self.shape, self.depth, self.values_mut());
        runs(shape, depth, |own, other, length| {
            copy(&mut values[own..][..length], &plain[other..][..length]);
        });
    }

    /// The reverse of [`Self::load`].
    pub fn store(&self, plain: &mut [f32]) {
        let values = self.values();
        runs(self.shape, self.depth, |own, other, length| {
            copy(&mut plain[other..][..length], &values[own..][..length]);
        });
    }
}

/// Most runs are one vector long, and a copy of a known length needs no call.
#[inline(always)]
fn copy(to: &mut [f32], from: &[f32]) {
    match (<&mut [f32; PAD]>::try_from(&mut *to), from.first_chunk()) {
        (Ok(to), Some(from)) => *to = *from,
        _ => to.copy_from_slice(from),
    }
}

/// Visits each run of numbers that lies together both in the planes and in plain order, with its start
/// in each and its length.
#[inline(always)]
fn runs(shape: Shape, depth: usize, mut visit: impl FnMut(usize, usize, usize)) {
    let Shape { height, width, channels } = shape;
    for (plane, first) in (0..channels).step_by(depth).enumerate() {
        for y in 0..height {
            let own = (plane * shape.area() + (y + 1) * shape.stride() + 1) * depth;
            let other = y * width * channels + first;
            if channels == depth {
                visit(own, other, width * depth);
                continue;
            }
            for x in 0..width {
                visit(own + x * depth, other + x * channels, depth.min(channels - first));
            }
        }
    }
}
