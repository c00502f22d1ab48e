//! Anthropic, Gemini and OpenAI Responses. rig translates their formats; HTTP, keys and errors stay ours.

mod anthropic;
mod conversation;
mod decoder;
mod deltas;
mod gemini;
mod reply;
mod responses;
mod transport;

pub use anthropic::Anthropic;
pub use gemini::Gemini;
pub use responses::OpenAiResponses;
