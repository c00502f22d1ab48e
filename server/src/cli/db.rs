//! `subthread db`.

use clap::Subcommand;
use indicatif::ProgressBar;

use super::{Outcome, terminal};
use crate::copy_database;

#[derive(Subcommand)]
pub(super) enum Db {
    /// Copy a stopped server's SQLite database into an empty Postgres schema
    Copy {
        /// The database to read: sqlite://PATH
        #[arg(long, value_name = "URL")]
        from: String,
        /// The database to fill: postgres://...
        #[arg(long, value_name = "URL", env = "SUBTHREAD_DATABASE", hide_env_values = true)]
        to: String,
    },
}

impl Db {
    pub(super) async fn run(self) -> Outcome {
        let Self::Copy { from, to } = self;
        let bar = ProgressBar::no_length();
        let show = |copied, total| {
            bar.set_length(total);
            bar.set_position(copied);
        };
        let copied = copy_database(&from, &to, show).await;
        bar.finish_and_clear();
        Ok(terminal::print(format_args!(
            "Copied {} rows. Start the server with the Postgres URL as its --database.",
            copied?
        ))?)
    }
}
