//! The `subthread` command.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::io::Result<std::process::ExitCode> {
    // In milliseconds. By default it keeps freed pages for a second, which adds to every peak.
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, 25);
    // With one core there is no work to share, and sharing has a cost.
    let mut runtime = match std::thread::available_parallelism().map(usize::from) {
        Ok(1) => tokio::runtime::Builder::new_current_thread(),
        _ => tokio::runtime::Builder::new_multi_thread(),
    };
    Ok(runtime.enable_all().build()?.block_on(subthread::cli::main()))
}
