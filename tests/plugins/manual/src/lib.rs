//! The tools and the policy that the manual shows, exactly as it shows them.

include!(concat!(env!("OUT_DIR"), "/blocks.rs"));
