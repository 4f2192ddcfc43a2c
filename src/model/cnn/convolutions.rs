//! The convolutional layers: `aₗ = maxpool₂ₓ₂(relu(Wₗ ∗ aₗ₋₁ + bₗ))`, with 3×3 filters and a padding of
//! one. The dense layers read the last `a` by row, then column, then channel.

use ndarray::{Array3, ArrayViewMut2};
use rand::RngExt;
use rand_distr::{Distribution, StandardNormal};

use crate::kernel::cnn::{self, Filters, Maps, Pooled, Shape, TAPS};
use crate::kernel::{self, aligned_zeros};
use crate::model::inputs::Inputs;
use crate::model::layer::{Init, Layer, Order};
use crate::random::{Purpose, generator};

#[derive(Clone, Debug, PartialEq)]
pub struct Convolutions {
    pub picture: Shape,
    /// A unit for each filter. Its inputs go by row, then column, then channel.
    pub layers: Vec<Layer>,
}

impl Convolutions {
    /// `filters` has a count for each layer.
    pub fn new(picture: Shape, filters: &[usize], init: Init, seed: u64) -> Self {
        let make = |(index, pair): (usize, &[Shape])| {
            let mut layer = Layer::zeros(pair[1].channels, TAPS * pair[0].channels, Order::ByUnit);
            let mut generator = generator(seed, Purpose::Filters, index as u64);
            let bound = (layer.inputs() as f32).sqrt().recip();
            layer.weights_mut().mapv_inplace(|_| match init {
                Init::Zeros => 0.0,
                Init::Random => {
                    2_f32.sqrt() * bound * Distribution::<f32>::sample(&StandardNormal, &mut generator)
                }
                Init::Uniform => generator.random_range(-bound..bound),
            });
            layer
        };
        Self { picture, layers: Self::shapes_of(picture, filters).windows(2).enumerate().map(make).collect() }
    }

    /// The picture's shape, then that of each layer's output.
    pub fn shapes_of(picture: Shape, filters: &[usize]) -> Vec<Shape> {
        let mut shapes = vec![picture];
        for &count in filters {
            shapes.push(shapes[shapes.len() - 1].pooled(count));
        }
        shapes
    }

    pub fn shapes(&self) -> Vec<Shape> {
        Self::shapes_of(self.picture, &self.layers.iter().map(Layer::units).collect::<Vec<_>>())
    }

    /// How many times a picture can be halved.
    pub fn most_layers(picture: Shape) -> usize {
        picture.height.min(picture.width).max(1).ilog2() as usize
    }

    /// The multiplications that one picture takes, given all its shapes.
    pub fn work_of(shapes: &[Shape]) -> usize {
        shapes.windows(2).map(|pair| 4 * pair[1].size() * TAPS * pair[0].channels).sum()
    }

    /// The floats that training keeps for each picture of a batch, given all its shapes.
    pub fn floats_of(shapes: &[Shape]) -> usize {
        let outputs = shapes[1..].iter().map(|shape| shape.area() * kernel::padded(shape.channels));
        2 * (shapes[0].area() * shapes[0].channels + outputs.sum::<usize>() + shapes[shapes.len() - 1].size())
    }

    /// The weights as the kernels read them.
    pub(super) fn filters(&self) -> Vec<Filters> {
        let of_layer = |(index, (layer, input)): (usize, (&Layer, Shape))| {
            Filters::new(layer.weights(), layer.bias(), input, index == 0)
        };
        self.layers.iter().zip(self.shapes()).enumerate().map(of_layer).collect()
    }

    /// What the dense layers read, for each of `pictures`.
    pub(crate) fn features<'a>(&self, pictures: &'a dyn Inputs) -> impl Inputs + use<'a> {
        Features { pictures, filters: self.filters(), shapes: self.shapes() }
    }

    /// Each layer's output for one picture's inputs, as `height × width × filters`.
    pub fn feature_maps(&self, picture: &[f32]) -> Vec<Array3<f32>> {
        let shapes = self.shapes();
        let mut activations = Activations::new(&shapes);
        activations.forward(&self.filters(), picture);
        let plain = |(output, shape): (&Pooled, &Shape)| {
            let mut maps = Array3::zeros((shape.height, shape.width, shape.channels));
            output.maps.store(maps.as_slice_mut().expect("a new array is contiguous"));
            maps
        };
        activations.outputs.iter().zip(&shapes[1..]).map(plain).collect()
    }
}

/// One picture, and what each layer makes of it.
pub(super) struct Activations {
    picture: Maps,
    outputs: Vec<Pooled>,
}

impl Activations {
    pub fn new(shapes: &[Shape]) -> Self {
        Self {
            picture: Maps::picture(shapes[0]),
            outputs: shapes[1..].iter().copied().map(Pooled::new).collect(),
        }
    }

    /// Gives the last layer's output.
    pub fn forward(&mut self, filters: &[Filters], picture: &[f32]) -> &Maps {
        self.picture.load(picture);
        let mut input = &self.picture;
        for (filters, output) in filters.iter().zip(&mut self.outputs) {
            cnn::forward(filters, input, output);
            input = &output.maps;
        }
        input
    }

    /// A layer's input and its output.
    pub fn around(&self, layer: usize) -> (&Maps, &Pooled) {
        (layer.checked_sub(1).map_or(&self.picture, |below| &self.outputs[below].maps), &self.outputs[layer])
    }
}

struct Features<'a> {
    pictures: &'a dyn Inputs,
    filters: Vec<Filters>,
    shapes: Vec<Shape>,
}

impl Inputs for Features<'_> {
    fn gather(&self, rows: &[u32], first: usize, out: ArrayViewMut2<f32>) {
        assert!(first == 0, "features are read whole");
        let (mut picture, mut activations) =
            (aligned_zeros(1, self.shapes[0].size()), Activations::new(&self.shapes));
        for (&row, out) in rows.iter().zip(kernel::rows_mut(out)) {
            self.pictures.gather(&[row], 0, picture.view_mut());
            activations.forward(&self.filters, picture.as_slice().expect("a row is contiguous")).store(out);
        }
    }
}
