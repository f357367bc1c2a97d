//! The body of a request on its way to a backend or a mirror.

use super::headers::remove_where;
use super::stream::Stall;
use crate::gateway_api::headers::tells_of_the_caller;
use bytes::Bytes;
use hyper::body::{Body, Frame, Incoming, SizeHint};
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, ready};
use tokio::sync::mpsc;

/// How many pieces of a body a mirror may fall behind, before it is cut off. It must never slow the real request.
const MIRROR_BACKLOG: usize = 64;

pub enum Upload {
    /// It can be sent any number of times.
    Whole(Bytes),
    Streamed {
        incoming: Incoming,
        /// Each gets every piece, and then `None`.
        mirrors: Vec<mpsc::Sender<Option<Bytes>>>,
        awaited: Option<Rc<Stall>>,
    },
    Mirrored(mpsc::Receiver<Option<Bytes>>),
}

#[derive(Debug, thiserror::Error)]
pub enum UploadError {
    #[error(transparent)]
    Caller(#[from] hyper::Error),
    #[error("the mirror fell behind, or the request was cut short")]
    MirrorCutOff,
}

impl Upload {
    /// `awaited` notes when the caller keeps us waiting.
    pub fn new(incoming: Incoming, awaited: Option<&Rc<Stall>>) -> Upload {
        if incoming.is_end_stream() {
            return Upload::default();
        }
        Upload::Streamed { incoming, mirrors: Vec::new(), awaited: awaited.cloned() }
    }

    pub fn again(&self) -> Option<Upload> {
        if let Upload::Whole(bytes) = self { Some(Upload::Whole(bytes.clone())) } else { None }
    }

    pub fn for_a_mirror(&mut self) -> Option<Upload> {
        let Upload::Streamed { mirrors, .. } = self else { return self.again() };
        let (sender, receiver) = mpsc::channel(MIRROR_BACKLOG);
        mirrors.push(sender);
        Some(Upload::Mirrored(receiver))
    }
}

impl Default for Upload {
    fn default() -> Upload {
        Upload::Whole(Bytes::new())
    }
}

impl Drop for Upload {
    fn drop(&mut self) {
        if let Upload::Streamed { awaited: Some(awaited), .. } = self {
            awaited.end();
        }
    }
}

impl Body for Upload {
    type Data = Bytes;
    type Error = UploadError;

    fn poll_frame(self: Pin<&mut Self>, context: &mut Context) -> Poll<Option<Result<Frame<Bytes>, UploadError>>> {
        Poll::Ready(match self.get_mut() {
            Upload::Whole(bytes) if bytes.is_empty() => None,
            Upload::Whole(bytes) => Some(Ok(Frame::data(std::mem::take(bytes)))),
            Upload::Mirrored(pieces) => match ready!(pieces.poll_recv(context)) {
                Some(piece) => piece.map(|bytes| Ok(Frame::data(bytes))),
                None => Some(Err(UploadError::MirrorCutOff)),
            },
            Upload::Streamed { incoming, mirrors, awaited } => {
                let mut poll = Pin::new(&mut *incoming).poll_frame(context);
                if let Some(awaited) = awaited {
                    poll = awaited.note(poll);
                }
                let mut frame = ready!(poll).transpose()?;
                if let Some(trailers) = frame.as_mut().and_then(Frame::trailers_mut) {
                    remove_where(trailers, tells_of_the_caller);
                }
                let piece = frame.as_ref().and_then(Frame::data_ref);
                mirrors.retain(|mirror| mirror.try_send(piece.cloned()).is_ok());
                // hyper does not ask again once it has as many bytes as were announced.
                if piece.is_some() && incoming.is_end_stream() {
                    mirrors.retain(|mirror| mirror.try_send(None).is_ok());
                }
                frame.map(Ok)
            }
        })
    }

    fn is_end_stream(&self) -> bool {
        match self {
            Upload::Whole(bytes) => bytes.is_empty(),
            Upload::Streamed { incoming, .. } => incoming.is_end_stream(),
            Upload::Mirrored(_) => false,
        }
    }

    fn size_hint(&self) -> SizeHint {
        match self {
            Upload::Whole(bytes) => SizeHint::with_exact(bytes.len() as u64),
            Upload::Streamed { incoming, .. } => incoming.size_hint(),
            Upload::Mirrored(_) => SizeHint::default(),
        }
    }
}
