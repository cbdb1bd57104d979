//! Masks of the stages in which an operation may run.

use super::stage;

pub(in crate::dxil) const PIXEL: u32 = 1 << stage::PIXEL;
pub(in crate::dxil) const VERTEX: u32 = 1 << stage::VERTEX;
pub(in crate::dxil) const GEOMETRY: u32 = 1 << stage::GEOMETRY;
pub(in crate::dxil) const HULL: u32 = 1 << stage::HULL;
pub(in crate::dxil) const DOMAIN: u32 = 1 << stage::DOMAIN;
pub(in crate::dxil) const COMPUTE: u32 = 1 << stage::COMPUTE;
pub(in crate::dxil) const LIBRARY: u32 = 1 << stage::LIBRARY;
pub(in crate::dxil) const RAY_GENERATION: u32 = 1 << stage::RAY_GENERATION;
pub(in crate::dxil) const INTERSECTION: u32 = 1 << 8;
pub(in crate::dxil) const ANY_HIT: u32 = 1 << 9;
pub(in crate::dxil) const CLOSEST_HIT: u32 = 1 << 10;
pub(in crate::dxil) const MISS: u32 = 1 << 11;
pub(in crate::dxil) const CALLABLE: u32 = 1 << stage::CALLABLE;
pub(in crate::dxil) const MESH: u32 = 1 << stage::MESH;
pub(in crate::dxil) const AMPLIFICATION: u32 = 1 << stage::AMPLIFICATION;
pub(in crate::dxil) const NODE: u32 = 1 << stage::NODE;

pub(in crate::dxil) const ALL: u32 = (NODE << 1) - 1;
pub(in crate::dxil) const WITH_GROUPS: u32 = COMPUTE | MESH | AMPLIFICATION | NODE;
pub(in crate::dxil) const WITH_QUADS: u32 = LIBRARY | PIXEL | WITH_GROUPS;
pub(in crate::dxil) const WITH_HIT: u32 = LIBRARY | INTERSECTION | ANY_HIT | CLOSEST_HIT;
pub(in crate::dxil) const TRACING: u32 = LIBRARY | RAY_GENERATION | CLOSEST_HIT | MISS;
