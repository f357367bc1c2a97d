//! An HTTP/1.1 client for the commonest request: a GET or a HEAD with no body.
//!
//! hyper's client passes each request and each piece of the response through channels to a task of its own, which costs
//! a Gateway a third of its instructions. With nothing to upload, the request's own task can do all the work.

use super::headers::has_word;
use super::response_syntax::{
    BadResponse, Length, MOST_HEAD_BYTES, announced_length, parse_chunk_size, parse_head, parse_trailers,
};
use super::stream::Stream;
use super::upload::Upload;
use bytes::{Buf, Bytes, BytesMut};
use http::header::{CONNECTION, CONTENT_LENGTH, TRANSFER_ENCODING, UPGRADE};
use http::{Method, Request, Response, StatusCode, Version};
use hyper::body::{Body, Frame, SizeHint};
use std::future::poll_fn;
use std::pin::pin;
use std::task::{Context, Poll, Waker, ready};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::task::coop::unconstrained;

const READ_BYTES: usize = 16 << 10;
const MOST_CHUNK_LINE_BYTES: usize = 4 << 10;

/// One connection.
pub struct LeanClient {
    stream: Stream,
    /// The request while it is being sent, and then what has arrived of the response.
    buffer: BytesMut,
    /// How much of `buffer` is known to have no empty line.
    searched: usize,
    next: Next,
    stays_open: bool,
}

/// What comes next in a response's body.
#[derive(Clone, Copy, PartialEq)]
enum Next {
    Rest { bytes: u64 },
    RestUntilClose,
    ChunkSize,
    RestOfChunk { bytes: u64 },
    ChunkEnd,
    Trailers,
}

const ENDED: Next = Next::Rest { bytes: 0 };

impl LeanClient {
    pub fn new(stream: Stream) -> LeanClient {
        LeanClient { stream, buffer: BytesMut::new(), searched: 0, next: ENDED, stays_open: true }
    }

    pub fn can_send(request: &Request<Upload>) -> bool {
        let needs_more = |name| name == CONTENT_LENGTH || name == TRANSFER_ENCODING || name == UPGRADE;
        matches!(*request.method(), Method::GET | Method::HEAD)
            && request.body().is_end_stream()
            && !request.headers().keys().any(needs_more)
    }

    /// Whether nothing has followed the last response. What a backend sends unasked must not reach the next caller.
    pub fn is_ready(&mut self) -> bool {
        if !self.buffer.is_empty() {
            return false;
        }
        // A task that has used up its turn would be told that nothing has arrived.
        let read = pin!(unconstrained(poll_fn(|context| self.poll_read(context))));
        read.poll(&mut Context::from_waker(Waker::noop())).is_pending()
    }

    /// Returns once the response has begun.
    pub async fn send(&mut self, request: &Request<Upload>) -> Result<(), BadResponse> {
        self.put_head_in_buffer(request);
        self.stream.write_all(&self.buffer).await?;
        self.stream.flush().await?;
        self.buffer.clear();
        poll_fn(|context| self.poll_read(context)).await
    }

    /// The body then comes from `poll_frame`.
    ///
    /// The response takes over the request's map of headers, which hyper's server keeps in turn for the next request.
    pub async fn read_head(&mut self, request: &mut Request<Upload>) -> Result<Response<()>, BadResponse> {
        let mut headers = std::mem::take(request.headers_mut());
        let (version, status) = loop {
            headers.clear();
            let head = poll_fn(|context| self.poll_head(context)).await?;
            let (version, status) = parse_head(&head, &mut headers)?;
            if !status.is_informational() || status == StatusCode::SWITCHING_PROTOCOLS {
                break (version, status);
            }
        };
        let has_body = request.method() != Method::HEAD && !matches!(status.as_u16(), 101 | 204 | 304);
        self.next = match announced_length(version, &mut headers)? {
            _ if !has_body => ENDED,
            Length::Exact(bytes) => Next::Rest { bytes },
            Length::Chunked => Next::ChunkSize,
            Length::UntilClose => Next::RestUntilClose,
        };
        self.stays_open = version == Version::HTTP_11
            && status != StatusCode::SWITCHING_PROTOCOLS
            && self.next != Next::RestUntilClose
            && !has_word(&headers, CONNECTION, "close");
        let mut response = Response::new(());
        (*response.status_mut(), *response.headers_mut()) = (status, headers);
        Ok(response)
    }

    /// Nothing needs escaping: the types of `http` cannot hold a line break, nor a target a space.
    fn put_head_in_buffer(&mut self, request: &Request<Upload>) {
        let mut put = |bytes: &[u8]| self.buffer.extend_from_slice(bytes);
        put(request.method().as_str().as_bytes());
        put(b" ");
        put(request.uri().path_and_query().map_or("/", |target| target.as_str()).as_bytes());
        put(b" HTTP/1.1\r\n");
        for (name, value) in request.headers() {
            put(name.as_str().as_bytes());
            put(b": ");
            put(value.as_bytes());
            put(b"\r\n");
        }
        put(b"\r\n");
    }

    pub fn stays_open(&self) -> bool {
        self.stays_open
    }

