use std::sync::Mutex;

use ipc::{Door, accept};

use super::*;
use crate::{Api, Destination, Doors, Model, Source, Table, Way};

async fn first_line(stream: &mut UnixStream) -> String {
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        head.push(stream.read_u8().await.unwrap());
    }
    String::from_utf8(head).unwrap().lines().next().unwrap().into()
}

fn keep() -> Arc<Keep> {
    let mut table = Table::default();
    let destination = Destination {
        tls: false,
        host: "peer.example".into(),
        port: 80,
        base_path: String::new(),
        way: Way::Public,
        ca_pem: None,
        secret: None,
        additions: Default::default(),
    };
    table.destinations.insert("peer".into(), destination);
    table
        .sources
        .insert("s".into(), Source { destination: "peer".into(), max_answer: 64, nats: None });
    let model = Model {
        destination: "peer".into(),
        api: Api::Openai,
        timeout: CORE_TIME,
        max_answer: 64,
        terms: Default::default(),
    };
    table.models.insert("m".into(), model);
    Arc::new(Keep::new(table, &[]).unwrap())
}

/// Makes one call, with this test as both the gate and the peer, so nothing leaves the process.
/// Returns the status that the core is told, and the request lines that the keep sent.
fn redirected(call: &Call, status: u16, location: &str) -> (Option<u16>, Vec<String>) {
    let answer = format!(
        "HTTP/1.1 {status} Go\r\nLocation: {location}\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"
    );
    let (heard, mut told) = (Arc::new(Mutex::new(Vec::new())), None);
    let peer = |mut stream: UnixStream| {
        let (heard, answer) = (Arc::clone(&heard), answer.clone());
        async move {
            for reply in ["HTTP/1.1 200 OK\r\n\r\n", &answer] {
                let line = first_line(&mut stream).await;
                heard.lock().unwrap().push(line);
                stream.write_all(reply.as_bytes()).await.unwrap();
            }
            // Closing with the request's body unread would reset the connection.
            let _ = stream.read_to_end(&mut Vec::new()).await;
        }
    };
    accept::block_on(async {
        let ((gate, gates_end), (relay, control)) = (Door::pair()?, Door::pair()?);
        let link = Link::new(Doors { gate, relay, gate_address: None }, None)?;
        let (keep, (mut core, keeps_end)) = (keep(), UnixStream::pair()?);
        core.write_all(
            &[frame(&serde_json::to_vec(call)?), frame(br#"{"model": "", "messages": []}"#)]
                .concat(),
        )
        .await?;
        tokio::select! {
            outcome = accept::serve(gates_end, control, peer) => outcome?,
            () = serve(&keep, &link, keeps_end) => {}
        }
        while let Ok(bytes) = read_frame(&mut core.split().0).await {
            if let Ok(Event::Answer { status, .. }) = serde_json::from_slice(&bytes) {
                told = Some(status);
            }
        }
        Ok(())
    })
    .unwrap();
    (told, heard.lock().unwrap().clone())
}

/// Promises N4 and S2. The control is the first request, which the gate and the peer do hear.
#[test]
fn a_redirect_is_handed_to_the_core_and_never_followed() {
    for (call, request) in [
        (Call::Model("m".into()), "POST /chat/completions HTTP/1.1"),
        (Call::Claim { source: "s".into(), max: 1 }, "POST /jobs/claim HTTP/1.1"),
        (Call::Deliver { source: "s".into(), id: "t".into() }, "PUT /jobs/t/result HTTP/1.1"),
    ] {
        for location in ["/elsewhere", "http://10.0.0.1/", "http://169.254.7.7/", "http://[::1]/"] {
            for status in 300..=399 {
                let (told, heard) = redirected(&call, status, location);
                assert_eq!(told, Some(status));
                assert_eq!(heard, ["CONNECT peer.example:80 HTTP/1.1", request]);
            }
        }
    }
}
