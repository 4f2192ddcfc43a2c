//! The memory of a picture between two convolutions.

use ndarray::{Array2, ArrayViewMut3, ShapeBuilder};

use crate::kernel::{PAD, aligned_zeros};

/// The channels of a pixel lie together, and a border of one pixel runs round the picture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shape {
    pub side: usize,
    pub channels: usize,
    /// Whether many values are zero, as after a `ReLU`. It affects only the speed.
    pub is_sparse: bool,
}

impl Shape {
    /// The floats from one pixel to the next. Wide pixels take an odd number of cache lines, so
    /// that one channel of a picture is spread over the cache.
    pub(super) fn pitch(self) -> usize {
        if self.channels < 128 { self.channels } else { self.channels | PAD }
    }

    /// The floats from one line to the next. The border after a line is that before the next.
    pub(super) fn line(self) -> usize {
        (self.side + 1) * self.pitch()
    }

    pub(super) fn place(self, y: usize, x: usize) -> usize {
        (y + 1) * self.line() + (x + 1) * self.pitch()
    }

    fn floats(self) -> usize {
        self.place(self.side, self.side + 1)
    }
}

/// It grows to the largest shape that it is asked to hold, and is used again and again.
#[derive(Default)]
pub struct FeatureMap(Array2<f32>);

impl FeatureMap {
    pub(super) fn floats(&mut self, shape: Shape) -> &mut [f32] {
        if self.0.len() < shape.floats() {
            self.0 = aligned_zeros(1, shape.floats());
        }
        &mut self.0.as_slice_mut().expect("one row is contiguous")[..shape.floats()]
    }

    /// The values by line, column and channel.
    pub fn pixels(&mut self, shape: Shape) -> ArrayViewMut3<'_, f32> {
        let layout = (shape.side, shape.side, shape.channels).strides((shape.line(), shape.pitch(), 1));
        ArrayViewMut3::from_shape(layout, &mut self.floats(shape)[shape.place(0, 0)..])
            .expect("there is room")
    }

    pub(super) fn clear_border(&mut self, shape: Shape) {
        let floats = self.floats(shape);
        floats[..shape.line()].fill(0.0);
        floats[shape.place(shape.side, 0)..].fill(0.0);
        floats.chunks_mut(shape.line()).for_each(|line| line[..shape.pitch()].fill(0.0));
    }
}
