//! Building an ONNX graph as arithmetic on tensors: `(x - graph.scalar(0.5_f32)).apply("Relu")`.

#![expect(clippy::needless_pass_by_value, reason = "an array view is itself a reference")]

use std::cell::RefCell;
use std::ops::{Add, Div, Mul, Sub};

use indexmap::IndexSet;
use ndarray::{ArrayView, arr0, aview1};

use super::proto::{
    AttributeProto, AttributeType, DataType, Dimension, GraphProto, NodeProto, TensorProto, TensorShapeProto,
    TensorType, TypeProto, ValueInfoProto,
};

/// The version of the operators, which is the first with `RegexFullMatch` and `Gelu`.
pub const OPSET: i64 = 20;
/// The version of the file format that came with it.
pub const IR_VERSION: i64 = 9;

/// What a constant can hold.
pub trait Element: Copy {
    const TYPE: DataType;
    fn bytes(self) -> impl IntoIterator<Item = u8>;
}

impl Element for f32 {
    const TYPE: DataType = DataType::Float;
    fn bytes(self) -> impl IntoIterator<Item = u8> {
        self.to_le_bytes()
    }
}

impl Element for f64 {
    const TYPE: DataType = DataType::Double;
    fn bytes(self) -> impl IntoIterator<Item = u8> {
        self.to_le_bytes()
    }
}

impl Element for usize {
    const TYPE: DataType = DataType::Int64;
    fn bytes(self) -> impl IntoIterator<Item = u8> {
        (self as i64).to_le_bytes()
    }
}

#[derive(Clone, Copy)]
pub enum Attribute<'a> {
    Float(f32),
    Int(usize),
    Ints(&'a [usize]),
    Text(&'a str),
}

impl Attribute<'_> {
    fn named(self, name: &str) -> AttributeProto {
        let blank =
            |kind| AttributeProto { name: name.into(), r#type: kind as i32, ..AttributeProto::default() };
        match self {
            Self::Float(value) => AttributeProto { f: Some(value), ..blank(AttributeType::Float) },
            Self::Int(value) => AttributeProto { i: Some(value as i64), ..blank(AttributeType::Int) },
            Self::Ints(values) => AttributeProto { ints: signed(values), ..blank(AttributeType::Ints) },
            Self::Text(text) => AttributeProto { s: Some(text.into()), ..blank(AttributeType::String) },
        }
    }
}

fn signed(values: &[usize]) -> Vec<i64> {
    values.iter().map(|&value| value as i64).collect()
}

#[derive(Default)]
pub struct Graph {
    proto: RefCell<GraphProto>,
    names: RefCell<IndexSet<String>>,
}

/// An input, a constant or the result of an operator.
#[derive(Clone, Copy)]
pub struct Tensor<'g> {
    pub graph: &'g Graph,
    /// The place of its name.
    id: usize,
}

