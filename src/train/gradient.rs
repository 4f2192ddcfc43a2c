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

/// What is random in one iteration.
#[derive(Clone, Copy)]
pub struct Noise {
    pub iteration: u64,
    pub dropout: Dropout,
    augmentation: Augmentation,
}

impl Noise {
    pub fn of(settings: &Settings, iteration: u64) -> Self {
        let key = |is_needed: bool, purpose| {
            if is_needed { generator(settings.seed, purpose, iteration).next_u32() } else { 0 }
        };
        let (rate, augment) = (settings.dropout as f32, settings.augment);
        Self {
            iteration,
            dropout: Dropout { rate, key: key(rate > 0.0, Purpose::Dropout) },
            augmentation: Augmentation { augment, key: key(augment.is_on(), Purpose::Augment) },
        }
    }
}

impl Gradient {
    pub fn new(network: &Network, form: Form, batch: usize) -> Self {
        match &network.convolutions {
            Some(convolutions) => Self::Convolutional(CnnBackprop::new(network, convolutions, batch)),
            None => Self::Dense(Backprop::new(network, form, batch)),
        }
    }

    /// The batch's stats, and the gradient of its mean cost.
    pub fn of(&mut self, batch: Batch, noise: Noise) -> (LossStats, &[Layer]) {
        match self {
            Self::Dense(backprop) => backprop.gradient(batch),
            Self::Convolutional(backprop) => backprop.gradient(batch, noise.augmentation),
        }
    }
}
