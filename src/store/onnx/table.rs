//! A table's columns as the network's inputs, as `pipeline/encode.rs` makes them.

use std::f32::consts::PI;

use super::graph::{Attribute, Graph, Tensor};
use super::proto::DataType;
use super::spellings;
use crate::error::{Result, refuse};
use crate::schema::{Column, Derived, Encoder, NumberEncoder, TableSchema};
use crate::text::some_of;

/// The columns of dates and of free text, which the standard operators cannot read.
pub fn unsupported_columns(table: &TableSchema) -> Vec<&str> {
    let is_unsupported = |column: &&Column| matches!(column.encoder, Encoder::Date(_) | Encoder::Text(_));
    table.columns.iter().filter(is_unsupported).map(|column| table.name(column)).collect()
}

/// Refuses a table that has such columns.
pub fn check_columns(table: &TableSchema) -> Result<()> {
    let columns = unsupported_columns(table);
    if !columns.is_empty() {
        let names = some_of(columns.iter().map(|name| format!("\"{name}\"")), 20);
        refuse!("the model reads dates or free text in {names}, which an ONNX file cannot do");
    }
    Ok(())
}

/// The columns whose numbers lie so close together, for their size, that float32 blurs them.
pub fn blurred_columns(table: &TableSchema) -> Vec<&str> {
    // The scaled value may move by this much. Years, which float32 holds exactly, stay under it.
    const TOLERANCE: f64 = 5e-4;
    let rounding =
        |number: &NumberEncoder| (number.centre * number.factor).abs() * f64::from(f32::EPSILON) / 2.0;
    let is_blurred =
        |column: &&Column| matches!(&column.encoder, Encoder::Number(number) if rounding(number) > TOLERANCE);
    table.columns.iter().filter(is_blurred).map(|column| table.name(column)).collect()
}

/// Adds an input for each column, and gives what the network reads.
pub fn features<'g>(graph: &'g Graph, table: &TableSchema) -> Result<Tensor<'g>> {
    check_columns(table)?;
    let (mut numbers, mut categories) = (Vec::new(), Vec::new());
    for (place, column) in table.places() {
        let input = |kind| graph.input(table.name(column), kind, &[]);
        match &column.encoder {
            Encoder::Number(encoder) => numbers.push((place, input(DataType::Float), encoder)),
            Encoder::Categories { names, shares } => {
                categories.push((place, input(DataType::String), names, shares));
            }
            Encoder::Date(_) | Encoder::Text(_) => unreachable!("they are refused above"),
        }
    }

    // All numbers are scaled together, which keeps a wide table's graph small. `places` says where each
    // column of `parts` belongs.
    let (mut parts, mut places) = (Vec::new(), Vec::new());
    if !numbers.is_empty() {
        let (inputs, encoders): (Vec<_>, Vec<_>) =
            numbers.iter().map(|&(_, input, encoder)| (input, encoder)).unzip();
        let (scaled, is_missing) = scale(graph.stack(&inputs), &encoders);
        parts.push(scaled);
        places.extend(numbers.iter().map(|(place, ..)| place));

        let indicated: Vec<usize> = (0..numbers.len()).filter(|&index| encoders[index].indicator).collect();
        if !indicated.is_empty() {
            places.extend(indicated.iter().map(|&index| numbers[index].0 + 1));
            parts.push(is_missing.cast(DataType::Float).columns(indicated));
        }
        parts.extend(table.derived.iter().map(|&kind| derive(kind, scaled)));
        places.extend(table.width() - table.derived_width()..table.width());
    }
    for (place, input, names, shares) in categories {
        parts.push(one_hot(input, names, shares));
        places.extend(place..place + names.len());
    }
    let mut order: Vec<usize> = (0..places.len()).collect();
    order.sort_by_key(|&column| places[column]);
    Ok(graph.concat(&parts).columns(order))
}

/// The scaled `values`, and which of them are missing.
fn scale<'g>(values: Tensor<'g>, encoders: &[&NumberEncoder]) -> (Tensor<'g>, Tensor<'g>) {
    let graph = values.graph;
    let each = |field: fn(&NumberEncoder) -> f64| graph.vector(encoders.iter().copied().map(field));
    let is_missing = values.apply("IsNaN").combine("Or", values.apply("IsInf"));
    // In 64 bits, as `NumberEncoder::scaled` works, since a rounded centre would shift every row.
    let filled = graph.node("Where", &[is_missing, each(|it| it.fill), values.cast(DataType::Double)], &[]);
    let scaled = (filled - each(|it| it.centre)) * each(|it| it.factor);
    (scaled.clip(-NumberEncoder::LIMIT, NumberEncoder::LIMIT).cast(DataType::Float), is_missing)
}

/// `plane` has two columns.
fn derive(kind: Derived, plane: Tensor) -> Tensor {
    match kind {
        Derived::Squares => plane * plane,
        Derived::Product => plane.columns([0]) * plane.columns([1]),
        Derived::Sines => (plane * plane.graph.scalar(PI)).apply("Sin"),
    }
}

/// A column for each of `names`. A cell that is none of them gives their `shares`.
fn one_hot<'g>(cells: Tensor<'g>, names: &[String], shares: &[f32]) -> Tensor<'g> {
    let graph = cells.graph;
    let matches =
        |pattern: &String| graph.node("RegexFullMatch", &[cells], &[("pattern", Attribute::Text(pattern))]);
    let matches: Vec<_> = spellings::patterns(names).iter().map(matches).collect();
    let one_hot = graph.stack(&matches).cast(DataType::Float);
    let is_known = one_hot.combine("ReduceMax", graph.vector([1_usize]));
    one_hot + (graph.scalar(1_f32) - is_known) * graph.vector(shares.iter().copied())
}
