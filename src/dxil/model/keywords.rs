//! The keywords of LLVM 3.7, with their codes in bitcode.

use crate::dxil::opcode::{Flags, Opcode};

/// In the order of LLVM's enum.
pub(crate) const LINKAGES: [(&str, u64); 11] = [
    ("", 0),
    ("available_externally", 12),
    ("linkonce", 18),
    ("linkonce_odr", 19),
    ("weak", 16),
    ("weak_odr", 17),
    ("appending", 2),
    ("internal", 3),
    ("private", 9),
    ("extern_weak", 7),
    ("common", 8),
];

// In these tables the index is the code.
pub(crate) const VISIBILITIES: [&str; 3] = ["", "hidden", "protected"];
pub(crate) const STORAGES: [&str; 3] = ["", "dllimport", "dllexport"];
pub(crate) const THREAD_LOCAL_MODES: [&str; 5] =
    ["", "thread_local", "thread_local(localdynamic)", "thread_local(initialexec)", "thread_local(localexec)"];
pub(crate) const COMDAT_KINDS: [&str; 6] = ["", "any", "exactmatch", "largest", "noduplicates", "samesize"];
pub(crate) const ORDERINGS: [&str; 7] = ["", "unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst"];
pub(crate) const UPDATES: [&str; 11] = ["xchg", "add", "sub", "and", "nand", "or", "xor", "max", "min", "umax", "umin"];

pub(crate) const CASTS: [Opcode; 13] = {
    use Opcode::*;
    [Trunc, ZExt, SExt, FPToUI, FPToSI, UIToFP, SIToFP, FPTrunc, FPExt, PtrToInt, IntToPtr, BitCast, AddrSpaceCast]
};

/// Integers and floats share a code.
pub(crate) const BINARIES: [(Opcode, Option<Opcode>); 13] = {
    use Opcode::*;
    [
        (Add, Some(FAdd)),
        (Sub, Some(FSub)),
        (Mul, Some(FMul)),
        (UDiv, None),
        (SDiv, Some(FDiv)),
        (URem, None),
        (SRem, Some(FRem)),
        (Shl, None),
        (LShr, None),
        (AShr, None),
        (And, None),
        (Or, None),
        (Xor, None),
    ]
};

/// The flags that an operation can carry. Each one's index is its bit in bitcode, and `fast` implies those after it.
pub(crate) fn flags_of(opcode: Opcode) -> &'static [(&'static str, Flags)] {
    use Opcode::*;
    match opcode {
        Add | Sub | Mul | Shl => &[("nuw", Flags::NUW), ("nsw", Flags::NSW)],
        UDiv | SDiv | LShr | AShr => &[("exact", Flags::EXACT)],
        FAdd | FSub | FMul | FDiv | FRem | FCmp => &[
            ("fast", Flags::FAST),
            ("nnan", Flags::NNAN),
            ("ninf", Flags::NINF),
            ("nsz", Flags::NSZ),
            ("arcp", Flags::ARCP),
        ],
        _ => &[],
    }
}

/// In the order in which 3.7 prints them.
pub(crate) const ATTRIBUTES: [(&str, u64); 45] = [
    ("align", 1),
    ("alwaysinline", 2),
    ("builtin", 35),
    ("byval", 3),
    ("inalloca", 38),
    ("cold", 36),
    ("convergent", 43),
    ("inlinehint", 4),
    ("inreg", 5),
    ("jumptable", 40),
    ("minsize", 6),
    ("naked", 7),
    ("nest", 8),
    ("noalias", 9),
    ("nobuiltin", 10),
    ("nocapture", 11),
    ("noduplicate", 12),
    ("noimplicitfloat", 13),
    ("noinline", 14),
    ("nonlazybind", 15),
    ("nonnull", 39),
    ("dereferenceable", 41),
    ("dereferenceable_or_null", 42),
    ("noredzone", 16),
    ("noreturn", 17),
    ("nounwind", 18),
    ("optsize", 19),
    ("optnone", 37),
    ("readnone", 20),
    ("readonly", 21),
    ("argmemonly", 45),
    ("returned", 22),
    ("returns_twice", 23),
    ("signext", 24),
    ("alignstack", 25),
    ("ssp", 26),
    ("sspreq", 27),
    ("sspstrong", 28),
    ("safestack", 44),
    ("sret", 29),
    ("sanitize_address", 30),
    ("sanitize_thread", 31),
    ("sanitize_memory", 32),
    ("uwtable", 33),
    ("zeroext", 34),
];

/// The kinds of attachment that have a fixed number, which is their index.
pub(crate) const FIXED_KINDS: [&str; 14] = [
    "dbg",
    "tbaa",
    "prof",
    "fpmath",
    "range",
    "tbaa.struct",
    "invariant.load",
    "alias.scope",
    "noalias",
    "nontemporal",
    "llvm.mem.parallel_loop_access",
    "nonnull",
    "dereferenceable",
    "dereferenceable_or_null",
];
