//! A component that knows nothing of Terret.

use exports::example::foreign::shapes::{self, GuestCanvas, Shape};
use wasi::config::store;

wit_bindgen::generate!({ world: "foreign", generate_all });

struct Foreign;

export!(Foreign);

impl shapes::Guest for Foreign {
    type Canvas = Self;

    fn echo_shape(shape: Shape) -> Shape {
        shape
    }

    fn version() -> String {
        "of the interface".into()
    }
}

impl GuestCanvas for Foreign {
    fn new() -> Self {
        Self
    }
}

impl Guest for Foreign {
    fn version() -> String {
        "of the world".into()
    }

    fn divide(top: i32, bottom: Option<i32>) -> Result<i32, String> {
        top.checked_div(bottom.unwrap_or(1)).ok_or("The bottom is zero.".into())
    }

    fn read_file(path: String) -> Result<String, String> {
        std::fs::read_to_string(path).map_err(|error| error.to_string())
    }

    fn settings() -> Vec<(String, String)> {
        store::get_all().unwrap()
    }

    fn setting(key: String) -> Option<String> {
        store::get(&key).unwrap()
    }

    fn zeros(count: u32) -> Vec<u8> {
        vec![0; count as usize]
    }

    fn count_bytes(bytes: Vec<u8>) -> u32 {
        bytes.len() as u32
    }

    fn crash() {
        panic!("on purpose");
    }

    fn spin() {
        loop {
            std::hint::spin_loop();
        }
    }
}
