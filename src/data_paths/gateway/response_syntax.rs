//! The syntax of a backend's response over HTTP/1.1: its head, its length, its chunks and its trailers.

use bytes::Bytes;
use http::header::{CONTENT_LENGTH, TRANSFER_ENCODING};
use http::{HeaderMap, HeaderName, HeaderValue, StatusCode, Version};
use std::mem::MaybeUninit;

pub const MOST_HEAD_BYTES: usize = 256 << 10;
/// hyper's client has the same limit.
const MOST_HEADERS: usize = 100;

#[derive(Debug, thiserror::Error)]
pub enum BadResponse {
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("the connection ended before the response did")]
    CutShort,
    #[error("the response is not HTTP/1.1")]
    NotHttp,
    #[error("the response's headers or trailers are longer than 256 KiB")]
    TooLong,
    #[error("the response's headers cannot be read: {0}")]
    Syntax(#[from] httparse::Error),
    #[error("the response's headers cannot be read: {0}")]
    Field(#[from] http::Error),
    #[error("the response's Content-Length and Transfer-Encoding do not give one length")]
    Length,
    #[error("a chunk of the response is malformed")]
    Chunk,
}

pub enum Length {
    Exact(u64),
    Chunked,
    UntilClose,
}

/// Adds the head's headers to `headers`. Their values share the memory of `head`.
pub fn parse_head(head: &Bytes, headers: &mut HeaderMap) -> Result<(Version, StatusCode), BadResponse> {
    let (mut response, mut room) = (httparse::Response::new(&mut []), [MaybeUninit::uninit(); MOST_HEADERS]);
    let parsed =
        httparse::ParserConfig::default().parse_response_with_uninit_headers(&mut response, head, &mut room)?;
    let Some(code) = response.code.filter(|_| parsed.is_complete()) else { return Err(BadResponse::NotHttp) };
    add_fields(head, response.headers, headers)?;
    let version = if response.version == Some(1) { Version::HTTP_11 } else { Version::HTTP_10 };
    Ok((version, StatusCode::from_u16(code).map_err(http::Error::from)?))
}

pub fn parse_chunk_size(line: &[u8]) -> Result<u64, BadResponse> {
    // httparse reads a line with no digit as zero, which would pass half a body off as a whole one.
    let has_a_digit = line.first().is_some_and(u8::is_ascii_hexdigit);
    match httparse::parse_chunk_size(line) {
        Ok(httparse::Status::Complete((_, size))) if has_a_digit => Ok(size),
        _ => Err(BadResponse::Chunk),
    }
}

/// `text` ends with the empty line. Unlike in a head, a line feed alone does not make one.
pub fn parse_trailers(text: &Bytes) -> Result<HeaderMap, BadResponse> {
    if text != "\r\n" && !text.ends_with(b"\r\n\r\n") {
        return Err(BadResponse::Chunk);
    }
    let (mut trailers, mut room) = (HeaderMap::new(), [httparse::EMPTY_HEADER; MOST_HEADERS]);
    let httparse::Status::Complete((_, fields)) = httparse::parse_headers(text, &mut room)? else {
        return Err(BadResponse::Chunk);
    };
    add_fields(text, fields, &mut trailers)?;
    Ok(trailers)
}

fn add_fields(text: &Bytes, fields: &[httparse::Header], headers: &mut HeaderMap) -> Result<(), http::Error> {
    for field in fields {
        let name = HeaderName::from_bytes(field.name.as_bytes())?;
        headers.append(name, HeaderValue::from_maybe_shared(text.slice_ref(field.value))?);
    }
    Ok(())
}

/// Chunks count for more than a `Content-Length`, which is then removed. Any other doubt refuses the response.
pub fn announced_length(version: Version, headers: &mut HeaderMap) -> Result<Length, BadResponse> {
    if let Some(coding) = at_most_one(headers, TRANSFER_ENCODING)? {
        if version != Version::HTTP_11 || !coding.eq_ignore_ascii_case("chunked") {
            return Err(BadResponse::Length);
        }
        headers.remove(CONTENT_LENGTH);
        return Ok(Length::Chunked);
    }
    let Some(length) = at_most_one(headers, CONTENT_LENGTH)? else { return Ok(Length::UntilClose) };
    match length.parse() {
        Ok(bytes) if !length.starts_with('+') => Ok(Length::Exact(bytes)),
        _ => Err(BadResponse::Length),
    }
}

fn at_most_one(headers: &HeaderMap, name: HeaderName) -> Result<Option<&str>, BadResponse> {
    let mut values = headers.get_all(name).iter();
    match (values.next(), values.next()) {
        (value, None) => value.map(HeaderValue::to_str).transpose().map_err(|_| BadResponse::Length),
        (_, Some(_)) => Err(BadResponse::Length),
    }
}
