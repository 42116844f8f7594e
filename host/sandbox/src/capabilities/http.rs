//! `wasi:http`, for the granted hosts.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use http_body_util::{BodyExt, Full};
use terret_core::envelope::Failure;
use wasmtime::component::{Linker, ResourceTable};
use wasmtime_wasi_http::{Error, RequestOptions, WasiBody, WasiHttpCtx, WasiHttpCtxView, WasiHttpHooks, WasiHttpView};

use crate::exchange::{Refusal, Session};

type Pending<T> = Box<dyn Future<Output = Result<T, Error>> + Send>;

pub(super) struct Http {
    context: WasiHttpCtx,
    outbound: Outbound,
}

struct Outbound {
    /// Absent outside a plugin's call.
    session: Option<Arc<Session>>,
    refusal: Arc<OnceLock<Failure>>,
}

pub(super) fn link<T: WasiHttpView + 'static>(linker: &mut Linker<T>) -> wasmtime::Result<()> {
    wasmtime_wasi_http::p2::add_only_http_to_linker_async(linker)
}

impl Http {
    pub(super) fn new(session: Option<Session>) -> Self {
        let outbound = Outbound { session: session.map(Arc::new), refusal: Arc::default() };
        Self { context: WasiHttpCtx::new(), outbound }
    }

    pub(super) fn view<'a>(&'a mut self, table: &'a mut ResourceTable) -> WasiHttpCtxView<'a> {
        WasiHttpCtxView { hooks: &mut self.outbound, table, ctx: &mut self.context }
    }

    /// The first request that the host refused, which is the true cause of a failure that follows.
    pub(super) fn refusal(&self) -> Option<&Failure> {
        self.outbound.refusal.get()
    }
}

impl WasiHttpHooks for Outbound {
    fn send_request(
        &mut self,
        request: http::Request<WasiBody>,
        options: Option<RequestOptions>,
        _: Pending<()>,
    ) -> Pending<(http::Response<WasiBody>, Pending<()>)> {
        let session = self.session.clone();
        let refusal = self.refusal.clone();
        // A response is handed over whole, so its first byte comes with its last. The call's own limit bounds both.
        let patience = options.and_then(|options| options.first_byte_timeout).unwrap_or(Duration::MAX);
        Box::new(async move {
            let session = session.ok_or(Error::HttpRequestDenied)?;
            let exchanged = tokio::time::timeout(patience, session.exchange(request)).await;
            let response = exchanged.map_err(|_| Error::HttpResponseTimeout)?.map_err(|Refusal { error, cause }| {
                cause.map(|cause| refusal.set(cause));
                error
            })?;
            let response = response.map(|body| Full::new(body).map_err(|never| match never {}).boxed_unsync());
            Ok((response, Box::new(async { Ok(()) }) as Pending<()>))
        })
    }
}
