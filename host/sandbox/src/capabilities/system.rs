//! WASI: clocks, randomness, and the granted folders and variables. No sockets.

use std::time::Duration;

use rand::SeedableRng;
use rand::rngs::ChaCha12Rng;
use terret_core::envelope::{Failure, code};
use wasmtime::component::Linker;
use wasmtime_wasi::{FsPerms, HostMonotonicClock, HostWallClock, WasiCtx, WasiCtxBuilder, WasiView};

use super::output::Output;
use crate::Grants;

pub(super) fn link<T: WasiView>(linker: &mut Linker<T>) -> wasmtime::Result<()> {
    wasmtime_wasi::p2::add_to_linker_async(linker)
}

fn with_nothing(output: &Output) -> WasiCtxBuilder {
    let mut system = WasiCtx::builder();
    system.allow_tcp(false).allow_udp(false).allow_ip_name_lookup(false).max_random_size(1 << 20);
    system.stdout(output.stdout()).stderr(output.stderr());
    system
}

pub(super) fn ungranted(output: &Output) -> WasiCtx {
    with_nothing(output).build()
}

pub(super) fn prepare(grants: &Grants, output: &Output) -> Result<WasiCtx, Failure> {
    let mut system = with_nothing(output);
    system.envs(&grants.environment());
    for folder in &grants.folders {
        let access = if folder.writable { FsPerms::ReadWrite } else { FsPerms::ReadOnly };
        system.preopened_dir(&folder.host_path, &folder.guest_path, access).map_err(|error| {
            Failure::new(code::UNAVAILABLE, format!("Its folder `{}` cannot be opened: {error}.", folder.guest_path))
        })?;
    }
    Ok(system.build())
}

/// A replay must see what the first run saw, so the clocks stand still and randomness follows from the seed.
pub(super) fn repeatable(now_millis: i64, seed: [u8; 32], output: &Output) -> WasiCtx {
    let clock = StoppedClock(Duration::from_millis(now_millis.try_into().unwrap_or(0)));
    let mut random = ChaCha12Rng::from_seed(seed);
    let mut system = with_nothing(output);
    system.wall_clock(clock).monotonic_clock(clock);
    system.insecure_random_seed(0).insecure_random(ChaCha12Rng::from_rng(&mut random)).secure_random(random);
    system.build()
}

#[derive(Clone, Copy)]
struct StoppedClock(Duration);

impl HostWallClock for StoppedClock {
    fn resolution(&self) -> Duration {
        Duration::from_millis(1)
    }

    fn now(&self) -> Duration {
        self.0
    }
}

impl HostMonotonicClock for StoppedClock {
    fn resolution(&self) -> u64 {
        1
    }

    fn now(&self) -> u64 {
        0
    }
}
