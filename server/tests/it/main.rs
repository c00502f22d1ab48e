//! The integration tests, in one binary so that they link once.
#![allow(clippy::unwrap_used)]

mod access;
mod admin;
mod bounded;
#[cfg(feature = "postgres")]
mod cluster;
mod control;
mod delegation;
mod files;
mod generated;
mod http;
mod isolation;
mod long_threads;
#[cfg(feature = "config")]
mod manual;
mod models;
mod remote;
mod roster;
mod support;
mod upgrades;
