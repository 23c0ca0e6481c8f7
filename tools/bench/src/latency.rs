//! What `serve` and the LiteLLM proxy each add to a call of a model that answers at once.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Child;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use testkit::*;

use crate::figures::{at_most, median, percentile, seconds};
use crate::service::{Service, instant_model, ticket};

const GAP: Duration = Duration::from_millis(20);
const ROUNDS: usize = 4;
const CALLS: usize = 250;
const WARM_UP: usize = 10;
/// The lab's loopback is this row's alone. On its default port, the proxy looks up `localhost`.
const PORT: u16 = 4100;
const PROXY_KEY: &str = "sk-decoy-7d1e4b9a0c2f48e6a3b5d8c1f0e97a24";

pub fn run(world: &World) -> bool {
    instant_model(world);
    let service = Service::new(world);
    let proxy = Proxy::start(&service.project);
    let serving = service.project.serve();
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        let offers = paced(|_| (Instant::now(), service.offer(1)));
        service.await_results();
        ours.extend(
            offers.iter().map(|&(at, job)| (service.arrival(job) - at).as_secs_f64() * 1e3),
        );
        theirs.extend(paced(|number| proxy.call(number) * 1e3));
    }
    serving.drain();
    // Shows how much of the proxy's figure is queueing.
    let alone = Vec::from_iter((0..CALLS).map(|number| proxy.call(number) * 1e3));
    median("LiteLLM, one call after another", "ms", &alone);
    let middle = median("sandcastle", "ms", &ours) / median("LiteLLM", "ms", &theirs);
    let [ours, theirs] = [ours, theirs].map(|samples| percentile(&samples, 99));
    println!("  p99: sandcastle {ours:.2} ms, LiteLLM {theirs:.2} ms");
    at_most("sandcastle / LiteLLM, median", middle, 1.0)
        & at_most("sandcastle / LiteLLM, p99", ours / theirs, 1.0)
}

/// Each call starts on time, whether or not the earlier ones have ended.
fn paced<T: Send>(call: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let (started, call) = (Instant::now(), &call);
    std::thread::scope(|scope| {
        let calls = Vec::from_iter((0..WARM_UP + CALLS).map(|number| {
            std::thread::sleep((GAP * number as u32).saturating_sub(started.elapsed()));
            scope.spawn(move || call(number))
        }));
        calls.into_iter().skip(WARM_UP).map(|call| call.join().unwrap()).collect()
    })
}

struct Proxy {
    process: Child,
    idle: Mutex<Vec<BufReader<TcpStream>>>,
}

impl Proxy {
    fn start(project: &Project) -> Self {
        let model = json!({"model": "openai/model-1", "api_base": PROVIDER, "api_key": DECOY});
        let config = json!({
            "model_list": [{"model_name": "m", "litellm_params": model}],
            "litellm_settings": {"telemetry": false},
            "general_settings": {"master_key": PROXY_KEY},
        });
        project.write("litellm.yaml", config.to_string());
        let log = File::create(project.path("litellm.log")).unwrap();
        let mut command = project.program(crate::from_script("BENCH_LITELLM"));
        command
            .args(["--config=litellm.yaml", "--host=127.0.0.1", &format!("--port={PORT}")])
            .env_clear()
            .envs([("HOME", project.path("")), ("SSL_CERT_FILE", project.path("ca.pem"))])
            .envs([("LITELLM_LOCAL_MODEL_COST_MAP", "True"), ("LITELLM_TELEMETRY", "False")])
            .envs([("LITELLM_MODE", "PRODUCTION"), ("LITELLM_LOG", "ERROR")]);
        let mut process = command.stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap();
        let listens = within(Duration::from_secs(300), || {
            assert!(process.try_wait().unwrap().is_none(), "{}", project.read("litellm.log"));
            TcpStream::connect(("127.0.0.1", PORT)).is_ok()
        });
        assert!(listens, "{}", project.read("litellm.log"));
        let proxy = Self { process, idle: Mutex::default() };
        // It loads much of itself on its first calls.
        (0..50).for_each(|number| _ = proxy.call(number));
        proxy
    }

    /// The seconds that one call takes, with the prompt and the schema of a job.
    fn call(&self, number: usize) -> f64 {
        let schema: Value = serde_json::from_str(SCHEMA).unwrap();
        let body = json!({
            "model": "m", "max_completion_tokens": 100,
            "messages": [{"role": "system", "content": "Label it."}, {"role": "user", "content": ticket(number)}],
            "response_format": {"type": "json_schema", "json_schema": {"name": "reply", "strict": true, "schema": schema}},
        })
        .to_string();
        let request = format!(
            "POST /v1/chat/completions HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {PROXY_KEY}\r\n\
             content-type: application/json\r\ncontent-length: {}\r\n\r\n{body}",
            body.len()
        );
        let mut stream = self.connection();
        let time = seconds(|| {
            stream.get_mut().write_all(request.as_bytes()).unwrap();
            let lines = (&mut stream).lines().map(|line| line.unwrap().to_lowercase());
            let head = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
            let length = head.iter().find_map(|line| line.strip_prefix("content-length: "));
            let mut reply = vec![0; length.unwrap().parse().unwrap()];
            stream.read_exact(&mut reply).unwrap();
            let reply = String::from_utf8_lossy(&reply);
            assert!(head[0].contains(" 200") && reply.contains("billing"), "{reply}");
        });
        self.idle.lock().unwrap().push(stream);
        time
    }

    fn connection(&self) -> BufReader<TcpStream> {
        // The proxy closes connections that were idle during sandcastle's turn.
        let is_open = |stream: &BufReader<TcpStream>| {
            let flags = rustix::net::RecvFlags::PEEK | rustix::net::RecvFlags::DONTWAIT;
            rustix::net::recv(stream.get_ref(), &mut [0], flags) == Err(rustix::io::Errno::AGAIN)
        };
        let mut idle = self.idle.lock().unwrap();
        std::iter::from_fn(|| idle.pop()).find(is_open).unwrap_or_else(|| {
            let stream = TcpStream::connect(("127.0.0.1", PORT)).unwrap();
            stream.set_nodelay(true).unwrap();
            BufReader::new(stream)
        })
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}
