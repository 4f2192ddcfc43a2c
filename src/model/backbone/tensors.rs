//! Reading a file's tensors as arrays.

use ndarray::{Array, Dimension};
use safetensors::SafeTensors;

/// `None` if there is no such tensor, or it has another number of axes.
pub fn array<D: Dimension>(tensors: &SafeTensors, name: &str) -> Option<Array<f32, D>> {
    let tensor = tensors.tensor(name).ok()?;
    let floats = bytemuck::pod_collect_to_vec(tensor.data());
    Array::from_shape_vec(tensor.shape(), floats).ok()?.into_dimensionality().ok()
}

pub fn vector(tensors: &SafeTensors, name: &str) -> Option<Vec<f32>> {
    Some(array::<ndarray::Ix1>(tensors, name)?.to_vec())
}
