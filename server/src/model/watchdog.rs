//! Ends an attempt that has stalled. A token costs one flag, and no clock or timer.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::{Finish, Model, ModelError, Request, Sink};

/// How often a deadline is checked within its own length. It can pass late by one such interval.
const CHECKS: u32 = 8;

#[derive(Clone, Copy, Debug)]
pub(super) struct Deadlines {
    pub(super) silence: Duration,
    pub(super) no_progress: Duration,
}

#[derive(Default)]
struct Signs {
    heard: AtomicBool,
    advanced: AtomicBool,
}

struct Watched<'a> {
    sink: &'a mut dyn Sink,
    signs: &'a Signs,
}

impl Deadlines {
    pub(super) async fn stream(
        self,
        model: &dyn Model,
        request: &Request,
        sink: &mut dyn Sink,
    ) -> Result<Finish, ModelError> {
        let signs = Signs::default();
        let mut sink = Watched { sink, signs: &signs };
        tokio::select! {
            biased;
            result = model.stream(request, &mut sink) => result,
            stall = self.stall(&signs) => Err(stall),
        }
    }

    async fn stall(self, signs: &Signs) -> ModelError {
        let start = Instant::now();
        let (mut heard, mut advanced) = (start, start);
        loop {
            sleep(self.silence.min(self.no_progress) / CHECKS).await;
            let now = Instant::now();
            if signs.advanced.swap(false, Relaxed) {
                (heard, advanced) = (now, now);
            }
            if signs.heard.swap(false, Relaxed) {
                heard = now;
            }
            if now - heard >= self.silence {
                let length = humantime::format_duration(self.silence);
                return ModelError::transient(format!("the provider sent nothing for {length}"));
            }
            if now - advanced >= self.no_progress {
                let length = humantime::format_duration(self.no_progress);
                return ModelError::transient(format!("the reply made no progress for {length}"));
            }
        }
    }
}

impl Sink for Watched<'_> {
    fn text(&mut self, delta: &str) {
        self.signs.advanced.store(true, Relaxed);
        self.sink.text(delta);
    }

    fn reasoning(&mut self, delta: &str) {
        self.signs.advanced.store(true, Relaxed);
        self.sink.reasoning(delta);
    }

    fn progress(&mut self) {
        self.signs.advanced.store(true, Relaxed);
        self.sink.progress();
    }

    fn heartbeat(&mut self) {
        self.signs.heard.store(true, Relaxed);
        self.sink.heartbeat();
    }
}
