//! A tool that misbehaves on request.

use std::hint::black_box;
use std::time::Duration;

use terret_sdk::{Failure, state, tool};

/// Writes to its state, and then misbehaves.
#[tool(read_only)]
fn misbehave(how: &str) -> Result<String, Failure> {
    state::set(how, &true)?;
    match how {
        "panic" => panic!("the kettle is empty"),
        "exit" => std::process::exit(3),
        // SAFETY: it is not safe. The read is beyond the guest's memory, and the sandbox must stop it.
        "stray" => return Ok(unsafe { std::ptr::read_volatile(0xffff_0000 as *const u8) }.to_string()),
        "spin" => loop {
            black_box(());
        },
        "sleep" => std::thread::sleep(Duration::from_secs(3600)),
        "recurse" => return Ok(recurse(0).to_string()),
        "allocate" => loop {
            std::mem::forget(black_box(vec![1_u8; 1 << 20]));
        },
        "flood" => loop {
            eprintln!("{}", "x".repeat(1000));
        },
        "huge" => return Ok("x".repeat(100_000_000)),
        "hoard" => state::set("hoard", &"x".repeat(5 << 20))?,
        _ => {}
    }
    Ok(how.to_owned())
}

/// What the state holds.
#[tool(read_only)]
fn remembered() -> Vec<String> {
    state::keys()
}

fn recurse(depth: u64) -> u64 {
    if black_box(true) { black_box(recurse(depth + 1)) + 1 } else { depth }
}
