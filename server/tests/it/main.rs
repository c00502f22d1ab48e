//! The integration tests, in one binary so that they link once.
#![allow(clippy::unwrap_used)]

mod access;
mod admin;
mod bounded;
#[cfg(feature = "postgres")]
mod cluster;
mod control;
mod delegation;
mod generated;
mod http;
mod models;
mod roster;
mod support;
