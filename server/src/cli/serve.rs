//! `subthread serve`.

use clap::Args;

use super::{
    Outcome, logging,
    options::{ConfigOption, DatabaseOption},
    terminal,
};
use crate::{Runtime, config::Service};

#[derive(Args)]
pub(super) struct Serve {
    #[command(flatten)]
    config: ConfigOption,
    /// The address to listen on. Port 0 takes any free one
    #[arg(long, value_name = "ADDR", env = "SUBTHREAD_LISTEN", default_value = "127.0.0.1:4100")]
    listen: String,
    #[command(flatten)]
    database: DatabaseOption,
}

impl Serve {
    pub(super) async fn run(self) -> Outcome {
        logging::start("warn,subthread=info");
        let Service { app, auth } = self.config.load()?.service().await?;
        // First, so that a server that cannot listen resumes no work.
        let listener = auth.listen(&self.listen).await?;
        let runtime = Runtime::open(app, &self.database.url).await?;
        let address = listener.local_addr()?;
        // In this order, so that SIGTERM is already handled when whoever reads the line sends one.
        let announce = async { Ok(terminal::print(format_args!("Listening on http://{address}"))?) };
        tokio::try_join!(biased; runtime.serve(listener, runtime.router(auth)), announce)?;
        Ok(())
    }
}
