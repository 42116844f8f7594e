//! A guest's standard output and error, kept in the order written and bounded together.

use std::io;
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll};

use async_trait::async_trait;
use bytes::Bytes;
use terret_core::envelope::{Failure, code};
use terret_core::limits::OUTPUT_BYTES;
use tokio::io::AsyncWrite;
use wasmtime_wasi::cli::{IsTerminal, StdoutStream};
use wasmtime_wasi::p2::{OutputStream, Pollable, StreamError};

#[derive(Clone, Default)]
pub(crate) struct Output(Arc<Mutex<Written>>);

#[derive(Default)]
struct Written {
    both: Vec<u8>,
    errors: Vec<u8>,
}

#[derive(Clone)]
pub(super) struct Stream {
    output: Output,
    is_stderr: bool,
}

impl Output {
    pub(super) fn stdout(&self) -> Stream {
        Stream { output: self.clone(), is_stderr: false }
    }

    pub(super) fn stderr(&self) -> Stream {
        Stream { output: self.clone(), is_stderr: true }
    }

    pub(crate) fn text(&self) -> String {
        String::from_utf8_lossy(&self.written().both).into_owned()
    }

    pub(crate) fn errors(&self) -> String {
        String::from_utf8_lossy(&self.written().errors).into_owned()
    }

    fn written(&self) -> MutexGuard<'_, Written> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Stream {
    fn push(&self, bytes: &[u8]) -> Result<(), Failure> {
        let mut written = self.output.written();
        if written.both.len() + bytes.len() > OUTPUT_BYTES {
            return Err(Failure::new(code::TOO_LARGE, "It was stopped for printing more than 1 MiB."));
        }
        written.both.extend_from_slice(bytes);
        if self.is_stderr {
            written.errors.extend_from_slice(bytes);
        }
        Ok(())
    }
}

impl IsTerminal for Stream {
    fn is_terminal(&self) -> bool {
        false
    }
}

impl StdoutStream for Stream {
    fn async_stream(&self) -> Box<dyn AsyncWrite + Send + Sync> {
        Box::new(self.clone())
    }

    fn p2_stream(&self) -> Box<dyn OutputStream> {
        Box::new(self.clone())
    }
}

impl OutputStream for Stream {
    fn write(&mut self, bytes: Bytes) -> Result<(), StreamError> {
        self.push(&bytes).map_err(|failure| StreamError::Trap(failure.into()))
    }

    fn flush(&mut self) -> Result<(), StreamError> {
        Ok(())
    }

    fn check_write(&mut self) -> Result<usize, StreamError> {
        Ok(OUTPUT_BYTES)
    }
}

#[async_trait]
impl Pollable for Stream {
    async fn ready(&mut self) {}
}

impl AsyncWrite for Stream {
    fn poll_write(self: Pin<&mut Self>, _: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Poll::Ready(self.push(bytes).map(|()| bytes.len()).map_err(io::Error::other))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
