//! `subthread serve`.

use clap::Args;
use tokio::net::TcpListener;

use super::{
    Failure, Outcome, logging,
    options::{ConfigOption, DatabaseOption},
    terminal,
};
use crate::{Metrics, Runtime, config::Service};

#[derive(Args)]
pub(super) struct Serve {
    #[command(flatten)]
    config: ConfigOption,
    /// The address to listen on. Port 0 takes any free one
    #[arg(long, value_name = "ADDR", env = "SUBTHREAD_LISTEN", default_value = "127.0.0.1:4100")]
    listen: String,
    #[command(flatten)]
    database: DatabaseOption,
    /// Serve Prometheus metrics at /metrics on this address, without authentication
    #[arg(long, value_name = "ADDR", env = "SUBTHREAD_METRICS")]
    metrics: Option<String>,
}

impl Serve {
    pub(super) async fn run(self) -> Outcome {
        logging::start("warn,subthread=info");
        let Service { mut app, auth } = self.config.load()?.service().await?;
        // First, so that a server that cannot listen resumes no work.
        let listener = auth.listen(&self.listen).await?;
        if let Some(address) = &self.metrics {
            let cannot = |error| Failure(format!("error: Cannot serve metrics on {address}: {error}."));
            let (scrapes, metrics) = (TcpListener::bind(address).await.map_err(cannot)?, Metrics::new());
            tracing::info!("metrics are at http://{}/metrics", scrapes.local_addr()?);
            tokio::spawn(axum::serve(scrapes, metrics.router()).into_future());
            app = app.metrics(&metrics);
        }
        let runtime = Runtime::open(app, &self.database.url).await?;
        let address = listener.local_addr()?;
        // In this order, so that SIGTERM is already handled when whoever reads the line sends one.
        let announce = async { Ok(terminal::print(format_args!("Listening on http://{address}"))?) };
        tokio::try_join!(biased; runtime.serve(listener, runtime.router(auth)), announce)?;
        Ok(())
    }
}
