//! Seeded random frames, on real sockets.

use futures_util::{SinkExt, StreamExt, stream};
use proptest::{
    prelude::*,
    sample::{Index, select},
};
use serde_json::json;
use subthread::{
    ErrorCode,
    protocol::{ClientFrame, ServerFrame},
};
use tokio_tungstenite::tungstenite::Message;

use super::{Server, Socket, status};
use crate::support::samples;

fn frame() -> impl Strategy<Value = Message> {
    let name = |usual: &'static str| prop_oneof![6 => Just(usual.to_owned()), 1 => any::<String>(), 1 => "[./\\x00]{0,2}", 1 => "é{100,999}"];
    let kind = select(&["watch", "watch", "unwatch", "ping"][..]);
    let sound = (kind, name("support"), name("main"))
        .prop_map(|(kind, agent, thread)| json!({ "type": kind, "agent": agent, "threadId": thread }).to_string());
    let scraps = &["", "\"", "\\", "\\ud800", "null", "1e999", "}{", ",\"type\":\"hello\",", "\0"];
    let scrap = prop_oneof![4 => select(&scraps[..]).prop_map(String::from), 1 => "\\[{999}", 1 => any::<String>()];
    let damaged = (sound.clone(), any::<Index>(), 0..8usize, scrap).prop_map(|(mut text, at, length, scrap)| {
        let start = text.floor_char_boundary(at.index(text.len()));
        text.replace_range(start..text.floor_char_boundary(start + length), &scrap);
        text
    });
    prop_oneof![
        20 => sound.prop_map(Message::text),
        6 => damaged.prop_map(Message::text),
        1 => Just(Message::text(r#"{"type":"hello","token":"acme"}"#)),
        1 => any::<Vec<u8>>().prop_map(Message::binary),
    ]
}

/// Sends frames up to the first bad one, and counts the pings before it.
async fn send_until_bad(Socket(socket): &mut Socket, frames: &[Message]) -> usize {
    let mut pings = 0;
    for frame in frames.iter().chain([&Message::text("")]) {
        socket.send(frame.clone()).await.unwrap();
        match frame.to_text().ok().filter(|_| frame.is_text()).and_then(|text| serde_json::from_str(text).ok()) {
            None | Some(ClientFrame::Hello { .. }) => break,
            Some(frame) => pings += usize::from(frame == ClientFrame::Ping),
        }
    }
    pings
}

#[tokio::test]
async fn any_frames_are_answered_in_scope_until_a_bad_one_ends_the_socket_with_its_cause() {
    let server = Server::with_tokens().await;
    assert_eq!(status(server.send(json!({ "text": "Private" })).bearer_auth("acme")).await, 202);

    let converse = async |frames: Vec<Message>| {
        let mut socket = server.socket([json!({ "type": "hello", "token": "other" })]).await;
        let pings = send_until_bad(&mut socket, &frames).await;
        let mut replies = Vec::new();
        while let Some(Ok(Message::Text(text))) = socket.0.next().await {
            replies.push(serde_json::from_str(&text).unwrap());
        }

        let Some(ServerFrame::Error { agent: None, error, .. }) = replies.pop() else { panic!("{frames:?}") };
        assert!(error.code == ErrorCode::InvalidRequest && error.message.len() < 600, "{frames:?}: {error:?}");
        assert_eq!(replies.iter().filter(|reply| **reply == ServerFrame::Pong).count(), pings, "{frames:?}");
        for reply in replies {
            match reply {
                ServerFrame::Snapshot { state, .. } => assert_eq!(*state, Default::default()),
                ServerFrame::Error { error, .. } => {
                    assert!([ErrorCode::InvalidRequest, ErrorCode::AgentNotFound].contains(&error.code), "{error:?}");
                }
                reply => assert!(matches!(reply, ServerFrame::Ready | ServerFrame::Pong), "{reply:?}"),
            }
        }
    };
    stream::iter(samples(prop::collection::vec(frame(), 0..12), 500)).for_each_concurrent(32, &converse).await;
}
