//! Only this crate's build script matters. Cargo first builds what most crates depend on, so `terret-core` depends
//! on this one, and a missing tool is reported early in the build and not at its end.
