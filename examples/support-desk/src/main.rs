//! A shop's support desk: its agents under `/api`, and its page. Paths are relative to the example's folder.

mod agents;
mod library;
mod offline;
mod orders;

use std::{path::Path, process::ExitCode};

use axum::Router;
use subthread::{Auth, Runtime, model::OpenAiCompatible};
use tower_http::services::ServeDir;

const PAGE: &str = "web/dist";

#[tokio::main]
async fn main() -> ExitCode {
    tracing_subscriber::fmt().with_writer(std::io::stderr).init();
    serve().await.inspect_err(|error| eprintln!("{error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

async fn serve() -> Result<(), Box<dyn std::error::Error>> {
    if !Path::new(PAGE).is_dir() {
        return Err(format!("There is no {PAGE} in this folder. Start the example with `npm start`.").into());
    }
    let port = setting("PORT").unwrap_or("3000".into());
    let port: u16 = port.parse().map_err(|_| format!("PORT must be a number up to 65535, and is {port:?}."))?;
    let listener = Auth::local().listen(("127.0.0.1", port)).await?;

    let model = match setting("OPENAI_API_KEY").or(setting("OPENAI_BASE_URL")) {
        Some(_) => OpenAiCompatible::from_env(setting("OPENAI_MODEL").unwrap_or("gpt-4.1-mini".into())).into(),
        None => offline::model().into(),
    };
    let app = agents::app(model);
    app.export_types("web/app.gen.ts")?;

    let runtime = Runtime::open(app, "sqlite://support-desk.db").await?;
    let router = Router::new().nest("/api", runtime.router(Auth::local())).fallback_service(ServeDir::new(PAGE));
    println!("The support desk is at http://{}", listener.local_addr()?);
    Ok(runtime.serve(listener, router).await?)
}

/// An environment variable, unless it is blank.
fn setting(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}
