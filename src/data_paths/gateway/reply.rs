//! The body of a response on its way to the caller.

use super::lean_client::LeanClient;
use super::pool::{Endpoint, HyperSender, Sender};
use super::record::Record;
use super::response_syntax::BadResponse;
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
    Hyper(#[from] hyper::Error),
    #[error(transparent)]
    Lean(#[from] BadResponse),
    #[error("the route's timeout passed before the response had ended")]
    Timeout,
}

pub enum Source {
    Lean(Box<LeanClient>),
    /// It has a `sender` only if that is to go back to the pool.
    Hyper {
        incoming: Incoming,
        has_ended: bool,
        sender: Option<HyperSender>,
    },
    Dropped,
}

/// A backend's response body. Once it has been read to its end, its connection goes back to the pool.
pub struct Download {
    source: Source,
    gateway: Rc<Gateway>,
    endpoint: Endpoint,
    deadline: Option<Pin<Box<Sleep>>>,
}

impl Download {
    pub fn new(source: Source, gateway: &Rc<Gateway>, endpoint: Endpoint) -> Download {
        Download { source, gateway: gateway.clone(), endpoint, deadline: None }
    }

    pub fn end_by(&mut self, deadline: Option<Instant>) {
        self.deadline = deadline.map(|deadline| Box::pin(sleep_until(deadline)));
    }

    fn poll_frame(&mut self, context: &mut Context) -> Poll<Option<Result<Frame<Bytes>, ReplyError>>> {
        if self.deadline.as_mut().is_some_and(|deadline| deadline.as_mut().poll(context).is_ready()) {
            return Poll::Ready(Some(Err(ReplyError::Timeout)));
        }
        let frame = match &mut self.source {
            Source::Lean(lean) => ready!(lean.poll_frame(context))?,
            Source::Hyper { incoming, has_ended, .. } => {
                let frame = ready!(Pin::new(incoming).poll_frame(context)).transpose()?;
                *has_ended = frame.as_ref().is_none_or(Frame::is_trailers);
                frame
            }
            Source::Dropped => None,
        };
        Poll::Ready(frame.map(Ok))
    }

    fn has_ended(&self) -> bool {
        match &self.source {
            Source::Lean(lean) => lean.has_ended(),
            Source::Hyper { incoming, has_ended, .. } => *has_ended || incoming.is_end_stream(),
            Source::Dropped => true,
        }
    }

    fn size_hint(&self) -> SizeHint {
        match &self.source {
            Source::Lean(lean) => lean.size_hint(),
            Source::Hyper { incoming, .. } => incoming.size_hint(),
            Source::Dropped => SizeHint::with_exact(0),
        }
    }
}

impl Drop for Download {
    fn drop(&mut self) {
        if !self.has_ended() {
            return;
        }
        let sender = match std::mem::replace(&mut self.source, Source::Dropped) {
            Source::Lean(lean) if lean.stays_open() => Sender::Lean(lean),
            Source::Hyper { sender: Some(sender), .. } => Sender::Hyper(sender),
            _ => return,
        };
        self.gateway.pool.put(self.endpoint, sender);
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
            Content::Backend(download) => download.has_ended(),
        }
    }

    fn size_hint(&self) -> SizeHint {
        match &self.content {
            Content::Own(text) => SizeHint::with_exact(text.len() as u64),
            Content::Backend(download) => download.size_hint(),
        }
    }
}
