//! What a module says about its code: debug information, names, decorations and interfaces.

pub(super) mod debug;
mod decorations;
mod interface;
