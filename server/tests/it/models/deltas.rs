//! A reply reads the same however its provider cuts it up.

use std::time::Duration;

use serde_json::Value;
use subthread::model::{Finish, Sink};
use tokio::sync::watch;

use super::formats::{FORMATS, Said};
use super::server::{Server, endless, events, framed, streamed};
use super::{ask, says};

const SAID: Said = Said {
    thinking: "Let me \"see\"\n",
    text: "Café 🦀, in a\\b",
    call: Some(("search", r#"{"query":"a \"b\"","n":9007199254740993}"#)),
    cut_off: false,
};

/// Where each format's deltas have their text.
const DELTAS: [&str; 8] = [
    "/choices/0/delta/content",
    "/choices/0/delta/reasoning_content",
    "/choices/0/delta/tool_calls/0/function/arguments",
    "/delta",
    "/delta/text",
    "/delta/thinking",
    "/delta/partial_json",
    "/candidates/0/content/parts/0/text",
];

/// The reply with a delta for each character.
fn by_character(events: Vec<Value>) -> Vec<Value> {
    let split = |event: Value| {
        let text_at = |pointer| Some((pointer, event.pointer(pointer)?.as_str().filter(|it| !it.is_empty())?));
        let Some((pointer, text)) = DELTAS.into_iter().find_map(text_at) else { return vec![event.clone()] };
        let with = |character: char| {
            let mut event = event.clone();
            *event.pointer_mut(pointer).unwrap() = character.to_string().into();
            event
        };
        text.chars().map(with).collect()
    };
    events.into_iter().flat_map(split).collect()
}

/// Gemini's calls have no id, so they are given a random one.
fn without_made_up_id(mut finish: Finish) -> Finish {
    finish.replay.as_mut().and_then(|replay| replay.pointer_mut("/data/content/2/id/local")).map(Value::take);
    finish
}

#[tokio::test]
async fn many_deltas_give_the_same_reply_and_replay_data_as_one() {
    for format in FORMATS {
        let pieces = by_character(format.reply(SAID));
        assert!(pieces.len() > 25, "{format:?}");
        let with_pings = pieces.chunks(4).map(|some| framed(some.to_vec()) + format.ping()).collect::<String>();
        let over_lines = |event: &Value| match event.as_str() {
            Some(bare) => format!("data: {bare}\r\n\r\n"),
            None => format!("{event:#}").lines().map(|line| format!("data: {line}\r\n")).collect::<String>() + "\r\n",
        };
        let over_lines = pieces.iter().map(over_lines).collect::<String>();
        let answers = [events(format.reply(SAID)), events(pieces), streamed(with_pings), streamed(over_lines)];
        let server = Server::answering(answers).await;
        let (model, request) = (format.model(&server.url), says("Hi"));

        let (_, whole) = ask(&*model, &request).await.unwrap();
        for _ in 0..3 {
            let (heard, finish) = ask(&*model, &request).await.unwrap();
            assert_eq!((&*heard.reasoning, &*heard.text), (SAID.thinking, SAID.text), "{format:?}");
            assert_eq!(without_made_up_id(finish), without_made_up_id(whole.clone()), "{format:?}");
        }
    }
}

struct Live(watch::Sender<String>);

impl Sink for Live {
    fn text(&mut self, delta: &str) {
        self.0.send_modify(|text| text.push_str(delta));
    }

    fn reasoning(&mut self, _: &str) {}
}

#[tokio::test]
async fn no_delta_waits_for_the_next_event() {
    for format in FORMATS {
        let start = framed(by_character(format.unfinished("Hello")));
        let server = Server::answering([endless(start, "", Duration::from_secs(3600))]).await;
        let (sender, mut heard) = watch::channel(String::new());
        let (model, request, mut sink) = (format.model(&server.url), says("Hi"), Live(sender));
        tokio::select! {
            finish = model.stream(&request, &mut sink) => panic!("{format:?} ended with {finish:?}"),
            all = tokio::time::timeout(Duration::from_secs(30), heard.wait_for(|text| text == "Hello")) => {
                assert!(all.is_ok(), "{format:?}");
            }
        }
    }
}

#[cfg(feature = "providers")]
#[tokio::test]
async fn deltas_that_come_after_their_block_has_ended_are_not_shown() {
    let format = super::formats::Format::Responses;
    let mut reply = by_character(format.reply(super::formats::text("Hello")));
    let late: Vec<_> = reply.iter().filter(|event| event["delta"].is_string()).cloned().collect();
    let end = reply.pop();
    let server = Server::answering([events(reply.into_iter().chain(late).chain(end))]).await;
    assert_eq!(ask(&*format.model(&server.url), &says("Hi")).await.unwrap().0.text, "Hello");
}
