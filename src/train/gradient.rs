//! A batch's gradient for any network, under the dropout and the augmentation of its iteration.

use rand::Rng;

use super::Settings;
use crate::model::backprop::{Backprop, Batch};
use crate::model::{Augmentation, CnnBackprop, Dropout, Form, Layer, LossStats, Network};
use crate::random::{Purpose, generator};

pub enum Gradient {
    Dense(Backprop),
    Convolutional(CnnBackprop),
}

fn key(is_needed: bool, settings: &Settings, purpose: Purpose, iteration: u64) -> u32 {
    if is_needed { generator(settings.seed, purpose, iteration).next_u32() } else { 0 }
}

pub fn dropout(settings: &Settings, iteration: u64) -> Dropout {
    let key = key(settings.dropout > 0.0, settings, Purpose::Dropout, iteration);
    Dropout { rate: settings.dropout as f32, key }
}

impl Gradient {
    pub fn new(network: &Network, form: Form, batch: usize) -> Self {
        match &network.convolutions {
            Some(convolutions) => Self::Convolutional(CnnBackprop::new(network, convolutions, batch)),
            None => Self::Dense(Backprop::new(network, form, batch)),
        }
    }

    /// The batch's tally, and the gradient of its mean cost.
    pub fn of(&mut self, batch: Batch, settings: &Settings, iteration: u64) -> (LossStats, &[Layer]) {
        match self {
            Self::Dense(backprop) => backprop.gradient(batch),
            Self::Convolutional(backprop) => {
                let key = key(settings.augment.is_on(), settings, Purpose::Augment, iteration);
                backprop.gradient(batch, Augmentation { augment: settings.augment, key })
            }
        }
    }
}
