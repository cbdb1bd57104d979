//! The flags of an instruction or a constant expression.

bitflags::bitflags! {
    /// The same bits as in `shim/ir.cpp`.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub(crate) struct Flags: u32 {
        /// In LLVM 22 also on `trunc` and GEPs.
        const NUW = 1 << 0;
        /// In LLVM 22 also on `trunc`, and a GEP's `nusw`.
        const NSW = 1 << 1;
        const EXACT = 1 << 2;
        const INBOUNDS = 1 << 3;
        const DISJOINT = 1 << 4;
        const NNEG = 1 << 5;
        const SAMESIGN = 1 << 6;
        const REASSOC = 1 << 8;
        const NNAN = 1 << 9;
        const NINF = 1 << 10;
        const NSZ = 1 << 11;
        const ARCP = 1 << 12;
        const CONTRACT = 1 << 13;
        const AFN = 1 << 14;
        const FAST = 0x7f << 8;
    }
}