    pub fn has_ended(&self) -> bool {
        self.next == ENDED
    }

    pub fn size_hint(&self) -> SizeHint {
        if let Next::Rest { bytes } = self.next { SizeHint::with_exact(bytes) } else { SizeHint::default() }
    }

    pub fn poll_frame(&mut self, context: &mut Context) -> Poll<Result<Option<Frame<Bytes>>, BadResponse>> {
        loop {
            match self.next {
                ENDED => return Poll::Ready(Ok(None)),
                Next::Rest { bytes } => {
                    let piece = ready!(self.poll_piece(context, bytes))?;
                    self.next = Next::Rest { bytes: bytes - piece.len() as u64 };
                    return Poll::Ready(Ok(Some(Frame::data(piece))));
                }
                Next::RestUntilClose => match ready!(self.poll_piece(context, u64::MAX)) {
                    Err(BadResponse::CutShort) => self.next = ENDED,
                    piece => return Poll::Ready(Ok(Some(Frame::data(piece?)))),
                },
                Next::ChunkSize => {
                    let bytes = ready!(self.poll_chunk_size(context))?;
                    self.next = if bytes == 0 { Next::Trailers } else { Next::RestOfChunk { bytes } };
                }
                Next::RestOfChunk { bytes } => {
                    let piece = ready!(self.poll_piece(context, bytes))?;
                    let bytes = bytes - piece.len() as u64;
                    self.next = if bytes == 0 { Next::ChunkEnd } else { Next::RestOfChunk { bytes } };
                    return Poll::Ready(Ok(Some(Frame::data(piece))));
                }
                Next::ChunkEnd if self.buffer.len() < 2 => ready!(self.poll_read(context))?,
                Next::ChunkEnd if self.buffer.starts_with(b"\r\n") => {
                    self.buffer.advance(2);
                    self.next = Next::ChunkSize;
                }
                Next::ChunkEnd => return Poll::Ready(Err(BadResponse::Chunk)),
                Next::Trailers => {
                    let trailers = parse_trailers(&ready!(self.poll_until_empty_line(context))?)?;
                    self.next = ENDED;
                    return Poll::Ready(Ok((!trailers.is_empty()).then(|| Frame::trailers(trailers))));
                }
            }
        }
    }

    /// Adds at least one byte to the buffer.
    fn poll_read(&mut self, context: &mut Context) -> Poll<Result<(), BadResponse>> {
        self.buffer.reserve(READ_BYTES);
        let count = ready!(pin!(self.stream.read_buf(&mut self.buffer)).poll(context))?;
        Poll::Ready(if count == 0 { Err(BadResponse::CutShort) } else { Ok(()) })
    }

    fn poll_piece(&mut self, context: &mut Context, most: u64) -> Poll<Result<Bytes, BadResponse>> {
        if self.buffer.is_empty() {
            ready!(self.poll_read(context))?;
        }
        let length = most.min(self.buffer.len() as u64) as usize;
        Poll::Ready(Ok(self.buffer.split_to(length).freeze()))
    }

    fn poll_head(&mut self, context: &mut Context) -> Poll<Result<Bytes, BadResponse>> {
        const BEGINNING: &[u8] = b"HTTP/1.";
        while self.buffer.len() < BEGINNING.len() {
            ready!(self.poll_read(context))?;
        }
        // A server of another protocol may never send an empty line.
        if !self.buffer.starts_with(BEGINNING) {
            return Poll::Ready(Err(BadResponse::NotHttp));
        }
        self.poll_until_empty_line(context)
    }

    fn poll_until_empty_line(&mut self, context: &mut Context) -> Poll<Result<Bytes, BadResponse>> {
        loop {
            let within_limit = &self.buffer[..self.buffer.len().min(MOST_HEAD_BYTES)];
            let mut line_ends = memchr::memchr_iter(b'\n', &within_limit[self.searched..]).map(|it| self.searched + it);
            let ends_empty_line =
                |end: &usize| matches!(within_limit[..*end], [] | [b'\r'] | [.., b'\n'] | [.., b'\n', b'\r']);
            if let Some(end) = line_ends.find(ends_empty_line) {
                self.searched = 0;
                return Poll::Ready(Ok(self.buffer.split_to(end + 1).freeze()));
            }
            self.searched = within_limit.len();
            if self.searched == MOST_HEAD_BYTES {
                return Poll::Ready(Err(BadResponse::TooLong));
            }
            ready!(self.poll_read(context))?;
        }
    }

    fn poll_chunk_size(&mut self, context: &mut Context) -> Poll<Result<u64, BadResponse>> {
        loop {
            let within_limit = &self.buffer[..self.buffer.len().min(MOST_CHUNK_LINE_BYTES)];
            if let Some(end) = memchr::memchr(b'\n', within_limit) {
                let size = parse_chunk_size(&within_limit[..=end]);
                self.buffer.advance(end + 1);
                return Poll::Ready(size);
            }
            if within_limit.len() == MOST_CHUNK_LINE_BYTES {
                return Poll::Ready(Err(BadResponse::Chunk));
            }
            ready!(self.poll_read(context))?;
        }
    }
}
