//! A server that is a program. It is not sandboxed, but it gets few variables and ends with the host.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Stdio;

use rmcp::transport::TokioChildProcess;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::{ChildStderr, Command};
use tokio::task::JoinHandle;

/// What any program needs in order to start and to find its own files.
const INHERITED: &str = "PATH HOME USER LOGNAME SHELL LANG LC_ALL TMPDIR TZ SSL_CERT_FILE SSL_CERT_DIR \
    NODE_EXTRA_CA_CERTS \
    APPDATA LOCALAPPDATA PATHEXT PROGRAMFILES SYSTEMDRIVE SYSTEMROOT TEMP USERPROFILE";

#[derive(Debug)]
pub struct Program {
    pub command: String,
    pub arguments: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub folder: PathBuf,
}

/// Gives the process, and a task that ends with the last line of its standard error.
pub(super) fn start(program: &Program) -> Result<(TokioChildProcess, JoinHandle<String>), String> {
    let is_path = program.command.contains(std::path::is_separator);
    let mut command =
        Command::new(if is_path { program.folder.join(&program.command) } else { program.command.clone().into() });
    let inherited = INHERITED.split(' ').filter_map(|name| Some((name, std::env::var_os(name)?)));
    command.args(&program.arguments).current_dir(&program.folder).env_clear().envs(inherited).envs(&program.env);
    #[cfg(target_os = "linux")]
    die_with_the_host(&mut command);
    let started = TokioChildProcess::builder(command).stderr(Stdio::piped()).spawn();
    let (process, stderr) = started.map_err(|error| format!("`{}` cannot be started: {error}", program.command))?;
    Ok((process, tokio::spawn(last_line(stderr))))
}

/// Elsewhere, a server learns of a host that was killed only by the end of its input.
#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "it must be asked for between fork and exec")]
fn die_with_the_host(command: &mut Command) {
    // SAFETY: prctl is async-signal-safe, and the closure touches nothing else.
    unsafe {
        command.pre_exec(|| {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
            Ok(())
        });
    }
}

/// Reading it all also keeps a chatty server from blocking on a full pipe.
async fn last_line(stderr: Option<ChildStderr>) -> String {
    let (Some(mut stderr), mut last) = (stderr.map(BufReader::new), String::new()) else { return String::new() };
    loop {
        let mut line = Vec::new();
        if !matches!((&mut stderr).take(2000).read_until(b'\n', &mut line).await, Ok(1..)) {
            return last;
        }
        if !line.trim_ascii().is_empty() {
            last = String::from_utf8_lossy(line.trim_ascii()).into_owned();
        }
    }
}
