//! Terret as a library, doing what the peers' drivers do. It is this program started again, in the app's folder and
//! with only the app's variables: `bench --in-library RUNS AT_ONCE`.

use std::time::Instant;

use terret::Agent;

pub const FLAG: &str = "--in-library";

pub fn measure(runs: usize, at_once: usize) {
    let request = std::env::var("REQUEST").unwrap();
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let agent = Agent::load(".").await.unwrap();
        let start = Instant::now();
        let mut askers = tokio::task::JoinSet::new();
        for _ in 0..at_once {
            let agent = agent.clone();
            let request = request.clone();
            askers.spawn(async move {
                for _ in 0..runs / at_once {
                    assert_eq!(agent.run(request.as_str()).await.unwrap().text(), "done");
                }
            });
        }
        askers.join_all().await;
        println!("seconds: {:.6}", start.elapsed().as_secs_f64());
    });
}
