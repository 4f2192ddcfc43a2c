//! The two columns of a table that the scatter shows, and the slice of the model through them.

use ndarray::Array2;
use perceptui::dataset::Dataset;
use perceptui::model::Network;
use perceptui::read::Builtin;
use perceptui::schema::{self, Encoder, NumberEncoder, TableSchema};

use crate::tui::keymap::Move;
use crate::tui::widget::Range;
use crate::tui::worker::Evaluation;

/// Of a wide table, this many columns are tried in pairs, and this many can be chosen.
const TRIED: usize = 8;
const OFFERED: usize = 64;
const MOST_TEST_POINTS: usize = 300;
/// The key presses that take the probe across an axis.
const PROBE_STEPS: f64 = 40.0;

pub struct Column {
    pub name: String,
    /// Round numbers that hold every point, and so hold still.
    pub range: Range,
    /// One for each of the shown samples.
    pub values: Vec<f64>,
    /// One for each of the first test samples.
    pub test_values: Vec<f64>,
    input: usize,
    encoder: NumberEncoder,
}

pub struct Projection {
    columns: Vec<Column>,
    /// The places in `columns` of x and y.
    axes: [usize; 2],
    /// The mean of each input, where the ones not on an axis are held.
    held: Vec<f32>,
    pub probe: Option<[f64; 2]>,
}

impl Projection {
    pub fn of(evaluation: &Evaluation) -> Option<Self> {
        let data = &evaluation.data;
        let table = data.schema.table().filter(|_| !data.is_regression())?;
        let labels: Vec<usize> =
            evaluation.shown.iter().map(|&sample| data.targets.stratum(sample)).collect();
        let mut held = vec![0.0; table.width()];
        for &sample in &evaluation.shown {
            perceptui::kernel::add_scaled(&mut held, 1.0 / labels.len() as f32, &data.samples.inputs(sample));
        }
        let column = |(input, column): (usize, &schema::Column)| {
            let Encoder::Number(encoder) = &column.encoder else { return None };
            let value = |&sample: &u32| data.samples.number(sample, column).unwrap_or(encoder.fill);
            let values: Vec<f64> = evaluation.shown.iter().map(value).collect();
            let test_values: Vec<f64> = data.test.iter().take(MOST_TEST_POINTS).map(value).collect();
            let (low, high) = values
                .iter()
                .fold((f64::MAX, f64::MIN), |(low, high), &each| (low.min(each), high.max(each)));
            // The birds' line starts through the origin, so that must be in view.
            let low = if data.spec.builtin() == Some(Builtin::Birds) { low.min(0.0) } else { low };
            Some(Column {
                name: table.name(column).to_owned(),
                range: Range::around(low, high),
                values,
                test_values,
                input,
                encoder: encoder.clone(),
            })
        };
        let mut columns: Vec<Column> = table.places().filter_map(column).collect();
        let mut axes = [0, 1];
        if columns.len() > 2 {
            let apart =
                |one: &Column, other: &Column| separation([&one.values, &other.values], &labels, data);
            columns.sort_by_cached_key(|column| std::cmp::Reverse(apart(column, column).to_bits()));
            columns.truncate(OFFERED);
            let pairs = (0..columns.len().min(TRIED))
                .flat_map(|second| (0..second).map(move |first| [first, second]));
            axes = pairs.max_by_key(|&[first, second]| apart(&columns[first], &columns[second]).to_bits())?;
        }
        (columns.len() >= 2).then_some(Self { columns, axes, held, probe: None })
    }

    pub fn axes(&self) -> [&Column; 2] {
        self.axes.map(|place| &self.columns[place])
    }

    /// Moves one axis on to the next column. With only two, they change places.
    pub fn next_column(&mut self, axis: usize) {
        let next = |place: usize| (place + 1) % self.columns.len();
        match next(self.axes[axis]) {
            _ if self.columns.len() == 2 => self.axes.reverse(),
            taken if taken == self.axes[1 - axis] => self.axes[axis] = next(taken),
            free => self.axes[axis] = free,
        }
        self.probe = None;
    }

    pub fn open_probe(&mut self) {
        self.probe = Some(self.axes().map(|column| column.range.at(0.5)));
    }

    pub fn move_probe(&mut self, step: Move) {
        let axis = usize::from(matches!(step, Move::Up | Move::Down));
        let range = self.axes()[axis].range;
        let stride = perceptui::ladder::round_down((range.high - range.low) / PROBE_STEPS);
        if let Some(probe) = &mut self.probe {
            let steps = (probe[axis] / stride).round()
                + if matches!(step, Move::Up | Move::Right) { 1.0 } else { -1.0 };
            probe[axis] = (steps * stride).clamp(range.low, range.high);
        }
    }

    /// Where the other numeric columns are held, in their own units.
    pub fn others(&self) -> impl Iterator<Item = (&str, f64)> {
        let others = (0..self.columns.len())
            .filter(|place| !self.axes.contains(place))
            .map(|place| &self.columns[place]);
        others
            .filter(|each| each.encoder.factor > 0.0)
            .map(|each| (&*each.name, each.encoder.unscaled(self.held[each.input])))
    }

    pub fn slice<'a>(&'a self, network: &Network, table: &'a TableSchema) -> Slice<'a> {
        let free: Vec<usize> = if table.is_plane() {
            (0..self.held.len()).collect()
        } else {
            self.axes().map(|each| each.input).to_vec()
        };
        Slice { network: network.slice(&free, &self.held), projection: self, table }
    }
}

/// A network of points in the plane.
pub struct Slice<'a> {
    pub network: Network,
    projection: &'a Projection,
    table: &'a TableSchema,
}

impl Slice<'_> {
    /// The inputs of `points`, and their numbers as rows.
    pub fn inputs(&self, points: &[[f64; 2]]) -> (Array2<f32>, Vec<u32>) {
        let mut inputs = Array2::zeros((points.len(), self.network.inputs()));
        for (inputs, point) in perceptui::kernel::rows_mut(inputs.view_mut()).zip(points) {
            for (axis, column) in self.projection.axes().into_iter().enumerate() {
                inputs[if self.table.is_plane() { column.input } else { axis }] =
                    column.encoder.scaled(point[axis]);
            }
            self.table.derive(inputs);
        }
        (inputs, (0..points.len() as u32).collect())
    }
}

/// Fisher's measure of how far apart the classes lie in two columns: the spread between the classes
/// as a share of the whole, `trace(T⁻¹ B)`.
fn separation([x, y]: [&[f64]; 2], labels: &[usize], data: &Dataset) -> f64 {
    let centred = |values: &[f64]| {
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        let length =
            values.iter().map(|value| (value - mean).powi(2)).sum::<f64>().sqrt().max(f64::MIN_POSITIVE);
        values.iter().map(|value| (value - mean) / length).collect::<Vec<f64>>()
    };
    let (x, y) = (centred(x), centred(y));
    // Short of 1, so that a column can be paired with itself.
    let correlation = 0.999 * x.iter().zip(&y).map(|(x, y)| x * y).sum::<f64>();
    let mut sums = vec![[0.0; 3]; data.classes().len()];
    for ((x, y), &label) in x.iter().zip(&y).zip(labels) {
        let sum = &mut sums[label];
        *sum = [sum[0] + x, sum[1] + y, sum[2] + 1.0];
    }
    let between = sums
        .iter()
        .filter(|sum| sum[2] > 0.0)
        .map(|[x, y, count]| (x * x - 2.0 * correlation * x * y + y * y) / count);
    (between.sum::<f64>() / (1.0 - correlation * correlation)).max(0.0)
}
