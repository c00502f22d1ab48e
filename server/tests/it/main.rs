//! The integration tests, in one binary so that they link once.
#![allow(clippy::unwrap_used)]

mod delegation;
mod generated;
mod models;
mod support;
