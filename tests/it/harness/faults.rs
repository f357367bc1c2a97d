//! Records the requests to an API, and spoils chosen ones.

use super::http::{Request, reply};
use serde_json::json;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::Mutex;
use std::time::Instant;

#[derive(Clone, Copy, Debug)]
pub enum Fault {
    Status(u16),
    Hang,
    /// The request takes effect, and the connection closes without a reply.
    LoseReply,
    /// The request takes effect, and the reply never comes.
    WithholdReply,
    /// The request takes effect, and the reply is late.
    Delay,
    Truncate,
    /// A watch is told that its resource version is too old.
    Expire,
}

#[derive(Default)]
pub struct Faults {
    rules: Mutex<Vec<(String, Fault, usize)>>,
    requests: Mutex<Vec<(String, Instant)>>,
}

/// A pattern is words that a line such as `GET /path?query` must all contain.
fn matches(line: &str, pattern: &str) -> bool {
    pattern.split_whitespace().all(|word| line.contains(word))
}

impl Faults {
    pub fn inject(&self, pattern: &str, fault: Fault, times: usize) {
        self.rules.lock().unwrap().push((pattern.to_owned(), fault, times));
    }

    pub fn are_spent(&self) -> bool {
        self.rules.lock().unwrap().iter().all(|(.., left)| *left == 0)
    }

    /// Ends all faults, and forgets the requests so far.
    pub fn reset(&self) {
        self.rules.lock().unwrap().clear();
        self.requests.lock().unwrap().clear();
    }

    pub fn times_of(&self, pattern: &str) -> Vec<Instant> {
        self.requests.lock().unwrap().iter().filter(|(line, _)| matches(line, pattern)).map(|it| it.1).collect()
    }

    pub fn count(&self, pattern: &str) -> usize {
        self.times_of(pattern).len()
    }

    /// The Lease, OAuth tokens and questions about rights aside.
    pub fn writes(&self) -> Vec<String> {
        let is_write =
            |line: &String| !["GET ", "/leases", "/oauth/", "accessreviews"].iter().any(|word| line.contains(word));
        self.requests.lock().unwrap().iter().map(|it| it.0.clone()).filter(is_write).collect()
    }

    fn fault_for(&self, request: &Request) -> Option<Fault> {
        let line = format!("{} {}", request.method, request.path);
        self.requests.lock().unwrap().push((line.clone(), Instant::now()));
        let mut rules = self.rules.lock().unwrap();
        let (_, fault, left) = rules.iter_mut().find(|(pattern, _, left)| *left > 0 && matches(&line, pattern))?;
        *left -= 1;
        Some(*fault)
    }

    pub fn relay(&self, request: &Request, stream: &TcpStream, port: u16) {
        match self.fault_for(request) {
            None => request.pipe(stream, port),
            fault => respond(fault, stream, || request.exchange(port)),
        }
    }

    pub fn answer(&self, request: &Request, stream: &TcpStream, real: impl FnOnce() -> (u16, String)) {
        respond(self.fault_for(request), stream, real);
    }
}

fn respond(fault: Option<Fault>, mut stream: &TcpStream, real: impl FnOnce() -> (u16, String)) {
    let refusal =
        |code| json!({"kind": "Status", "status": "Failure", "code": code, "message": format!("injected {code}")});
    let (status, mut body) = match fault {
        Some(Fault::Status(code)) => (code, refusal(code).to_string()),
        Some(Fault::Expire) => (200, format!("{}\n", json!({"type": "ERROR", "object": refusal(410)}))),
        Some(Fault::Hang) => (0, String::new()),
        _ => real(),
    };
    match fault {
        Some(Fault::Hang | Fault::WithholdReply) => return drop(stream.read(&mut [0])),
        Some(Fault::LoseReply) => return,
        Some(Fault::Delay) => std::thread::sleep(std::time::Duration::from_secs(2)),
        Some(Fault::Truncate) => body.truncate(body.len() / 2),
        _ => {}
    }
    let _ = stream.write_all(reply(status, &body).as_bytes());
}
