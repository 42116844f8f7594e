//! One call with a fresh instance, in Terret's sandbox and in wasmtime with nothing around it.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use serde_json::json;
use terret_core::state::{StateLease, StateScope};
use terret_core::store::{StateLocker, StoreError};
use terret_core::tool::{CallContext, ToolSource};
use terret_sandbox::{Grants, Plugin, Sandbox};
use terret_test_support::guest;
use wasmtime::component::{Component, ComponentType, Lift, Linker, ResourceTable};
use wasmtime::{Engine, Store};
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};
use wasmtime_wasi_http::{RequestOptions, WasiBody, WasiHttpCtx, WasiHttpCtxView, WasiHttpHooks, WasiHttpView};

const CALLS: usize = 500;

pub fn calls() {
    let app = crate::app(&[], "");
    let components = [
        ("Rust", Some(guest("conformance"))),
        ("Python", app.built("conformance.py", include_str!("../plugins/conformance/conformance.py"))),
        ("JavaScript", app.built("conformance.js", include_str!("../plugins/conformance/conformance.js"))),
    ];
    let runtime = tokio::runtime::Runtime::new().unwrap();
    for (language, component) in components {
        let Some(component) = component else { continue };
        println!("a call in {language}, bare wasmtime: {}", crate::summary(bare(&component)));
        // On a worker thread, as a run is.
        let times = runtime.block_on(runtime.spawn(sandboxed(component, app.cache()))).unwrap();
        println!("a call in {language}, Terret: {}", crate::summary(times));
    }
}

struct NoState;

#[async_trait]
impl StateLocker for NoState {
    async fn lock(&self, _: &str, _: StateScope) -> Result<StateLease, StoreError> {
        Err(StoreError::Failed("the tool under measurement keeps no state".into()))
    }
}

async fn sandboxed(component: std::path::PathBuf, cache: std::path::PathBuf) -> Vec<Duration> {
    let sandbox = Sandbox::new(Some(cache), Arc::new(|_| ())).unwrap();
    let plugin = Plugin::load(&sandbox, "measured", &component, None, Grants::default()).await.unwrap();
    let folder = tempfile::tempdir().unwrap();
    let store = Arc::new(terret_store::SqliteStore::open(&folder.path().join("store.db")).unwrap());
    let [id, agent, user, thread, run] = Default::default();
    let context = CallContext {
        id,
        agent,
        user,
        thread,
        run,
        roles: Arc::default(),
        metadata: Arc::default(),
        state: Arc::new(NoState),
        has_read_untrusted: false,
        facts: store.clone(),
        reminders: store,
    };
    let mut times = Vec::new();
    for _ in 0..CALLS {
        let start = Instant::now();
        let outcome = plugin.call("greet", json!({"name": "A"}), context.clone()).await;
        times.push(start.elapsed());
        assert_eq!(outcome.result.unwrap(), "Hello, A!");
    }
    times
}

struct Host(WasiCtx, ResourceTable, WasiHttpCtx, Offline);

struct Offline;

type Pending<T> = Box<dyn Future<Output = Result<T, wasmtime_wasi_http::Error>> + Send>;

impl WasiHttpHooks for Offline {
    fn send_request(
        &mut self,
        _: http::Request<WasiBody>,
        _: Option<RequestOptions>,
        _: Pending<()>,
    ) -> Pending<(http::Response<WasiBody>, Pending<()>)> {
        Box::new(async { Err(wasmtime_wasi_http::Error::HttpRequestDenied) })
    }
}

impl WasiHttpView for Host {
    fn http(&mut self) -> WasiHttpCtxView<'_> {
        WasiHttpCtxView { table: &mut self.1, ctx: &mut self.2, hooks: &mut self.3 }
    }
}

impl WasiView for Host {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.0, table: &mut self.1 }
    }
}

#[derive(Debug, ComponentType, Lift)]
#[component(record)]
#[expect(dead_code, reason = "it is only the shape of the export")]
struct Failure {
    code: String,
    error: String,
}

/// The default engine, called synchronously with no deadline and no limits.
fn bare(path: &Path) -> Vec<Duration> {
    let engine = Engine::default();
    let component = Component::from_file(&engine, path).unwrap();
    let mut linker = Linker::new(&engine);
    wasmtime_wasi::p2::add_to_linker_sync(&mut linker).unwrap();
    wasmtime_wasi_http::p2::add_only_http_to_linker_sync(&mut linker).unwrap();
    for (interface, functions) in [("call", &["context"][..]), ("state", &["get", "set", "remove", "keys"])] {
        let mut instance = linker.instance(&format!("terret:plugin/{interface}@1.0.0")).unwrap();
        functions
            .iter()
            .for_each(|name| instance.func_new(name, |_, _, _, _| wasmtime::bail!("it is not measured")).unwrap());
    }
    let linked = linker.instantiate_pre(&component).unwrap();
    let tools = component.get_export_index(None, "terret:plugin/tools@1.0.0");
    let export = component.get_export_index(tools.as_ref(), "call-tool").unwrap();
    let call = || {
        let mut store =
            Store::new(&engine, Host(WasiCtx::builder().build(), ResourceTable::new(), WasiHttpCtx::new(), Offline));
        let instance = linked.instantiate(&mut store).unwrap();
        let function = instance.get_typed_func::<(&str, &str), (Result<String, Failure>,)>(&mut store, export).unwrap();
        assert_eq!(function.call(&mut store, ("greet", r#"{"name":"A"}"#)).unwrap().0.unwrap(), "\"Hello, A!\"");
    };
    (0..CALLS).map(|_| crate::timed(call)).collect()
}
