//! TypeScript from Rust types.

mod contract;
mod wire;

pub use contract::Contract;
pub use wire::wire_types;
