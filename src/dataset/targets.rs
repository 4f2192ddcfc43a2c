//! What is to be predicted of each sample.

use super::labels::count;
use super::{Labels, MOST_CLASSES, UNLABELLED};
use crate::model::{Label, TargetView};
use crate::schema::Vocabulary;
use crate::text::exact;

#[derive(Clone, Debug)]
pub enum Targets {
    /// The model's classes come first. Any others are classes that it lacks.
    Classes(Labels),
    /// NaN where a sample has no label.
    Values(Vec<f64>),
}

impl Targets {
    pub fn get(&self, sample: u32) -> Option<Label> {
        match self {
            Self::Classes(labels) => {
                Some(labels.codes[sample as usize]).filter(|&code| code != UNLABELLED).map(Label::Class)
            }
            Self::Values(values) => {
                Some(values[sample as usize]).filter(|value| !value.is_nan()).map(Label::Value)
            }
        }
    }

    pub fn set(&mut self, sample: u32, label: Option<Label>) {
        match self {
            Self::Classes(labels) => {
                labels.codes[sample as usize] = label.and_then(Label::class).unwrap_or(UNLABELLED);
            }
            Self::Values(values) => {
                values[sample as usize] = label.and_then(Label::value).unwrap_or(f64::NAN);
            }
        }
    }

    pub fn extend(&mut self, other: &Self) {
        match (self, other) {
            (Self::Classes(labels), Self::Classes(other)) => labels.extend(other),
            (Self::Values(values), Self::Values(other)) => values.extend(other),
            _ => unreachable!("one schema gives one kind of target"),
        }
    }

    /// None for regression.
    pub fn classes(&self) -> &[String] {
        if let Self::Classes(labels) = self { &labels.names } else { &[] }
    }

    /// The samples in `range` that have a label.
    pub fn labelled(&self, range: std::ops::Range<usize>) -> Vec<u32> {
        (range.start as u32..range.end as u32).filter(|&sample| self.get(sample).is_some()).collect()
    }

    /// How many of `samples` each class has.
    pub fn class_counts(&self, samples: &[u32]) -> Vec<usize> {
        if let Self::Classes(labels) = self {
            count(labels.names.len(), &labels.codes, samples)
        } else {
            Vec::new()
        }
    }

    /// The sample's class, for sharing samples out. In regression all are of one.
    pub fn stratum(&self, sample: u32) -> usize {
        if let Self::Classes(labels) = self {
            (labels.codes[sample as usize] as usize).min(labels.names.len())
        } else {
            0
        }
    }

    /// The targets of `samples`, in their order.
    #[must_use]
    pub fn select(&self, samples: &[u32]) -> Self {
        let places = samples.iter().map(|&sample| sample as usize);
        match self {
            Self::Classes(Labels { names, codes }) => Self::Classes(Labels {
                names: names.clone(),
                codes: places.map(|place| codes[place]).collect(),
            }),
            Self::Values(values) => Self::Values(places.map(|place| values[place]).collect()),
        }
    }

    /// `class_weights` is what each class counts for. If it is empty, all count the same.
    pub fn view<'a>(&'a self, class_weights: &'a [f32]) -> TargetView<'a> {
        match self {
            Self::Classes(labels) => TargetView::Classes { labels: &labels.codes, class_weights },
            Self::Values(values) => TargetView::Values(values),
        }
    }

    /// A label as text that [`Self::parser`] reads back.
    pub fn exact(&self, label: Label) -> String {
        match label {
            Label::Class(class) => self.classes()[class as usize].clone(),
            Label::Value(value) => exact(value),
        }
    }

    /// The label that `text` names. A class that is not known yet is added, unless there are too many.
    pub fn parse_or_add(&mut self, text: &str) -> Option<Label> {
        let known = self.parser()(text);
        match self {
            Self::Classes(Labels { names, .. })
                if known.is_none() && !text.is_empty() && names.len() < MOST_CLASSES =>
            {
                names.push(text.to_owned());
                Some(Label::Class(names.len() as u32 - 1))
            }
            _ => known,
        }
    }

    pub fn parser(&self) -> impl Fn(&str) -> Option<Label> + use<> {
        let classes = matches!(self, Self::Classes(_)).then(|| Vocabulary::new(self.classes()));
        move |text| {
            let number = text.parse().ok().filter(|number: &f64| number.is_finite());
            classes
                .as_ref()
                .map_or(number.map(Label::Value), |classes| classes.find(text, number).map(Label::Class))
        }
    }
}
