//! TypeScript from Rust types.

mod declarations;
mod wire;

pub use wire::wire_types;
