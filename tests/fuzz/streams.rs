//! A stream's payloads do not depend on where the network cut it.

#![no_main]

use terret_core::stream::Payloads;

fn read(body: &[u8], chunk: usize) -> Vec<String> {
    let mut payloads = Payloads::default();
    let mut seen: Vec<_> = body.chunks(chunk).flat_map(|bytes| payloads.feed(bytes)).collect();
    seen.extend(payloads.finish());
    seen
}

libfuzzer_sys::fuzz_target!(|input: (u8, &[u8])| {
    let (chunk, body) = input;
    assert_eq!(read(body, usize::from(chunk % 16) + 1), read(body, usize::MAX));
});
