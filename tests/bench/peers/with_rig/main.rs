//! Runs the benchmark's request through Rig: `with-rig RUNS AT_ONCE`.

use std::env;
use std::sync::Arc;
use std::time::Instant;

use rig::AgentBuilder;
use rig::providers::openai::OpenAI;
use rig::tool::ToolExecutionError;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const MOST_TURNS: usize = 300;

#[rig::rig_tool(description = "Add two numbers.")]
async fn add(a: i64, b: i64) -> Result<i64, ToolExecutionError> {
    Ok(a + b)
}

#[rig::rig_tool(description = "Return about this many bytes of rows.")]
async fn rows(seed: u64, bytes: u64) -> Result<serde_json::Value, ToolExecutionError> {
    Ok((0..bytes / 200).map(|n| serde_json::json!({"id": n, "amount": seed + n, "note": "x".repeat(168)})).collect())
}

#[tokio::main]
async fn main() {
    let counts = Vec::from_iter(env::args().skip(1).map(|count| count.parse::<usize>().unwrap()));
    let [runs, at_once] = counts[..] else { panic!("usage: REQUEST=TEXT with-rig RUNS AT_ONCE") };
    let request = env::var("REQUEST").unwrap();
    // Without this, Rig would ask OpenAI.
    assert!(env::var("OPENAI_BASE_URL").unwrap().starts_with("http://127.0.0.1:"), "the model must be a mock");
    let model = OpenAI::from_env().unwrap().chat("gpt-4o");
    let agent = Arc::new(AgentBuilder::new(model).tool(Add).tool(Rows).default_max_turns(MOST_TURNS).build());
    let start = Instant::now();
    let mut askers = tokio::task::JoinSet::new();
    for _ in 0..at_once {
        let agent = agent.clone();
        let request = request.clone();
        askers.spawn(async move {
            for _ in 0..runs / at_once {
                assert_eq!(agent.prompt(request.as_str()).await.unwrap().output(), "done");
            }
        });
    }
    askers.join_all().await;
    println!("seconds: {:.6}", start.elapsed().as_secs_f64());
}
