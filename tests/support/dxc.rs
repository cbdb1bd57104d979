//! Finds DXC for the tests that are marked `#[test_with::env(DXC_BIN)]`. Without the variable, those are ignored.

use std::path::PathBuf;

/// The folder with `dxc`, `dxv` and DXC's `opt`.
pub fn folder() -> PathBuf {
    // The mark is read when the tests are compiled. Reading it here too makes Cargo compile them again if it changes.
    const FOLDER: Option<&str> = option_env!("DXC_BIN");
    FOLDER.expect("this test needs DXC_BIN").into()
}
