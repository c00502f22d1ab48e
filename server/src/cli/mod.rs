//! The `subthread` command, with one file for each subcommand.

mod audit;
mod check;
mod contract;
mod db;
mod init;
mod logging;
mod options;
mod run;
mod schema;
mod serve;
mod terminal;

use std::process::ExitCode;

use clap::{Args, Parser, Subcommand};

use crate::{Error, config::Problems};

/// Runs LLM agents that delegate to subagents.
#[derive(Parser)]
#[command(name = "subthread", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Write a working config
    Init(init::Init),
    /// Run an agent once, in this terminal
    Run(run::Run),
    /// Serve a config's agents over HTTP and WebSocket
    Serve(serve::Serve),
    /// Report every mistake in a config
    Check(check::Check),
    /// Manage the database
    #[command(subcommand)]
    Db(db::Db),
    /// Read a database's threads, delegation trees, decisions and usage
    Audit(audit::Audit),
    /// Write a config's TypeScript types (through npx)
    Types(InNode),
    /// Open the admin console (through npx)
    Console(InNode),
    /// Print the config's JSON Schema, for editors
    Schema,
    /// Print a config's contract as JSON, which `npx subthread types` turns into TypeScript
    #[command(hide = true)]
    Contract(contract::Contract),
}

// A subcommand that the npm package runs itself. It is listed here so that one help names them all.
#[derive(Args)]
struct InNode {
    #[arg(hide = true, allow_hyphen_values = true)]
    _arguments: Vec<String>,
}

impl InNode {
    fn failure(name: &str) -> Failure {
        Failure(format!("error: This command is in the npm package. Run `npx subthread {name}`."))
    }
}

/// Why a subcommand failed, in words for its user, who may see internal text too.
struct Failure(String);

type Outcome<T = ()> = Result<T, Failure>;

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(match error.detail {
            Some(detail) if error.code == crate::ErrorCode::Internal => format!("error: {detail}"),
            Some(detail) => format!("error: {} ({detail})", error.message),
            None => format!("error: {}", error.message),
        })
    }
}

impl From<Problems> for Failure {
    fn from(problems: Problems) -> Self {
        Self(problems.to_string())
    }
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        Error::from(error).into()
    }
}

/// Runs the command line of this process.
pub async fn main() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Init(init) => init.run().await,
        Command::Run(run) => run.run().await,
        Command::Serve(serve) => serve.run().await,
        Command::Check(check) => check.run().await,
        Command::Db(db) => db.run().await,
        Command::Audit(audit) => audit.run().await,
        Command::Types(_) => Err(InNode::failure("types")),
        Command::Console(_) => Err(InNode::failure("console")),
        Command::Schema => schema::run(),
        Command::Contract(contract) => contract.run().await,
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(Failure(message)) => {
            eprintln!("{}", terminal::plain(&message));
            ExitCode::FAILURE
        }
    }
}
