//! Kinds of shader. Each is also a bit in a mask of stages.

pub(crate) const PIXEL: u32 = 0;
pub(crate) const VERTEX: u32 = 1;
pub(crate) const GEOMETRY: u32 = 2;
pub(crate) const HULL: u32 = 3;
pub(crate) const DOMAIN: u32 = 4;
pub(crate) const COMPUTE: u32 = 5;
pub(crate) const LIBRARY: u32 = 6;
pub(crate) const RAY_GENERATION: u32 = 7;
pub(crate) const CALLABLE: u32 = 12;
pub(crate) const MESH: u32 = 13;
pub(crate) const AMPLIFICATION: u32 = 14;
pub(crate) const NODE: u32 = 15;
