//! Variables and pointers: where they lead, how that is laid out, and who else may reach it.

pub(super) mod accesses;
pub(super) mod layout;
pub(super) mod path;
pub(super) mod qualifiers;
pub(super) mod retype;
mod storage;
