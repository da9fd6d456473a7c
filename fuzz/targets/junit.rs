//! A JUnit report. The input is what follows the opening of its root, so that no try is lost on other kinds of text.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| ci_triage::fuzz::input("report.xml", &[b"<testsuite", bytes].concat()));
