//! Entry points for fuzzing the parsers that are our own. LLVM's parsers are not called.

use super::container::Package;
use super::limits::EXPANSION_SLACK;
use super::model::Module;
use super::shader::Needs;
use super::{bitcode, text};

/// Says whether the container was accepted.
pub fn container(bytes: &[u8]) -> bool {
    Package::read(bytes, None).is_ok_and(|package| survives(package.source()))
}

/// Says whether the bitcode was accepted.
pub fn bitcode(bytes: &[u8]) -> bool {
    if bitcode::is_newer(bytes) {
        return bitcode::check_layout(bytes).is_ok();
    }
    bitcode::read(bytes).is_ok_and(|module| survives(&module))
}

/// Says whether the text was accepted.
pub fn text(bytes: &[u8]) -> bool {
    text::upgrade(bytes).is_ok()
}

/// Runs what sees a decoded module before LLVM has checked it.
fn survives(module: &Module) -> bool {
    Needs::of(module, false);
    text::print_for_llvm(module, EXPANSION_SLACK).is_some_and(|printed| text(printed.as_bytes()))
}
