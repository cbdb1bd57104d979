//! Runs a pipeline on SPIR-V.

use super::{Error, Pass, Run};

pub(super) fn passes() -> impl Iterator<Item = Pass> {
    std::iter::empty()
}

pub(super) fn optimise(_: &mut Run, _: &[u8]) -> Result<Vec<u8>, Error> {
    Err(Error::input("the SPIR-V reader is not connected yet"))
}
