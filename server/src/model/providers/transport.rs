//! Stands where rig expects a network: it keeps rig's request, and gives it events one at a time. So rig never has the
//! key, which it would put in Gemini's URL.

use std::future::ready;
use std::sync::Arc;
use std::task::Poll;

use bytes::Bytes;
use futures_util::stream;
use parking_lot::Mutex;
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap};
use rig_core::http_client::{
    BoxedStream, Error, HttpClientExt, LazyBody, MultipartForm, Request, Response, Result, StreamingResponse,
};

use crate::model::ModelError;

/// It wakes no task: whoever gives it an event polls rig next.
#[derive(Clone, Default)]
pub(super) struct Transport(Arc<Mutex<Exchange>>);

#[derive(Default)]
struct Exchange {
    request: Option<(HeaderMap, Bytes)>,
    unread: Vec<u8>,
    has_ended: bool,
}

impl Transport {
    /// The headers and the body that rig would send.
    pub(super) fn take_request(&self) -> Option<(HeaderMap, Bytes)> {
        self.0.lock().request.take()
    }

    pub(super) fn give(&self, payload: &[u8]) {
        let unread = &mut self.0.lock().unread;
        unread.extend(b"data: ");
        // In JSON a line break is only space.
        unread.extend(payload.iter().map(|byte| if matches!(byte, b'\n' | b'\r') { b' ' } else { *byte }));
        unread.extend(b"\n\n");
    }

    pub(super) fn end(&self) {
        self.0.lock().has_ended = true;
    }

    fn poll_chunk(&self) -> Poll<Option<Result<Bytes>>> {
        let mut exchange = self.0.lock();
        match std::mem::take(&mut exchange.unread) {
            unread if !unread.is_empty() => Poll::Ready(Some(Ok(unread.into()))),
            _ if exchange.has_ended => Poll::Ready(None),
            _ => Poll::Pending,
        }
    }
}

impl HttpClientExt for Transport {
    async fn send_streaming<T: Into<Bytes> + Send>(&self, request: Request<T>) -> Result<StreamingResponse> {
        let (mut head, json) = request.into_parts();
        head.headers.remove(AUTHORIZATION);
        head.headers.remove("x-api-key");
        self.0.lock().request = Some((head.headers, json.into()));
        let transport = self.clone();
        let chunks: BoxedStream = Box::pin(stream::poll_fn(move |_| transport.poll_chunk()));
        Ok(Response::builder().header(CONTENT_TYPE, "text/event-stream").body(chunks)?)
    }

    fn send<T, U>(&self, _: Request<T>) -> impl Future<Output = Result<Response<LazyBody<U>>>> + Send + 'static
    where
        T: Into<Bytes> + Send,
        U: From<Bytes> + Send + 'static,
    {
        ready(Err(only_streams()))
    }

    fn send_multipart<U>(
        &self,
        _: Request<MultipartForm>,
    ) -> impl Future<Output = Result<Response<LazyBody<U>>>> + Send + 'static
    where
        U: From<Bytes> + Send + 'static,
    {
        ready(Err(only_streams()))
    }
}

fn only_streams() -> Error {
    Error::instance(ModelError::fatal("model requests are always streamed"))
}
