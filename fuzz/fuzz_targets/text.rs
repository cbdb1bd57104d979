//! The reader of LLVM 3.7 text, up to where LLVM's parser takes over.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    shadefold::fuzz::text(bytes);
});
