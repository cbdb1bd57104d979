//! What an instruction may do, and what may be done with it.

mod effects;
mod lanes;
mod restricted;
mod unmodelled;
