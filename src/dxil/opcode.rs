//! Opcodes, compare predicates and flags, for every version of LLVM's IR from 3.7 on.

macro_rules! opcodes {
    ($($variant:ident $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) enum Opcode {
            $($variant,)*
            /// Exception handling and the rest of what no shader holds.
            Other,
        }

        impl Opcode {
            /// The keyword in LLVM's text form.
            pub(crate) fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                    Self::Other => "other",
                }
            }
        }
    };
}

opcodes! {
    Ret "ret",
    Br "br",
    Switch "switch",
    Unreachable "unreachable",
    FNeg "fneg",
    Add "add",
    FAdd "fadd",
    Sub "sub",
    FSub "fsub",
    Mul "mul",
    FMul "fmul",
    UDiv "udiv",
    SDiv "sdiv",
    FDiv "fdiv",
    URem "urem",
    SRem "srem",
    FRem "frem",
    Shl "shl",
    LShr "lshr",
    AShr "ashr",
    And "and",
    Or "or",
    Xor "xor",
    Alloca "alloca",
    Load "load",
    Store "store",
    GetElementPtr "getelementptr",
    Trunc "trunc",
    ZExt "zext",
    SExt "sext",
    FPToUI "fptoui",
    FPToSI "fptosi",
    UIToFP "uitofp",
    SIToFP "sitofp",
    FPTrunc "fptrunc",
    FPExt "fpext",
    PtrToInt "ptrtoint",
    IntToPtr "inttoptr",
    BitCast "bitcast",
    AddrSpaceCast "addrspacecast",
    ICmp "icmp",
    FCmp "fcmp",
    Phi "phi",
    Call "call",
    Select "select",
    ExtractElement "extractelement",
    InsertElement "insertelement",
    ShuffleVector "shufflevector",
    ExtractValue "extractvalue",
    InsertValue "insertvalue",
    Freeze "freeze",
    Fence "fence",
    CmpXchg "cmpxchg",
    AtomicRmw "atomicrmw",
}

impl Opcode {
    pub(crate) fn is_binary(self) -> bool {
        (Self::Add as u8..=Self::Xor as u8).contains(&(self as u8))
    }

    pub(crate) fn is_cast(self) -> bool {
        (Self::Trunc as u8..=Self::AddrSpaceCast as u8).contains(&(self as u8))
    }

    pub(crate) fn is_compare(self) -> bool {
        matches!(self, Self::ICmp | Self::FCmp)
    }
}

macro_rules! predicates {
    ($($variant:ident $code:literal $name:literal,)*) => {
        /// The discriminants are LLVM's, in memory and in bitcode. Float predicates start with `F`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) enum Predicate {
            $($variant = $code,)*
        }

        impl Predicate {
            pub(crate) fn from_code(code: u64) -> Option<Self> {
                match code {
                    $($code => Some(Self::$variant),)*
                    _ => None,
                }
            }

            pub(crate) fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

predicates! {
    FFalse 0 "false",
    FOeq 1 "oeq",
    FOgt 2 "ogt",
    FOge 3 "oge",
    FOlt 4 "olt",
    FOle 5 "ole",
    FOne 6 "one",
    FOrd 7 "ord",
    FUno 8 "uno",
    FUeq 9 "ueq",
    FUgt 10 "ugt",
    FUge 11 "uge",
    FUlt 12 "ult",
    FUle 13 "ule",
    FUne 14 "une",
    FTrue 15 "true",
    Eq 32 "eq",
    Ne 33 "ne",
    Ugt 34 "ugt",
    Uge 35 "uge",
    Ult 36 "ult",
    Ule 37 "ule",
    Sgt 38 "sgt",
    Sge 39 "sge",
    Slt 40 "slt",
    Sle 41 "sle",
}

impl Predicate {
    pub(crate) fn is_float(self) -> bool {
        self as u8 <= Self::FTrue as u8
    }
}

bitflags::bitflags! {
    /// Of an instruction or a constant expression. The same bits as in `shim/ir.cpp`.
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
