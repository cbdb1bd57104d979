//! The instruction combiner for both IRs.

#![forbid(unsafe_code)]

mod options;

pub(crate) use options::{Options, Statistics};
