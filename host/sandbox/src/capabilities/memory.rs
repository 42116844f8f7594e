//! One cap over all of an instance's memories and tables.

use bytesize::ByteSize;
use terret_core::envelope::{Failure, code};
use wasmtime::ResourceLimiter;

use crate::budget::Share;

pub(crate) struct Memory {
    cap: usize,
    used: usize,
    share: Share,
}

impl Memory {
    pub(super) fn new(cap: usize, share: Share) -> Self {
        Self { cap, used: 0, share }
    }

    /// From now on it may grow by this much, whatever it holds already.
    pub(crate) fn allow_more(&mut self, cap: usize) {
        self.cap = cap;
        self.used = 0;
    }

    pub(crate) fn exhausted(&self) -> Failure {
        let cap = ByteSize(self.cap as u64);
        Failure::new(code::OUT_OF_MEMORY, format!("It was stopped at its memory limit of {cap}."))
    }

    /// Traps rather than refusing, since few guests report a failed allocation as what it is.
    fn grow(&mut self, bytes: usize) -> wasmtime::Result<bool> {
        self.used = self.used.saturating_add(bytes);
        if self.used > self.cap {
            return Err(self.exhausted().into());
        }
        self.share.grow(bytes)?;
        Ok(true)
    }
}

impl ResourceLimiter for Memory {
    fn memory_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        self.grow(desired.saturating_sub(current))
    }

    fn table_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        self.grow(desired.saturating_sub(current).saturating_mul(size_of::<usize>()))
    }

    /// Each memory reserves gigabytes of address space, however little of it is used.
    fn memories(&self) -> usize {
        16
    }
}
