//! Thin `Copy` handles on LLVM's in-memory IR.
//!
//! A handle is a pointer, as inkwell's values are. It lives within one call of a pass or a writer, and is not used
//! after what it names was erased. Methods check everything else: the kind of a value, and every index.

/// Calls LLVM on handles.
macro_rules! ffi {
    ($call:expr) => {{
        // SAFETY: handles name live objects (see the module's comment), and each caller has checked the kinds and
        // indices that the function expects.
        unsafe { $call }
    }};
}
pub(in crate::llvm) use ffi;

/// Declares a handle around a non-null pointer.
macro_rules! handle {
    ($(#[$doc:meta])* $name:ident($raw:ty)) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        #[repr(transparent)]
        pub(crate) struct $name($raw);

        impl $name {
            pub(in crate::llvm) fn from_raw(raw: $raw) -> Option<Self> {
                (!raw.is_null()).then_some(Self(raw))
            }

            /// For the results that LLVM never leaves null.
            pub(in crate::llvm) fn wrap(raw: $raw) -> Self {
                Self::from_raw(raw).expect(concat!("LLVM gave a null ", stringify!($name)))
            }

            pub(in crate::llvm) fn raw(self) -> $raw {
                self.0
            }
        }
    };
}

/// Declares a handle on one kind of `Value`, to which it dereferences.
macro_rules! value_handle {
    ($(#[$doc:meta])* $name:ident, $narrow:ident, $test:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) struct $name(Value);

        impl $name {
            pub(in crate::llvm) fn from_raw(raw: inkwell::llvm_sys::prelude::LLVMValueRef) -> Option<Self> {
                Value::from_raw(raw).map(Self)
            }
        }

        impl Value {
            pub(crate) fn $narrow(self) -> Option<$name> {
                $name::from_raw(ffi!(inkwell::llvm_sys::core::$test(self.raw())))
            }
        }

        impl std::ops::Deref for $name {
            type Target = Value;

            fn deref(&self) -> &Value {
                &self.0
            }
        }

        impl From<$name> for Value {
            fn from(handle: $name) -> Self {
                handle.0
            }
        }
    };
}

mod address_map;
mod attributes;
mod block;
mod codes;
mod constant;
mod create;
#[cfg(feature = "llvm14")]
pub(crate) mod details;
mod function;
mod instruction;
mod metadata;
mod module;
mod opcode;
mod shim;
mod types;
mod value;

use std::ffi::{CStr, c_char};

pub(crate) use crate::dxil::opcode::{Flags, Opcode, Predicate};
pub(crate) use address_map::AddressHasher;
pub(crate) use block::Block;
pub(crate) use function::Function;
pub(crate) use instruction::Instruction;
pub(crate) use metadata::{Metadata, MetadataKind};
pub(crate) use module::{Global, Module};
pub(crate) use types::Type;
pub(crate) use value::Value;

pub(crate) use crate::dxil::ir::{TypeKind, ValueKind};

/// The bytes that LLVM returns as a pointer, with their length in an output parameter.
pub(in crate::llvm) fn counted<'a>(get: impl FnOnce(*mut usize) -> *const c_char) -> Option<&'a [u8]> {
    let mut length = 0;
    let start = get(&raw mut length);
    bytes_at(start, length)
}

/// Like `counted`, for the calls whose length is 32 bits wide. Null reads as empty.
fn short_counted<'a>(get: impl FnOnce(*mut u32) -> *const c_char) -> &'a [u8] {
    let mut length = 0;
    let start = get(&raw mut length);
    bytes_at(start, length as usize).unwrap_or_default()
}

fn bytes_at<'a>(start: *const c_char, length: usize) -> Option<&'a [u8]> {
    // SAFETY: LLVM owns `length` bytes there for as long as the object that was asked keeps them.
    (!start.is_null()).then(|| unsafe { std::slice::from_raw_parts(start.cast(), length) })
}

/// The bytes of a C string that LLVM owns. Null reads as empty.
pub(in crate::llvm) fn terminated<'a>(start: *const c_char) -> &'a [u8] {
    if start.is_null() {
        return &[];
    }
    // SAFETY: LLVM ends the string with a zero, and keeps it as long as the object that was asked.
    unsafe { CStr::from_ptr(start) }.to_bytes()
}

/// Copies and frees a string that LLVM allocated for the caller.
pub(in crate::llvm) fn owned_message(message: *mut c_char) -> String {
    let text = String::from_utf8_lossy(terminated(message)).into_owned();
    ffi!(inkwell::llvm_sys::core::LLVMDisposeMessage(message));
    text
}

/// Walks a linked list. It reads one link ahead, so that the item in hand may be erased or moved.
fn linked<T: Copy>(first: Option<T>, next: impl Fn(T) -> Option<T>) -> impl Iterator<Item = T> {
    std::iter::successors(first, move |&item| next(item))
}
