//! Just enough HTTP: one request for each connection.

use serde_json::Value;
use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicU16, Ordering};

pub struct Request {
    pub method: String,
    pub path: String,
    headers: Vec<(String, String)>,
    pub body: String,
}

impl Request {
    pub fn read(stream: &mut impl Read) -> Option<Request> {
        let (mut bytes, mut chunk) = (Vec::new(), [0; 8192]);
        loop {
            let count = stream.read(&mut chunk).ok().filter(|count| *count > 0)?;
            bytes.extend(&chunk[..count]);
            let mut headers = [httparse::EMPTY_HEADER; 64];
            let mut head = httparse::Request::new(&mut headers);
            let httparse::Status::Complete(end) = head.parse(&bytes).ok()? else { continue };
            let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
            let headers = head.headers.iter().map(|it| (it.name.to_lowercase(), text(it.value))).collect();
            let request =
                Request { method: head.method?.into(), path: head.path?.into(), headers, body: text(&bytes[end..]) };
            if bytes.len() - end >= request.header("content-length").parse().unwrap_or(0) {
                return Some(request);
            }
        }
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.iter().find(|(held, _)| held == name).map_or("", |(_, value)| value)
    }

    /// As HTTP/1.0, so that the reply is not chunked, unless the connection is to be upgraded.
    pub fn send(&self, port: u16) -> std::io::Result<TcpStream> {
        let version = if self.header("upgrade").is_empty() { "1.0" } else { "1.1" };
        let headers: String = self.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let mut stream = TcpStream::connect(("127.0.0.1", port))?;
        stream.write_all(
            format!("{} {} HTTP/{version}\r\n{headers}\r\n{}", self.method, self.path, self.body).as_bytes(),
        )?;
        Ok(stream)
    }

    /// The status is 0 if nothing answers.
    pub fn exchange(&self, port: u16) -> (u16, String) {
        let mut reply = String::new();
        let _ = self.send(port).and_then(|mut stream| stream.read_to_string(&mut reply));
        let (head, body) = reply.split_once("\r\n\r\n").unwrap_or_default();
        (head.get(9..12).map_or(0, |status| status.parse().unwrap()), body.to_owned())
    }

    pub fn pipe(&self, mut client: &TcpStream, port: u16) {
        let Ok(server) = self.send(port) else { return };
        std::thread::scope(|scope| {
            let (mut from, mut to) = (client, &server);
            scope.spawn(move || (std::io::copy(&mut from, &mut to), to.shutdown(Shutdown::Both)));
            let _ = (std::io::copy(&mut &server, &mut client), client.shutdown(Shutdown::Both));
        });
    }
}

pub fn reply(status: u16, body: &str) -> String {
    let headers = "Connection: close\r\nContent-Type: application/json\r\nRetry-After: 1";
    format!("HTTP/1.1 {status} -\r\n{headers}\r\nContent-Length: {}\r\n\r\n{body}", body.len())
}

pub fn call(port: u16, method: &str, path: &str, body: &Value) -> (u16, String) {
    let body = if body.is_null() { String::new() } else { body.to_string() };
    let kind = if method == "PATCH" { "application/merge-patch+json" } else { "application/json" };
    let headers = [("host", "localhost"), ("content-type", kind), ("content-length", &body.len().to_string())];
    let headers = headers.map(|(name, value)| (name.to_owned(), value.to_owned())).into();
    Request { method: method.into(), path: path.into(), headers, body }.exchange(port)
}

pub fn json(port: u16, method: &str, path: &str, body: &Value) -> Value {
    serde_json::from_str(&call(port, method, path, body).1).unwrap_or_default()
}

/// Below the ports that the kernel hands out, so that no outgoing connection takes it before it is used.
pub fn free_port() -> u16 {
    static NEXT: AtomicU16 = AtomicU16::new(0);
    let next = || 10_000 + (std::process::id() % 40) as u16 * 500 + NEXT.fetch_add(1, Ordering::Relaxed);
    std::iter::repeat_with(next).find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok()).unwrap()
}

pub fn serve(handle: impl Fn(Request, &TcpStream) + Clone + Send + 'static) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let handle = handle.clone();
            std::thread::spawn(move || Request::read(&mut stream).map(|request| handle(request, &stream)));
        }
    });
    port
}
