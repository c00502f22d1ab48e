//! `subthread contract`: the native half of `npx subthread types`.

use clap::Args;

use super::{Outcome, options::ConfigOption, terminal};

#[derive(Args)]
pub(super) struct Contract {
    #[command(flatten)]
    config: ConfigOption,
}

impl Contract {
    pub(super) async fn run(self) -> Outcome {
        let contract = self.config.load()?.contract().await?;
        Ok(terminal::print(serde_json::json!(contract))?)
    }
}
