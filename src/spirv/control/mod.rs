//! Structured control flow: its analyses and its edits.

pub(super) mod caseless;
mod edit;
pub(super) mod flow;
pub(super) mod modernise;
pub(super) mod nesting;
pub(super) mod repair;
pub(super) mod structure;
