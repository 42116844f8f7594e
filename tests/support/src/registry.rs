//! A real OCI registry on loopback.

use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

use crate::{Running, peers, wait_until};

/// `Registry::LOGIN`, hashed with bcrypt.
const PASSWORDS: &str = "publisher:$2b$04$abcdefghijklmnopqrstuuXcjcm5avyCiJoD2uS24xa2lb6fjMB3G\n";

pub struct Registry {
    /// Such as `127.0.0.1:1234`.
    pub host: String,
    _server: Running,
    folder: TempDir,
}

impl Registry {
    /// `publisher:open-sesame`, as Docker's `config.json` keeps it.
    pub const LOGIN: &str = "cHVibGlzaGVyOm9wZW4tc2VzYW1l";

    pub fn start(with_password: bool) -> Option<Self> {
        let mut command = Command::new(peers::on_path("docker-registry")?);
        let folder = tempfile::tempdir().unwrap();
        let mut config =
            String::from("version: 0.1\nstorage: {filesystem: {rootdirectory: data}}\nhttp: {addr: '127.0.0.1:0'}\n");
        if with_password {
            config += "auth: {htpasswd: {realm: test, path: passwords}}\n";
        }
        std::fs::write(folder.path().join("passwords"), PASSWORDS).unwrap();
        std::fs::write(folder.path().join("config.yml"), config).unwrap();
        command.args(["serve", "config.yml"]).current_dir(&folder);
        let server = Running::start(command);
        let host = || Some(server.stderr().split_once("listening on ")?.1.split_once('"')?.0.to_owned());
        wait_until("the registry listens", || host().is_some());
        Some(Self { host: host()?, _server: server, folder })
    }

    /// The file in which it keeps a blob.
    pub fn blob(&self, digest: &str) -> PathBuf {
        let hex = digest.trim_start_matches("sha256:");
        self.folder.path().join(format!("data/docker/registry/v2/blobs/sha256/{}/{hex}/data", &hex[..2]))
    }
}
