//! An editor that hands poems to a poet.

use axum::Router;
use subthread::{App, Auth, Runtime, define_agent, define_subagent_tool, model::OpenAiCompatible, specialist};
use tower_http::services::ServeDir;

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    tracing_subscriber::fmt().with_writer(std::io::stderr).init();
    let model = OpenAiCompatible::from_env(std::env::var("OPENAI_MODEL").unwrap_or("gpt-4.1-mini".into()));

    let poet = define_agent("poet").model(model.clone()).instructions("Write four lines of verse.");
    let subagent = define_subagent_tool("editor.delegate.v1").agent("poet", specialist(&poet, "Writes any poem."));
    let editor = define_agent("editor").model(model).tool("subagent", subagent);

    let app = App::new().agent(editor).child_agent(poet);
    app.export_types("web/app.gen.ts")?;
    let runtime = Runtime::open(app, "sqlite://minimal.db").await?;

    let auth = Auth::local();
    let listener = auth.listen(format!("127.0.0.1:{}", std::env::var("PORT").unwrap_or("3000".into()))).await?;
    println!("The editor is at http://{}", listener.local_addr()?);
    let router = Router::new().nest("/api", runtime.router(auth)).fallback_service(ServeDir::new("web/dist"));
    Ok(runtime.serve(listener, router).await?)
}
