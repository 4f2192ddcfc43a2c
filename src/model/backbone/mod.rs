//! Pretrained networks that turn a picture into features.

pub mod mobilenet;
