//! `wasi:http`. It is linked so that components which import it load, and it refuses every request.

use terret_core::envelope::{Failure, code};
use wasmtime::component::Linker;
use wasmtime_wasi_http::{Error, RequestOptions, WasiBody, WasiHttpCtx, WasiHttpCtxView, WasiHttpHooks, WasiHttpView};

use super::Guest;

type Pending<T> = Box<dyn Future<Output = Result<T, Error>> + Send>;

#[derive(Default)]
pub(super) struct Http {
    context: WasiHttpCtx,
    outbound: Outbound,
}

#[derive(Default)]
struct Outbound {
    refused: Option<String>,
}

pub(super) fn link(linker: &mut Linker<Guest>) -> wasmtime::Result<()> {
    wasmtime_wasi_http::p2::add_only_http_to_linker_async(linker)
}

impl Http {
    /// The true cause of a failure that followed a refused request.
    pub(super) fn refusal(&self) -> Option<Failure> {
        let host = self.outbound.refused.as_ref()?;
        Some(Failure::new(code::PERMISSION_DENIED, format!("The plugin may not reach {host}.")))
    }
}

impl WasiHttpHooks for Outbound {
    fn send_request(
        &mut self,
        request: http::Request<WasiBody>,
        _: Option<RequestOptions>,
        _: Pending<()>,
    ) -> Pending<(http::Response<WasiBody>, Pending<()>)> {
        self.refused = request.uri().host().map(str::to_owned);
        Box::new(async { Err(Error::HttpRequestDenied) })
    }
}

impl WasiHttpView for Guest {
    fn http(&mut self) -> WasiHttpCtxView<'_> {
        WasiHttpCtxView { hooks: &mut self.http.outbound, table: &mut self.table, ctx: &mut self.http.context }
    }
}
