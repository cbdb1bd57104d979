//! The parser of LLVM 3.7 text, and the verifier and the writers behind it.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    shadefold::fuzz::text(bytes);
});
