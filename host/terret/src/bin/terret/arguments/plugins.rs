//! Options of `plugin`.

use std::path::PathBuf;

use clap::{Subcommand, ValueEnum};

use super::format::Format;

#[derive(Subcommand)]
pub enum Plugin {
    /// Write the first source of a plugin into plugins/
    New {
        name: String,
        #[arg(long, value_enum, default_value = "rust")]
        lang: Language,
        /// Make a custom policy, in place of a tool
        #[arg(long)]
        policy: bool,
    },
    /// Show a component's manifest, tools and the grants that it asks for
    Inspect {
        /// A plugin of this app, a file, a URL or a registry reference
        #[arg(value_name = "REF")]
        reference: String,
        #[command(flatten)]
        format: Format,
    },
    /// Push a component to an OCI registry, with Docker's stored credentials
    Publish {
        file: PathBuf,
        /// Such as registry.example.com/team/weather:1.0.0; the tag is by default the package's version
        #[arg(value_name = "REF")]
        reference: String,
    },
    /// Add or update a package, once you consent to what it asks for
    Add {
        /// A registry reference, a URL, a file, or terret:NAME for a standard plugin
        #[arg(value_name = "REF")]
        reference: String,
        /// Consent without being asked
        #[arg(long, short)]
        yes: bool,
        /// Its name in this app, in place of its own
        #[arg(long)]
        name: Option<String>,
    },
    /// Restore the packages in terret.lock
    Install,
    /// Take a plugin out of the app, with its grants
    Remove { name: String },
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Language {
    Rust,
    #[value(alias = "py")]
    Python,
    #[value(alias = "javascript")]
    Js,
    #[value(alias = "typescript")]
    Ts,
}
