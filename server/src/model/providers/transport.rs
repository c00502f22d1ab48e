//! Carries one of rig's requests through an [`Endpoint`]. rig never has the key, which it would put in Gemini's URL.

use std::future::ready;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use futures_util::stream;
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE};
use rig_core::http_client::{
    BoxedStream, Error, HttpClientExt, LazyBody, MultipartForm, Request, Response, Result, StreamingResponse,
};
use tokio::sync::Mutex;

use crate::model::ModelError;
use crate::model::endpoint::{Body, Endpoint};
use crate::protocol::JsonObject;

#[derive(Clone)]
pub(super) struct Transport(Arc<Exchange>);

struct Exchange {
    endpoint: Endpoint,
    /// A field of rig's request that is not sent.
    omitted: Option<&'static str>,
    /// Outlives rig's reading, which stops at the last event.
    body: Mutex<Option<Body>>,
    heard: AtomicBool,
    failure: OnceLock<ModelError>,
}

impl Transport {
    pub(super) fn new(endpoint: &Endpoint) -> Self {
        Self::omitting(endpoint, None)
    }

    pub(super) fn omitting(endpoint: &Endpoint, omitted: Option<&'static str>) -> Self {
        let endpoint = endpoint.clone();
        Self(Arc::new(Exchange {
            endpoint,
            omitted,
            body: Mutex::default(),
            heard: false.into(),
            failure: OnceLock::new(),
        }))
    }

    pub(super) fn endpoint(&self) -> &Endpoint {
        &self.0.endpoint
    }

    /// Whether any bytes have come since the last call.
    pub(super) fn take_heard(&self) -> bool {
        self.0.heard.swap(false, Relaxed)
    }

    /// What went wrong beneath rig, if anything did.
    pub(super) fn failure(&self) -> Option<ModelError> {
        self.0.failure.get().cloned()
    }

    pub(super) async fn drain(&self) {
        let body = self.0.body.lock().await.take();
        if let Some(mut body) = body {
            body.drain().await;
        }
    }

    async fn chunk(&self) -> Result<Option<Bytes>> {
        let mut body = self.0.body.lock().await;
        let Some(body) = body.as_mut() else { return Ok(None) };
        let chunk = body.chunk().await.map_err(|error| self.fail(error))?;
        self.0.heard.store(true, Relaxed);
        Ok(chunk)
    }

    fn fail(&self, error: ModelError) -> Error {
        self.0.failure.get_or_init(|| error);
        Error::StreamEnded
    }
}

impl HttpClientExt for Transport {
    async fn send_streaming<T: Into<Bytes> + Send>(&self, request: Request<T>) -> Result<StreamingResponse> {
        let (mut head, json) = request.into_parts();
        head.headers.remove(AUTHORIZATION);
        head.headers.remove("x-api-key");
        let mut json: Bytes = json.into();
        if let Some(field) = self.0.omitted {
            let mut fields: JsonObject = serde_json::from_slice(&json).map_err(Error::instance)?;
            fields.shift_remove(field);
            json = serde_json::to_vec(&fields).map_err(Error::instance)?.into();
        }
        let body = self.0.endpoint.post(head.headers, json).await.map_err(|error| self.fail(error))?;
        *self.0.body.lock().await = Some(body);
        self.0.heard.store(true, Relaxed);
        let chunks: BoxedStream = Box::pin(stream::try_unfold(self.clone(), |transport| async {
            Ok(transport.chunk().await?.map(|chunk| (chunk, transport)))
        }));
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
