//! Keeps a step's request within the model's context window, by summarising older turns.

use super::{conversation::Conversation, step::Step};
use crate::{
    model::{Finish, ModelErrorKind, ModelHandle, Request, Turn, summary},
    protocol::{Error, ErrorCode, Message, Part, Result},
    tree::{Attempt, Event, MessageKind, MessageRecord, Summary},
};

/// How often one step may be summarised because the provider called it too long.
const MAX_OVERFLOWS: u32 = 3;
const SUMMARY_TOKENS: (u64, u64) = (256, 4096);
/// A model that cannot take this much at once cannot summarise.
const MIN_PART_BYTES: usize = 512;

impl Step<'_> {
    /// Asks the model for the step, summarising first if the conversation is too long. `frame` has no turns.
    pub(super) async fn converse(
        &mut self,
        model: &ModelHandle,
        frame: Request,
        mut conversation: Conversation,
    ) -> Result<(Attempt, Finish)> {
        let (mut window, mut overflows) = (model.context_window, 0);
        loop {
            let mut request = Request { turns: self.worker.turns(conversation.in_view()).await?, ..frame.clone() };
            if let Some(window) = window.take().filter(|window| is_near(*window, &request)) {
                // The estimate is cautious, so the request may fit even if no summary can be had.
                match Box::pin(self.summarise(model, &frame, &mut conversation, window, window / 8)).await {
                    Ok(true) => continue,
                    Ok(false) => {}
                    Err(error) => tracing::warn!(%error, "a long thread could not be summarised"),
                }
            }
            let error = match self.ask_model(model, &mut request, None).await? {
                Ok(answer) => return Ok(answer),
                Err(error) => error,
            };
            let mended = match error.kind {
                ModelErrorKind::ContextOverflow if overflows < MAX_OVERFLOWS => {
                    overflows += 1;
                    let size = request.estimated_tokens().min(model.context_window.unwrap_or(u64::MAX));
                    Box::pin(self.summarise(model, &frame, &mut conversation, size, 1)).await?
                }
                ModelErrorKind::Fatal => conversation.drop_unanswered_files(self.worker),
                _ => false,
            };
            if !mended {
                return Err(error.into_run_error());
            }
            self.draft.clear();
        }
    }

    /// Replaces all but the latest quarter of `window` by a summary, unless that is under `least` tokens.
    async fn summarise(
        &mut self,
        model: &ModelHandle,
        frame: &Request,
        conversation: &mut Conversation,
        window: u64,
        least: u64,
    ) -> Result<bool> {
        let records = conversation.records();
        let turns = self.worker.turns(conversation.in_view()).await?;
        let cut = self.cut(&records, &turns, window.saturating_sub(frame.estimated_tokens()) / 4);
        let (older, kept) = records.split_at(cut);

        let earlier = older.iter().find_map(MessageRecord::summary).cloned().unwrap_or_default();
        let is_prompt = |record: &&MessageRecord| record.kind == MessageKind::Prompt;
        let prompt = older.iter().rfind(is_prompt).filter(|_| !kept.iter().any(|it| is_prompt(&it)));
        let is_covered = |record: &MessageRecord| record.summary().is_none() && Some(record) != prompt;
        let covered = || older.iter().zip(&turns).filter(|(record, _)| is_covered(record));
        if covered().map(|(_, turn)| turn.estimated_tokens()).sum::<u64>() < least {
            return Ok(false);
        }

        let positions = older.iter().filter(|it| it.summary().is_none()).map(|it| it.message.position);
        let mut summary = Summary {
            through: positions.fold(earlier.through, i64::max),
            previous: earlier.through,
            prompt: prompt.map(|record| record.message.clone()),
            children: earlier.children,
        };
        older.iter().for_each(|record| summary.keep_children(&record.message));
        let passages: Vec<_> = turns[..cut].iter().flat_map(summary::passages).collect();
        let text = self.write_summary(model, frame, &passages, window).await?;

        let summary = Box::new(summary);
        let message = Message { parts: vec![Part::Text { text: text.clone() }], ..Message::default() };
        let kind = MessageKind::Summary(summary.clone());
        conversation.summary = Some(MessageRecord { message, kind, ..MessageRecord::default() });
        self.worker.tell(Event::Summarised { step: self.job.step.clone(), text, summary });
        Ok(true)
    }

    /// Where the turns to keep begin. A step holds its calls and their results, so no cut parts them.
    fn cut(&self, records: &[MessageRecord], turns: &[Turn], keep: u64) -> usize {
        let (mut size, mut unanswered) = (0, true);
        let stays = |(record, turn): &(&MessageRecord, &Turn)| {
            size += turn.estimated_tokens();
            // A briefing may be summarised, since the child's model may hold less than its parent's.
            unanswered &= !matches!(record.kind, MessageKind::Step | MessageKind::Reminder)
                && record.message.run_id == self.worker.run.run_id;
            record.summary().is_none() && (unanswered || size <= keep)
        };
        records.len() - records.iter().zip(turns).rev().take_while(stays).count()
    }

    /// Reads the passages in parts that fit the model, each time with the summary of those before.
    async fn write_summary(
        &mut self,
        model: &ModelHandle,
        frame: &Request,
        passages: &[String],
        window: u64,
    ) -> Result<String> {
        let (mut so_far, mut bytes) = (String::new(), (window as usize).saturating_mul(2).max(MIN_PART_BYTES));
        let tokens = (window / 8).clamp(SUMMARY_TOKENS.0, SUMMARY_TOKENS.1);
        let mut unread = summary::Unread::new(passages);
        while let Some((part, rest)) = unread.next_part(bytes) {
            let mut request = frame.for_summary(&so_far, &part, tokens);
            let mut text = String::new();
            match self.ask_model(model, &mut request, Some(&mut text)).await? {
                Ok((attempt, _)) => self.worker.tell(Event::SummaryAttempted { step: self.job.step.clone(), attempt }),
                Err(error) if error.kind == ModelErrorKind::ContextOverflow && bytes > MIN_PART_BYTES => {
                    bytes = (bytes.min(part.len()) / 2).max(MIN_PART_BYTES);
                    continue;
                }
                Err(error) => return Err(error.into_run_error()),
            }
            // Either would lose turns for good.
            if text.trim().is_empty() {
                return Err(Error::new(ErrorCode::ModelError, "The model wrote no summary of the long conversation."));
            }
            if self.ran_out {
                return Err(Error::spent_budget("ran out in the middle of a summary"));
            }
            (so_far, unread) = (text, rest);
        }
        Ok(so_far)
    }
}

/// Whether a request and its answer would fill nine tenths of the window.
fn is_near(window: u64, request: &Request) -> bool {
    let output = request.settings.max_output_tokens.unwrap_or(SUMMARY_TOKENS.1.min(window / 4));
    request.estimated_tokens().saturating_add(output) > window / 10 * 9
}
