//! Runs a pipeline on a DXIL or LLVM file.

use super::{Error, Run};

pub(super) fn optimise(_: &mut Run, _: &[u8]) -> Result<Vec<u8>, Error> {
    Err(Error::input("the DXIL reader is not connected yet"))
}
