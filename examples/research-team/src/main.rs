//! A research team: its agents under `/api`, a webhook's receiver at `/inbox`, and its page.

mod inbox;
mod team;

use axum::Router;
use subthread::{Auth, Runtime, Webhook, model::OpenAiCompatible};
use tower_http::services::ServeDir;

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    tracing_subscriber::fmt().with_writer(std::io::stderr).init();
    let auth = Auth::local();
    let listener = auth.listen(format!("127.0.0.1:{}", setting("PORT").unwrap_or("3000".into()))).await?;
    let address = format!("http://{}", listener.local_addr()?);

    // The 32 hex digits of a random UUID are also base64.
    let secret = setting("WEBHOOK_SECRET").unwrap_or_else(|| uuid::Uuid::new_v4().simple().to_string());
    let reports = Webhook::new(&setting("WEBHOOK_URL").unwrap_or(format!("{address}/inbox")), &secret)?;
    let app = team::app(OpenAiCompatible::from_env(setting("OPENAI_MODEL").unwrap_or("gpt-4.1-mini".into())), reports);
    app.export_types("web/app.gen.ts")?;

    let runtime = Runtime::open(app, "sqlite://research-team.db").await?;
    let router = Router::new()
        .nest("/api", runtime.router(auth))
        .route("/inbox", inbox::route(&secret)?)
        .fallback_service(ServeDir::new("web/dist"));
    println!("The research team is at {address}");
    Ok(runtime.serve(listener, router).await?)
}

/// An environment variable, unless it is blank.
fn setting(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}