impl Graph {
    /// No two tensors may share a name, so one that is taken gets underscores after it.
    fn named(&self, mut name: String) -> Tensor<'_> {
        let mut names = self.names.borrow_mut();
        while names.contains(&name) {
            name.push('_');
        }
        Tensor { graph: self, id: names.insert_full(name).0 }
    }

    fn numbered(&self, kind: &str) -> Tensor<'_> {
        let number = self.names.borrow().len();
        self.named(format!("{kind}_{number}"))
    }

    /// `shape` is that of one sample. Make all inputs first, so that their names are free.
    pub fn input(&self, name: &str, kind: DataType, shape: &[usize]) -> Tensor<'_> {
        let input = self.named(name.into());
        self.proto.borrow_mut().input.push(input.describe(kind, shape));
        input
    }

    /// `shape` is that of one sample. Gives the name that the output got.
    pub fn output(&self, name: &str, tensor: Tensor, kind: DataType, shape: &[usize]) -> String {
        let output = self.named(name.into());
        self.add_node("Identity", &[tensor], &[], output);
        self.proto.borrow_mut().output.push(output.describe(kind, shape));
        output.name()
    }

    pub fn constant<T: Element, D: ndarray::Dimension>(&self, values: ArrayView<T, D>) -> Tensor<'_> {
        let constant = self.numbered("constant");
        let mut raw_data = Vec::with_capacity(values.len() * size_of::<T>());
        values.iter().for_each(|value| raw_data.extend(value.bytes()));
        let (name, dims) = (constant.name(), signed(values.shape()));
        self.proto.borrow_mut().initializer.push(TensorProto {
            dims,
            data_type: T::TYPE as i32,
            name,
            raw_data,
        });
        constant
    }

    pub fn scalar(&self, value: impl Element) -> Tensor<'_> {
        self.constant(arr0(value).view())
    }

    pub fn vector<T: Element>(&self, values: impl IntoIterator<Item = T>) -> Tensor<'_> {
        self.constant(aview1(&values.into_iter().collect::<Vec<_>>()))
    }

    pub fn node(&self, operator: &str, inputs: &[Tensor], attributes: &[(&str, Attribute)]) -> Tensor<'_> {
        let output = self.numbered(operator);
        self.add_node(operator, inputs, attributes, output);
        output
    }

    fn add_node(&self, operator: &str, inputs: &[Tensor], attributes: &[(&str, Attribute)], output: Tensor) {
        self.proto.borrow_mut().node.push(NodeProto {
            input: inputs.iter().map(|input| input.name()).collect(),
            output: vec![output.name()],
            op_type: operator.into(),
            attribute: attributes.iter().map(|(name, value)| value.named(name)).collect(),
        });
    }

    /// Joins tensors side by side: along the axis after that of the samples.
    pub fn concat(&self, parts: &[Tensor]) -> Tensor<'_> {
        self.node("Concat", parts, &[("axis", Attribute::Int(1))])
    }

    /// A matrix with these vectors as its columns.
    pub fn stack(&self, columns: &[Tensor]) -> Tensor<'_> {
        let axes = self.vector([1_usize]);
        let columns: Vec<_> =
            columns.iter().map(|&column| self.node("Unsqueeze", &[column, axes], &[])).collect();
        self.concat(&columns)
    }

    pub fn finish(self, name: &str) -> GraphProto {
        GraphProto { name: name.into(), ..self.proto.into_inner() }
    }
}

impl Tensor<'_> {
    fn name(self) -> String {
        self.graph.names.borrow()[self.id].clone()
    }

    fn describe(self, kind: DataType, shape: &[usize]) -> ValueInfoProto {
        let samples = Dimension { dim_value: None, dim_param: Some("N".into()) };
        let fixed = |length| Dimension { dim_value: Some(length), dim_param: None };
        let dim = [samples].into_iter().chain(signed(shape).into_iter().map(fixed)).collect();
        let tensor_type = TensorType { elem_type: kind as i32, shape: Some(TensorShapeProto { dim }) };
        ValueInfoProto { name: self.name(), r#type: Some(TypeProto { tensor_type: Some(tensor_type) }) }
    }

    /// An operator that takes nothing else.
    pub fn apply(self, operator: &str) -> Self {
        self.graph.node(operator, &[self], &[])
    }

    /// An operator that takes one more tensor.
    pub fn combine(self, operator: &str, other: Self) -> Self {
        self.graph.node(operator, &[self, other], &[])
    }

    pub fn cast(self, to: DataType) -> Self {
        self.graph.node("Cast", &[self], &[("to", Attribute::Int(to as usize))])
    }

    pub fn clip<T: Element>(self, low: T, high: T) -> Self {
        self.graph.node("Clip", &[self, self.graph.scalar(low), self.graph.scalar(high)], &[])
    }

    pub fn transpose(self, axes: &[usize]) -> Self {
        self.graph.node("Transpose", &[self], &[("perm", Attribute::Ints(axes))])
    }

    /// Gives each sample this shape.
    pub fn reshape(self, shape: &[usize]) -> Self {
        // A length of zero keeps the axis as it is.
        self.combine("Reshape", self.graph.vector([0].iter().chain(shape).copied()))
    }

    /// These places along the axis after that of the samples.
    pub fn columns(self, places: impl IntoIterator<Item = usize>) -> Self {
        self.graph.node("Gather", &[self, self.graph.vector(places)], &[("axis", Attribute::Int(1))])
    }

    /// `x Wᵀ + b` along the last axis, where `weights` has a row for each output.
    pub fn dense(self, weights: ndarray::ArrayView2<f32>, bias: &[f32]) -> Self {
        self.combine("MatMul", self.graph.constant(weights.t())) + self.graph.constant(aview1(bias))
    }
}

/// These operators have the same names in Rust and in ONNX, and broadcast as `NumPy`'s do.
macro_rules! arithmetic {
    ($($operator:ident $method:ident),*) => {$(
        impl $operator for Tensor<'_> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                self.combine(stringify!($operator), other)
            }
        }
    )*};
}
arithmetic!(Add add, Sub sub, Mul mul, Div div);
