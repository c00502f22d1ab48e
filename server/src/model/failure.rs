//! Reads any provider's error, to learn whether another attempt could succeed.

use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use serde_json::Value;

use super::{ModelError, ModelErrorKind};
use crate::outbound::{retry_after, seconds};

/// The most text, thinking and arguments that one reply may hold.
pub(super) const MAX_REPLY_BYTES: usize = 8 << 20;

/// No status marks an overflow, so it is known by each provider's words.
const OVERFLOW: &[&str] = &[
    "context_length_exceeded",              // OpenAI, Azure, Groq
    "exceeds the context window",           // OpenAI Responses
    "maximum context length",               // vLLM, DeepSeek, OpenRouter, Mistral
    "exceed the configured limit",          // OpenAI Responses
    "model's context length",               // SGLang
    "exceeded model token limit",           // Moonshot
    "maximum model length",                 // vLLM
    "maximum prompt length",                // xAI
    "prompt is too long",                   // Anthropic
    "exceed context limit",                 // Anthropic
    "request_too_large",                    // Anthropic
    "input is too long",                    // Bedrock
    "exceeds the maximum number of tokens", // Gemini
    "exceeds the available context size",   // llama.cpp, LM Studio
];

/// Words of errors that no wait mends, for those that come with no status.
const LASTING: &[&str] = &[
    "invalid_request",
    "invalid_prompt",
    "invalid_argument",
    "invalid_api_key",
    "authentication",
    "permission",
    "not_found",
    "content_filter",
    "content_policy",
    "billing",
];

/// The error of a reply whose status is not a success.
pub(super) fn from_status(status: StatusCode, headers: &HeaderMap, body: &str) -> ModelError {
    let error = classify(Some(status.as_u16()), body);
    let message = format!("the provider answered {status}: {}", error.message);
    ModelError { message, retry_after: retry_after(headers).or(error.retry_after), ..error }
}

/// An error that came inside a successful reply.
pub(super) fn from_event(event: &str) -> ModelError {
    let error = classify(None, event);
    ModelError { message: format!("the provider broke off its reply: {}", error.message), ..error }
}

pub(super) fn cut_short() -> ModelError {
    ModelError::transient("the reply ended before the model had finished")
}

pub(super) fn filtered() -> ModelError {
    ModelError::fatal("the provider's content filter stopped the reply")
}

pub(super) fn too_large(limit: usize) -> ModelError {
    ModelError::fatal(format!("the reply is over the limit of {} MiB", limit >> 20))
}

fn classify(status: Option<u16>, body: &str) -> ModelError {
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    let nested = ["/error", "/0/error", "/response/error"].iter().find_map(|path| json.pointer(path));
    let error = nested.unwrap_or(&json);
    let code = error["code"].as_u64().or_else(|| error["code"].as_str()?.parse().ok());
    let status = status.map(u64::from).or(code.filter(|code| (400..600).contains(code)));
    let labels = ["type", "code", "status"].map(|field| error[field].as_str().unwrap_or_default());
    let labels = labels.join(" ").to_lowercase();
    // A failed Responses event repeats the request, whose words must not be mistaken for the error's.
    let words = nested.map_or_else(|| body.to_owned(), Value::to_string).to_lowercase();

    let kind = match status {
        _ if labels.contains("insufficient_quota") => ModelErrorKind::Fatal,
        Some(429) => ModelErrorKind::Transient,
        Some(413) => ModelErrorKind::ContextOverflow,
        _ if OVERFLOW.iter().any(|phrase| words.contains(phrase)) => ModelErrorKind::ContextOverflow,
        Some(408 | 409 | 425 | 500 | 502..) => ModelErrorKind::Transient,
        Some(_) => ModelErrorKind::Fatal,
        None if LASTING.iter().any(|label| labels.contains(label)) => ModelErrorKind::Fatal,
        None => ModelErrorKind::Transient,
    };
    // Gemini puts its wait in the body.
    let retry_after = error["details"].as_array().and_then(|details| {
        details.iter().find_map(|detail| seconds(detail["retryDelay"].as_str()?.strip_suffix('s')?))
    });
    let message = error["message"].as_str().or(error.as_str()).unwrap_or(body).trim().to_owned();
    ModelError { kind, message, retry_after }
}
