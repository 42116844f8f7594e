//! Runs untrusted WebAssembly components: a fresh instance for every call, with only the
//! powers that the app grants, and an envelope whatever the guest does.

mod budget;
mod cache;
mod capabilities;
mod code;
mod crash;
mod drop_in;
mod engine;
mod eviction;
mod exchange;
mod functions;
mod grants;
mod instance;
mod interpreter;
mod load_error;
mod plugin;
mod policy;
mod readers;
mod recorded;
mod settings;

pub use cache::cache_folder;
pub use code::{read_component, sha256};
pub use drop_in::DropIn;
pub use engine::{OnCompile, Sandbox};
pub use grants::{Folder, Grants};
pub use interpreter::SandboxedInterpreter;
pub use load_error::LoadError;
pub use plugin::Plugin;
pub use policy::PluginPolicy;
pub use readers::SandboxedReader;
pub use terret_net::{HostPattern, Secret};

mod bindings {
    wasmtime::component::bindgen!({
        path: "wit/plugin.wit",
        inline: "
            package terret:host;
            world plugin {
                include terret:plugin/tool-plugin@1.0.0;
                include terret:plugin/policy-plugin@1.0.0;
            }",
        world: "terret:host/plugin",
        imports: { "terret:plugin/state": async | trappable },
        exports: { default: async },
    });
}

/// The embedded Python's own interface.
mod python {
    wasmtime::component::bindgen!({
        path: "wit/interpreter.wit",
        imports: { default: async | trappable },
        exports: { default: async },
    });
}

/// The interface of the embedded readers of files.
mod reading {
    wasmtime::component::bindgen!({ path: "wit/reader.wit", exports: { default: async } });
}
