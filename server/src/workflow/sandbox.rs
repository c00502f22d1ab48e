//! Runs one script in QuickJS, on a thread of its own, a turn at a time.

use std::{
    sync::{Arc, LazyLock, atomic::Ordering::Relaxed, mpsc},
    thread,
    time::{Duration, Instant},
};

use rquickjs::{Context, Function, Object, Runtime, context::intrinsic};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::{
    sync::{Semaphore, SemaphorePermit, oneshot},
    time::timeout,
};
use tokio_util::sync::DropGuard;

use super::memory::{Alarms, Metered};
use crate::{CancellationToken, Error, ErrorCode, Result, protocol::ErrorInfo};

const SCRIPT_STACK_BYTES: usize = 1 << 20;
/// The engine checks its stack only now and then, so the thread has far more.
const THREAD_STACK_BYTES: usize = 8 * SCRIPT_STACK_BYTES;
const MAX_WAIT_FOR_CORE: Duration = Duration::from_secs(60);

/// However many scripts spin, the server competes with no more of them than it has cores.
static CORES: LazyLock<Semaphore> =
    LazyLock::new(|| Semaphore::new(thread::available_parallelism().map_or(2, usize::from).max(2)));

/// The language without `Date`, `performance`, weak references or shared memory, each of which can tell the time.
type Language =
    (intrinsic::Eval, intrinsic::RegExp, intrinsic::Json, intrinsic::Proxy, intrinsic::MapSet, intrinsic::Promise);

/// Bounds on a workflow's own script. Its children have [`Limits`](crate::Limits).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ScriptLimits {
    /// How long it may run, waits excluded. The default is 5 seconds.
    pub time: Duration,
    /// How many bytes it may hold. The default is 64 MiB.
    pub memory: usize,
    /// How many characters of JSON it may return. The default is 64,000.
    pub output: usize,
}

impl Default for ScriptLimits {
    fn default() -> Self {
        Self { time: Duration::from_secs(5), memory: 64 << 20, output: 64_000 }
    }
}

/// What sets a script going.
#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Cue {
    /// `functions` pairs each global's name with a roster key.
    Start {
        code: String,
        functions: Vec<(String, String)>,
    },
    Resolve {
        id: u64,
        result: Value,
    },
    Reject {
        id: u64,
        error: ErrorInfo,
    },
}

/// What a script did before it could go no further.
#[derive(Deserialize)]
pub(super) struct Turn {
    pub(super) calls: Vec<ChildCall>,
    pub(super) end: Option<End>,
}

#[derive(Deserialize)]
pub(super) struct ChildCall {
    pub(super) id: u64,
    /// As JSON, with the roster key as `agent`.
    pub(super) args: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum End {
    /// As JSON. Empty for `undefined`.
    Returned(String),
    Threw(String),
}

struct Job {
    cue: String,
    deadline: Instant,
    /// The turn as JSON, and when it ended. None if the engine gave up.
    reply: oneshot::Sender<(Option<String>, Instant)>,
    _core: SemaphorePermit<'static>,
}

/// Dropping it interrupts the script and ends its thread.
pub(super) struct Sandbox {
    jobs: mpsc::Sender<Job>,
    limits: ScriptLimits,
    used: Duration,
    _interrupt: DropGuard,
}

impl Sandbox {
    pub(super) fn open(limits: ScriptLimits) -> Result<Self> {
        let ((jobs, queue), dropped) = (mpsc::channel(), CancellationToken::new());
        let _interrupt = dropped.clone().drop_guard();
        thread::Builder::new().name("workflow".into()).stack_size(THREAD_STACK_BYTES).spawn(move || {
            serve(&queue, limits.memory, dropped).unwrap_or_else(|error| tracing::debug!(%error, "no sandbox"));
        })?;
        Ok(Self { jobs, limits, used: Duration::ZERO, _interrupt })
    }

    pub(super) async fn turn(&mut self, cue: &Cue) -> Result<Turn> {
        let busy = |_| Error::new(ErrorCode::Unavailable, "The server is too busy to run the script.");
        let _core = timeout(MAX_WAIT_FOR_CORE, CORES.acquire()).await.map_err(busy)??;
        let (began, left) = (Instant::now(), self.limits.time.saturating_sub(self.used));
        let (reply, replied) = oneshot::channel();
        // If the thread has ended, the reply is dropped with the job.
        let _ = self.jobs.send(Job { cue: serde_json::to_string(cue)?, deadline: began + left, reply, _core });
        // Some built-in functions are slow to notice an interrupt, and the model need not wait for them.
        let (turn, ended) = timeout(left, replied).await.ok().and_then(Result::ok).unwrap_or((None, Instant::now()));
        self.used += ended.saturating_duration_since(began);

        let ScriptLimits { time, memory, .. } = self.limits;
        let limit = match turn {
            _ if self.used >= time => format!("{} of script time", humantime::format_duration(time)),
            None => format!("{} MiB of memory", memory >> 20),
            Some(turn) => {
                let broken = |_| Error::public("The script changed how JSON is written, which its sandbox relies on.");
                return serde_json::from_str(&turn).map_err(broken);
            }
        };
        Err(Error::new(ErrorCode::LimitReached, format!("The script passed its limit of {limit}.")))
    }
}

fn serve(jobs: &mpsc::Receiver<Job>, memory: usize, dropped: CancellationToken) -> rquickjs::Result<()> {
    let alarms = Arc::new(Alarms::default());
    let runtime = Runtime::new_with_alloc(Metered::new(memory, alarms.clone()))?;
    let context = Context::custom::<Language>(&runtime)?;
    let deadline = Arc::new(parking_lot::Mutex::new(None::<Instant>));
    let due = deadline.clone();
    let must_stop = move || {
        let is_late = due.lock().is_some_and(|due| Instant::now() >= due);
        let stop = is_late || alarms.over_limit.load(Relaxed) || dropped.is_cancelled();
        alarms.interrupted.fetch_or(stop, Relaxed);
        stop
    };
    runtime.set_interrupt_handler(Some(Box::new(must_stop.clone())));
    runtime.set_max_stack_size(SCRIPT_STACK_BYTES);

    context.with(|ctx| {
        let bridge: Object = ctx.eval(include_str!("prelude.js"))?;
        let (give, take): (Function, Function) = (bridge.get("give")?, bridge.get("take")?);
        let play = |cue: &str| {
            give.call::<_, ()>((cue,)).ok()?;
            ctx.drain_jobs().ok().filter(|()| !must_stop())?;
            take.call::<_, String>(()).ok()
        };
        for job in jobs {
            *deadline.lock() = Some(job.deadline);
            let _ = job.reply.send((play(&job.cue), Instant::now()));
        }
        Ok(())
    })
}
