//! Options that several subcommands have.

use std::path::PathBuf;

use clap::Args;

use crate::config::{Config, Problems};

#[derive(Args)]
pub(super) struct ConfigOption {
    /// The config file
    #[arg(
        long = "config",
        short = 'c',
        value_name = "FILE",
        env = "SUBTHREAD_CONFIG",
        default_value = "subthread.toml"
    )]
    pub(super) path: PathBuf,
}

impl ConfigOption {
    pub(super) fn load(&self) -> Result<Config, Problems> {
        Config::load(&self.path)
    }
}

#[derive(Args)]
pub(super) struct DatabaseOption {
    /// The database: sqlite://PATH or postgres://...
    #[arg(long = "database", value_name = "URL", default_value = "sqlite://subthread.db")]
    #[arg(global = true, env = "SUBTHREAD_DATABASE", hide_env_values = true)]
    pub(super) url: String,
}
