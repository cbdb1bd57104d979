//! The numbers of LLVM 3.7's blocks and records, and the encodings of single fields.

pub(super) mod block {
    pub(crate) const INFO: u64 = 0;
    pub(crate) const MODULE: u64 = 8;
    pub(crate) const ATTRIBUTE_LISTS: u64 = 9;
    pub(crate) const ATTRIBUTE_GROUPS: u64 = 10;
    pub(crate) const CONSTANTS: u64 = 11;
    pub(crate) const FUNCTION: u64 = 12;
    pub(crate) const NAMES: u64 = 14;
    pub(crate) const METADATA: u64 = 15;
    pub(crate) const ATTACHMENTS: u64 = 16;
    pub(crate) const TYPES: u64 = 17;
    pub(crate) const USE_LISTS: u64 = 18;
}

pub(super) mod module {
    pub(crate) const VERSION: u64 = 1;
    pub(crate) const TRIPLE: u64 = 2;
    pub(crate) const LAYOUT: u64 = 3;
    pub(crate) const SECTION: u64 = 5;
    pub(crate) const GLOBAL: u64 = 7;
    pub(crate) const FUNCTION: u64 = 8;
    pub(crate) const COMDAT: u64 = 12;
    /// The version in which operands are relative to their instruction.
    pub(crate) const RELATIVE_IDS: u64 = 1;
    /// In a global's second field: the first is the type of its content, and the address space follows this bit.
    pub(crate) const EXPLICIT_TYPE: u64 = 2;
}

pub(super) mod attribute {
    pub(crate) const LIST: u64 = 2;
    pub(crate) const GROUP: u64 = 3;
    // What starts each attribute in a group.
    pub(crate) const KEYWORD: u64 = 0;
    pub(crate) const NUMBER: u64 = 1;
    pub(crate) const KEY: u64 = 3;
    pub(crate) const KEY_AND_VALUE: u64 = 4;
}

pub(super) mod ty {
    pub(crate) const COUNT: u64 = 1;
    pub(crate) const VOID: u64 = 2;
    pub(crate) const FLOAT: u64 = 3;
    pub(crate) const DOUBLE: u64 = 4;
    pub(crate) const LABEL: u64 = 5;
    pub(crate) const OPAQUE: u64 = 6;
    pub(crate) const INT: u64 = 7;
    pub(crate) const POINTER: u64 = 8;
    pub(crate) const HALF: u64 = 10;
    pub(crate) const ARRAY: u64 = 11;
    pub(crate) const VECTOR: u64 = 12;
    pub(crate) const METADATA: u64 = 16;
    pub(crate) const TUPLE: u64 = 18;
    pub(crate) const STRUCT_NAME: u64 = 19;
    pub(crate) const STRUCT: u64 = 20;
    pub(crate) const FUNCTION: u64 = 21;
}

pub(super) mod constant {
    pub(crate) const SET_TYPE: u64 = 1;
    pub(crate) const ZERO: u64 = 2;
    pub(crate) const UNDEF: u64 = 3;
    pub(crate) const INT: u64 = 4;
    pub(crate) const WIDE_INT: u64 = 5;
    pub(crate) const FLOAT: u64 = 6;
    pub(crate) const AGGREGATE: u64 = 7;
    pub(crate) const STRING: u64 = 8;
    pub(crate) const C_STRING: u64 = 9;
    pub(crate) const BINARY: u64 = 10;
    pub(crate) const CAST: u64 = 11;
    pub(crate) const GEP: u64 = 12;
    pub(crate) const SELECT: u64 = 13;
    pub(crate) const COMPARE: u64 = 17;
    pub(crate) const INBOUNDS_GEP: u64 = 20;
    pub(crate) const DATA: u64 = 22;
}

/// The debug nodes have their codes in `model::debug`.
pub(super) mod metadata {
    pub(crate) const STRING: u64 = 1;
    pub(crate) const VALUE: u64 = 2;
    pub(crate) const TUPLE: u64 = 3;
    pub(crate) const NAME: u64 = 4;
    pub(crate) const DISTINCT_TUPLE: u64 = 5;
    pub(crate) const KIND: u64 = 6;
    pub(crate) const NAMED_LIST: u64 = 10;
    pub(crate) const ATTACHMENT: u64 = 11;
    pub(crate) const EXPRESSION: u64 = 29;
}

pub(super) mod name {
    pub(crate) const VALUE: u64 = 1;
    pub(crate) const BLOCK: u64 = 2;
}

pub(super) mod code {
    pub(crate) const BLOCK_COUNT: u64 = 1;
    pub(crate) const BINARY: u64 = 2;
    pub(crate) const CAST: u64 = 3;
    pub(crate) const EXTRACT_ELEMENT: u64 = 6;
    pub(crate) const INSERT_ELEMENT: u64 = 7;
    pub(crate) const SHUFFLE: u64 = 8;
    pub(crate) const RET: u64 = 10;
    pub(crate) const BR: u64 = 11;
    pub(crate) const SWITCH: u64 = 12;
    pub(crate) const UNREACHABLE: u64 = 15;
    pub(crate) const PHI: u64 = 16;
    pub(crate) const ALLOCA: u64 = 19;
    pub(crate) const LOAD: u64 = 20;
    pub(crate) const EXTRACT_VALUE: u64 = 26;
    pub(crate) const INSERT_VALUE: u64 = 27;
    pub(crate) const COMPARE: u64 = 28;
    pub(crate) const SELECT: u64 = 29;
    pub(crate) const SAME_LOCATION: u64 = 33;
    pub(crate) const CALL: u64 = 34;
    pub(crate) const LOCATION: u64 = 35;
    pub(crate) const FENCE: u64 = 36;
    pub(crate) const ATOMIC_RMW: u64 = 38;
    pub(crate) const ATOMIC_LOAD: u64 = 41;
    pub(crate) const GEP: u64 = 43;
    pub(crate) const STORE: u64 = 44;
    pub(crate) const ATOMIC_STORE: u64 = 45;
    pub(crate) const CMPXCHG: u64 = 46;
    // Bits beside a call's convention.
    pub(crate) const MAY_TAIL: u64 = 1;
    pub(crate) const MUST_TAIL: u64 = 1 << 14;
    pub(crate) const EXPLICIT_SIGNATURE: u64 = 1 << 15;
    // Bits beside an alloca's alignment.
    pub(crate) const IN_ALLOCA: u64 = 1 << 5;
    pub(crate) const EXPLICIT_TYPE: u64 = 1 << 6;
}

/// The magnitude, then the sign in the lowest bit. A negative zero stands for the most negative number.
pub(super) fn encode_signed(number: i64) -> u64 {
    number.unsigned_abs() << 1 | u64::from(number < 0)
}

pub(super) fn decode_signed(field: u64) -> i64 {
    match field {
        1 => i64::MIN,
        _ if field & 1 == 0 => (field >> 1).cast_signed(),
        _ => -(field >> 1).cast_signed(),
    }
}

/// Debug nodes put the sign in the lowest bit too, but complement the rest.
pub(super) fn rotate(number: u64) -> u64 {
    (number << 1) ^ (number.cast_signed() >> 63).cast_unsigned()
}

pub(super) fn unrotate(field: u64) -> u64 {
    (field >> 1) ^ (field & 1).wrapping_neg()
}

pub(super) fn encode_alignment(bytes: u32) -> u64 {
    bytes.checked_ilog2().map_or(0, |log| u64::from(log) + 1)
}

pub(super) fn decode_alignment(field: u64) -> Option<u32> {
    (field <= 30).then(|| (1 << field) >> 1)
}
