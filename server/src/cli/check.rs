//! `subthread check`.

use clap::Args;

use super::{Outcome, options::ConfigOption, terminal};

#[derive(Args)]
pub(super) struct Check {
    #[command(flatten)]
    config: ConfigOption,
}

impl Check {
    pub(super) async fn run(self) -> Outcome {
        let config = self.config.load()?;
        config.service().await?;
        let roots = config.root_agents().collect::<Vec<_>>().join(", ");
        Ok(terminal::print(format_args!("{} is valid. Clients may start: {roots}.", self.config.path.display()))?)
    }
}
