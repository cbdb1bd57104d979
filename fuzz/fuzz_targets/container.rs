//! The reader of DXBC containers.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // A digest would turn nearly every change away at the door.
    let mut unsigned = bytes.to_vec();
    unsigned.iter_mut().skip(4).take(16).for_each(|byte| *byte = 0);
    shadefold::fuzz::container(&unsigned);
});
