//! Opcodes and compare predicates, the same in every supported LLVM.

use super::codes::decode;

macro_rules! opcodes {
    ($($variant:ident $llvm:ident $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) enum Opcode {
            $($variant,)*
            /// Exception handling and the rest of what no shader holds.
            Other,
        }

        impl Opcode {
            pub(super) fn from_llvm(code: u32) -> Self {
                decode!(code, LLVMOpcode { $($llvm => Self::$variant,)* } else Self::Other)
            }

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
    Ret LLVMRet "ret",
    Br LLVMBr "br",
    Switch LLVMSwitch "switch",
    Unreachable LLVMUnreachable "unreachable",
    FNeg LLVMFNeg "fneg",
    Add LLVMAdd "add",
    FAdd LLVMFAdd "fadd",
    Sub LLVMSub "sub",
    FSub LLVMFSub "fsub",
    Mul LLVMMul "mul",
    FMul LLVMFMul "fmul",
    UDiv LLVMUDiv "udiv",
    SDiv LLVMSDiv "sdiv",
    FDiv LLVMFDiv "fdiv",
    URem LLVMURem "urem",
    SRem LLVMSRem "srem",
    FRem LLVMFRem "frem",
    Shl LLVMShl "shl",
    LShr LLVMLShr "lshr",
    AShr LLVMAShr "ashr",
    And LLVMAnd "and",
    Or LLVMOr "or",
    Xor LLVMXor "xor",
    Alloca LLVMAlloca "alloca",
    Load LLVMLoad "load",
    Store LLVMStore "store",
    GetElementPtr LLVMGetElementPtr "getelementptr",
    Trunc LLVMTrunc "trunc",
    ZExt LLVMZExt "zext",
    SExt LLVMSExt "sext",
    FPToUI LLVMFPToUI "fptoui",
    FPToSI LLVMFPToSI "fptosi",
    UIToFP LLVMUIToFP "uitofp",
    SIToFP LLVMSIToFP "sitofp",
    FPTrunc LLVMFPTrunc "fptrunc",
    FPExt LLVMFPExt "fpext",
    PtrToInt LLVMPtrToInt "ptrtoint",
    IntToPtr LLVMIntToPtr "inttoptr",
    BitCast LLVMBitCast "bitcast",
    AddrSpaceCast LLVMAddrSpaceCast "addrspacecast",
    ICmp LLVMICmp "icmp",
    FCmp LLVMFCmp "fcmp",
    Phi LLVMPHI "phi",
    Call LLVMCall "call",
    Select LLVMSelect "select",
    ExtractElement LLVMExtractElement "extractelement",
    InsertElement LLVMInsertElement "insertelement",
    ShuffleVector LLVMShuffleVector "shufflevector",
    ExtractValue LLVMExtractValue "extractvalue",
    InsertValue LLVMInsertValue "insertvalue",
    Freeze LLVMFreeze "freeze",
    Fence LLVMFence "fence",
    CmpXchg LLVMAtomicCmpXchg "cmpxchg",
    AtomicRmw LLVMAtomicRMW "atomicrmw",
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
