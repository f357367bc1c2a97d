//! The body of a response on its way to the caller.

use super::pool::{Endpoint, Sender};
use super::record::Record;
use super::state::Gateway;
use bytes::Bytes;
use hyper::body::{Body, Frame, Incoming, SizeHint};
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, ready};
use tokio::time::{Instant, Sleep, sleep_until};

#[derive(Debug, thiserror::Error)]
pub enum ReplyError {
    #[error(transparent)]
    Backend(#[from] hyper::Error),
    #[error("the route's timeout passed before the response had ended")]
    Timeout,
}

/// A backend's response body. Once it has been read to its end, its connection goes back to the pool.
pub struct Download {
    incoming: Incoming,
    has_ended: bool,
    lease: Option<(Rc<Gateway>, Endpoint, Sender)>,
    deadline: Option<Pin<Box<Sleep>>>,
}

impl Download {
    pub fn new(incoming: Incoming, lease: Option<(Rc<Gateway>, Endpoint, Sender)>) -> Download {
        Download { incoming, has_ended: false, lease, deadline: None }
    }

    pub fn end_by(&mut self, deadline: Option<Instant>) {
        self.deadline = deadline.map(|deadline| Box::pin(sleep_until(deadline)));
    }

    fn poll_frame(&mut self, context: &mut Context) -> Poll<Option<Result<Frame<Bytes>, ReplyError>>> {
        if self.deadline.as_mut().is_some_and(|deadline| deadline.as_mut().poll(context).is_ready()) {
            return Poll::Ready(Some(Err(ReplyError::Timeout)));
        }
        let frame = ready!(Pin::new(&mut self.incoming).poll_frame(context)).transpose()?;
        self.has_ended = frame.as_ref().is_none_or(Frame::is_trailers);
        Poll::Ready(frame.map(Ok))
    }
}

impl Drop for Download {
    fn drop(&mut self) {
        if let Some((gateway, endpoint, sender)) = self.lease.take()
            && (self.has_ended || self.incoming.is_end_stream())
        {
            gateway.pool.put(endpoint, sender);
        }
    }
}

pub enum Content {
    Own(Bytes),
    Backend(Download),
}

impl Default for Content {
    fn default() -> Content {
        Content::Own(Bytes::new())
    }
}

pub struct Reply {
    pub content: Content,
    pub record: Option<Box<Record>>,
}

impl Body for Reply {
    type Data = Bytes;
    type Error = ReplyError;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<Option<Result<Frame<Bytes>, ReplyError>>> {
        let frame = match &mut self.content {
            Content::Own(text) if text.is_empty() => None,
            Content::Own(text) => Some(Ok(Frame::data(std::mem::take(text)))),
            Content::Backend(download) => ready!(download.poll_frame(context)),
        };
        match (&mut self.record, &frame) {
            (Some(record), Some(Ok(frame))) => record.bytes += frame.data_ref().map_or(0, Bytes::len) as u64,
            (Some(record), Some(Err(error))) => record.error = crate::text::with_causes(error).into(),
            _ => {}
        }
        Poll::Ready(frame)
    }

    fn is_end_stream(&self) -> bool {
        match &self.content {
            Content::Own(text) => text.is_empty(),
            Content::Backend(download) => download.incoming.is_end_stream(),
        }
    }

    fn size_hint(&self) -> SizeHint {
        match &self.content {
            Content::Own(text) => SizeHint::with_exact(text.len() as u64),
            Content::Backend(download) => download.incoming.size_hint(),
        }
    }
}
