//! The reader of LLVM 3.7 bitcode.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    shadefold::fuzz::bitcode(bytes);
});
