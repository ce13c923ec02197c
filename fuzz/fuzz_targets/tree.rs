#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| _ = gapcheck::fuzzing::tree(bytes));
