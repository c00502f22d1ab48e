//! `subthread init`.

use std::{fs, io::Write, path::Path};

use clap::{Args, ValueEnum};

use super::{Failure, Outcome, options::ConfigOption, terminal};
use crate::config::{Config, Provider, json_schema};

#[derive(Args)]
pub(super) struct Init {
    #[command(flatten)]
    config: ConfigOption,
    /// The default is openai-compatible with --base-url, or else the provider whose API key is set
    #[arg(long)]
    provider: Option<Provider>,
    /// The provider's name for the model
    #[arg(long)]
    model: Option<String>,
    /// Another server than the provider's own, such as http://127.0.0.1:11434/v1
    #[arg(long, value_name = "URL", requires = "model")]
    base_url: Option<String>,
}

impl Init {
    pub(super) async fn run(self) -> Outcome {
        let path = &self.config.path;
        path.parent().map(fs::create_dir_all).transpose()?;
        let mut file = fs::File::create_new(path).map_err(|error| {
            Failure(match error.kind() {
                std::io::ErrorKind::AlreadyExists => {
                    format!("error: {} exists, and was left as it is.", path.display())
                }
                _ => format!("error: {} cannot be written: {error}.", path.display()),
            })
        })?;
        file.write_all(include_str!("init.toml").replace("{model}", &self.model_table()).as_bytes())?;
        fs::write(path.with_file_name("subthread.schema.json"), format!("{:#}\n", json_schema()))?;
        keep_out_of_git(&path.with_file_name(".gitignore"))?;

        terminal::print(format_args!("Wrote {}, and subthread.schema.json for your editor.", path.display()))?;
        if let Err(problems) = Config::load(path)?.service().await {
            terminal::print(format_args!("\nStill to do:\n  {}", terminal::plain(&problems.to_string())))?;
        }
        Ok(terminal::print(
            "\nNext:\n  \
             npx subthread run \"Why is the sky blue?\"   try it in this terminal\n  \
             npx subthread types                        write its TypeScript types\n  \
             npx subthread serve                        serve it to your page",
        )?)
    }

    fn model_table(&self) -> String {
        let has_key = |provider: &Provider| std::env::var(provider.key_variable()).is_ok_and(|key| !key.is_empty());
        let provider = (self.provider)
            .or(self.base_url.as_ref().map(|_| Provider::OpenaiCompatible))
            .or_else(|| [Provider::Openai, Provider::Anthropic, Provider::Gemini].into_iter().find(has_key))
            .unwrap_or(Provider::Openai);
        let model = self.model.as_deref().unwrap_or(match provider {
            Provider::Openai | Provider::OpenaiCompatible => "gpt-4.1-mini",
            Provider::Anthropic => "claude-sonnet-4-5",
            Provider::Gemini => "gemini-2.5-flash",
        });
        let name = provider.to_possible_value().map(|it| it.get_name().to_owned()).unwrap_or_default();
        let line = |key: &str, value: &str| format!("{key} = {}\n", toml::Value::from(value));
        let access = match &self.base_url {
            Some(url) => line("base_url", url) + "# api_key_env = \"API_KEY\"\n",
            None => line("api_key_env", provider.key_variable()),
        };
        format!("[models.default]\n{}{}{access}", line("provider", &name), line("model", model))
    }
}

/// The database holds transcripts, and `.env` holds keys.
fn keep_out_of_git(ignore_file: &Path) -> std::io::Result<()> {
    let mut file = fs::File::options().append(true).create(true).open(ignore_file)?;
    let listed = String::from_utf8_lossy(&fs::read(ignore_file)?).into_owned();
    if !listed.is_empty() && !listed.ends_with('\n') {
        writeln!(file)?;
    }
    let mut missing = ["subthread.db*", ".env"].into_iter().filter(|pattern| !listed.lines().any(|it| it == *pattern));
    missing.try_for_each(|pattern| writeln!(file, "{pattern}"))
}
