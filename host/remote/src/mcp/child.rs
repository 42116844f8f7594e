//! A server that is a program. It is not sandboxed, but it gets few variables and ends with the host.

use std::process::Stdio;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, DuplexStream};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::task::JoinHandle;

use super::mending::mend;
use super::process_tree::ProcessTree;
use super::settings::Program;

/// What any program needs in order to start and to find its own files.
const INHERITED: &str = "PATH HOME USER LOGNAME SHELL LANG LC_ALL TMPDIR TZ SSL_CERT_FILE SSL_CERT_DIR \
    NODE_EXTRA_CA_CERTS \
    APPDATA COMSPEC HOMEDRIVE HOMEPATH LOCALAPPDATA PATHEXT PROCESSOR_ARCHITECTURE PROGRAMDATA PROGRAMFILES \
    SYSTEMDRIVE SYSTEMROOT TEMP USERNAME USERPROFILE WINDIR";

/// Names the servers that a process was started under, each by a hash.
const ANCESTORS: &str = "TERRET_MCP_ANCESTORS";

pub(super) struct Child {
    pub(super) tree: ProcessTree,
    /// Its messages, mended, and its input.
    pub(super) pipes: (DuplexStream, ChildStdin),
    /// Ends with the last line of its standard error.
    pub(super) last_words: JoinHandle<String>,
}

pub(super) fn start(program: &Program) -> Result<Child, String> {
    let cannot_start = |why: String| format!("`{}` cannot be started: {why}", program.command);
    let path = program.env.get("PATH").map(Into::into).or(std::env::var_os("PATH")).unwrap_or("/usr/bin:/bin".into());
    // On Windows this is what finds `npx.cmd` for `npx`.
    let file = which::which_in(&program.command, Some(path), &program.folder)
        .map_err(|_| cannot_start("there is no such program; install it, or give its whole path".into()))?;
    let mut command = Command::new(file);
    let inherited = INHERITED.split(' ').filter_map(|name| Some((name, std::env::var_os(name)?)));
    command.args(&program.arguments).current_dir(&program.folder).env_clear().envs(inherited).envs(&program.env);
    command.env(ANCESTORS, ancestors_with(program).map_err(cannot_start)?);
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let (tree, input, output, errors) = ProcessTree::start(command).map_err(|error| cannot_start(error.to_string()))?;
    let (mended, sink) = tokio::io::duplex(1 << 16);
    tokio::spawn(pass_on(output, sink));
    Ok(Child { tree, pipes: (mended, input), last_words: tokio::spawn(last_line(errors)) })
}

/// Terret is itself a server, so an app that names itself, directly or through others, would start without end.
fn ancestors_with(program: &Program) -> Result<String, String> {
    let identity = format!("{:?}", (&program.command, &program.arguments, &program.env, &program.folder));
    let hash = blake3::hash(identity.as_bytes()).to_hex();
    let ancestors = std::env::var(ANCESTORS).unwrap_or_default();
    if ancestors.contains(hash.as_str()) {
        return Err("it started this app, so the two would start each other without end; remove one".into());
    }
    Ok(format!("{ancestors} {hash}"))
}

/// A line past the limit goes on in pieces, so that the library can fail the call that it answers.
async fn pass_on(output: ChildStdout, mut sink: DuplexStream) -> std::io::Result<()> {
    let mut output = BufReader::new(output);
    let most = terret_core::limits::RESULT_BYTES as u64;
    loop {
        let mut line = Vec::new();
        if (&mut output).take(most).read_until(b'\n', &mut line).await? == 0 {
            return Ok(());
        }
        if let Some(whole) = line.strip_suffix(b"\n") {
            line = (mend(&String::from_utf8_lossy(whole)) + "\n").into();
        }
        sink.write_all(&line).await?;
    }
}

/// Reading it all also keeps a chatty server from blocking on a full pipe.
async fn last_line(stderr: ChildStderr) -> String {
    let mut stderr = BufReader::new(stderr);
    let mut last = String::new();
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
