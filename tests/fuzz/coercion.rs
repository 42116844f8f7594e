//! Whatever the schema, arguments that were repaired need no more repair. The input is a schema, a line break and
//! the arguments.

#![no_main]

#[path = "../../host/agent/src/gate/coerce.rs"]
mod coerce;

use terret_core::json::parse;

libfuzzer_sys::fuzz_target!(|input: &str| {
    let Some((schema, arguments)) = input.split_once('\n') else { return };
    let (Ok(schema), Ok(mut once)) = (parse(schema), parse(arguments)) else { return };
    coerce::coerce(&mut once, &schema);
    let mut twice = once.clone();
    coerce::coerce(&mut twice, &schema);
    assert_eq!(once, twice);
});
