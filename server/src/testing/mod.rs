//! Stand-ins for tests and offline demos.

mod gate;
mod reply;
mod scripted_model;

pub use gate::Gate;
pub use reply::Reply;
pub use scripted_model::ScriptedModel;
