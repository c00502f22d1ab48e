//! `subthread schema`.

use super::{Outcome, terminal};

pub(super) fn run() -> Outcome {
    Ok(terminal::print(format_args!("{:#}", crate::config::json_schema()))?)
}
