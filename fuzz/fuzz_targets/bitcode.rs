//! The reader of LLVM 3.7 bitcode, and the check of the layout of newer bitcode.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    shadefold::fuzz::bitcode(bytes);
});
