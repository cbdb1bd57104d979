//! A hash for handles that are visited about in the order of their making.
//!
//! An ordinary hash scatters such keys, so that in a large function each look-up misses the cache. Here neighbours in
//! memory are neighbours in the table.

use std::hash::{BuildHasher, Hasher};

use rustc_hash::FxBuildHasher;

const REGION_BITS: u32 = 13;
/// Few of LLVM's values are smaller than this power of two.
const OBJECT_BITS: u32 = 6;

#[derive(Default)]
pub(crate) struct AddressHasher(u64);

impl Hasher for AddressHasher {
    fn write(&mut self, _: &[u8]) {
        unreachable!("a handle is one address");
    }

    #[inline]
    fn write_usize(&mut self, address: usize) {
        // The low bits choose the bucket, and the high ones tell its keys apart.
        let bucket = FxBuildHasher.hash_one(address >> REGION_BITS).wrapping_add((address >> OBJECT_BITS) as u64);
        let high = u64::MAX << 32;
        self.0 = (bucket & !high) | (FxBuildHasher.hash_one(address) & high);
    }

    #[inline]
    fn finish(&self) -> u64 {
        self.0
    }
}
