//! Seeded property tests of the stream decoder.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::decoder::Decoder;
use crate::model::replay::Source;
use crate::model::{Finish, ModelError, RawCall};

/// Decodes `bytes` as they would arrive if cut at these places.
fn decode(bytes: &[u8], cuts: &[Index]) -> Result<(String, Finish), ModelError> {
    let mut ends: Vec<_> = cuts.iter().map(|cut| cut.index(bytes.len() + 1)).chain([0, bytes.len()]).collect();
    ends.sort_unstable();
    let (mut decoder, mut text) = (Decoder::default(), String::new());
    for range in ends.windows(2) {
        decoder.push(&bytes[range[0]..range[1]], &mut text)?;
    }
    let finish = decoder.finish(Source { provider: "host", model: "model" }, &mut text)?;
    Ok((text, finish))
}

#[derive(Clone, Debug)]
struct Stream {
    /// Everything before the finish reason.
    content: String,
    ending: String,
    text: String,
    calls: Vec<RawCall>,
}

prop_compose! {
    /// A valid reply, in any mix of the liberties that servers take.
    fn stream()(
        words in prop::collection::vec(any::<String>(), 0..6),
        tasks in prop::collection::vec((select(&["search", "subagent"][..]), "[a-c{}\" é😀]{0,12}"), 0..4),
        piece_length in 1..30usize,
        index_step in prop::option::of(0..2usize),
        has_ids in any::<bool>(),
        repeats_name in any::<bool>(),
        newline in select(&["\n", "\r\n", "\r"][..]),
        gap in select(&["\n", "\n\n", "\n\n: ping\n\n", "\n\nevent: message\nid: 7\n"][..]),
        prefix in select(&["data: ", "data:"][..]),
    ) -> Stream {
        let event = |choice: Value| format!("{prefix}{}{gap}", json!({ "choices": [choice] })).replace('\n', newline);
        let mut content: String = words.iter().map(|word| event(json!({ "delta": { "content": word } }))).collect();
        let mut calls = Vec::new();
        for (n, (name, task)) in tasks.into_iter().enumerate() {
            let arguments = json!({ "n": n, "task": task }).to_string();
            for (at, piece) in Vec::from_iter(arguments.chars()).chunks(piece_length).enumerate() {
                let named = at == 0 || repeats_name;
                content += &event(json!({ "delta": { "tool_calls": [{
                    "index": index_step.map(|step| n * step),
                    "id": (named && has_ids).then(|| format!("call_{n}")),
                    "function": { "name": named.then_some(name), "arguments": String::from_iter(piece) },
                }] } }));
            }
            calls.push(RawCall { name: name.into(), arguments });
        }
        let ending = event(json!({ "delta": {}, "finish_reason": "stop" })) + prefix + "[DONE]";
        Stream { content, ending, text: words.concat(), calls }
    }
}

fn cuts() -> impl Strategy<Value = Vec<Index>> {
    prop::collection::vec(any::<Index>(), 0..40)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_reply_reads_the_same_however_it_is_framed_and_cut(stream in stream(), cuts in cuts()) {
        let (text, finish) = decode((stream.content + &stream.ending).as_bytes(), &cuts)?;
        prop_assert_eq!((text, finish.calls), (stream.text, stream.calls));
    }

    #[test]
    fn a_reply_that_stops_early_is_never_an_answer(stream in stream(), end in any::<Index>(), cuts in cuts()) {
        let bytes = stream.content.as_bytes();
        prop_assert!(decode(&bytes[..end.index(bytes.len() + 1)], &cuts).is_err());
    }

    #[test]
    fn an_event_reads_the_same_after_one_that_it_resembles(
        middle in prop::collection::vec(select(&["\"", "a", "\\", "\\n", " ", "null", "\",\"refusal\":\"", "\"},\"x\":{\"y\":\""][..]), 0..6),
    ) {
        let event = |content: &str| format!("data: {{\"choices\":[{{\"delta\":{{\"content\":{content}}}}}]}}\n\n");
        let rest = event(&format!("\"{}\"", middle.concat())) + "data: {\"choices\":[{\"finish_reason\":\"stop\"}]}\n\n";
        prop_assert_eq!(decode((event("\"\"") + &rest).as_bytes(), &[]), decode(rest.as_bytes(), &[]));
    }

    #[test]
    fn a_damaged_reply_has_one_outcome_however_it_is_cut(
        stream in stream(),
        damage in prop::collection::vec((any::<Index>(), any::<u8>()), 1..5),
        cuts in cuts(),
    ) {
        let mut bytes = (stream.content + &stream.ending).into_bytes();
        for (place, byte) in damage {
            *place.get_mut(&mut bytes) = byte;
        }
        prop_assert_eq!(decode(&bytes, &cuts), decode(&bytes, &[]));
    }
}
