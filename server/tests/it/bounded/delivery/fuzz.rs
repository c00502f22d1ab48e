//! Seeded random delivery tokens, as a model would pass them.

use proptest::{prelude::*, sample::select};
use subthread::{Deliver, Target};

use super::targets_under;
use crate::support::samples;

fn token() -> impl Strategy<Value = String> {
    let words = &["ops", "wide", "chat", "ada", "bob", "home", "7", "*", "origin", "all", "", " chat ", "OPS", "a\0"];
    let word = prop_oneof![9 => select(&words[..]).prop_map(String::from), 1 => any::<String>(), 1 => "x{250,300}"];
    let channel = prop_oneof![2 => select(&["wide", "chat"][..]).prop_map(String::from), 1 => word.clone()];
    (channel, prop::collection::vec(word, 0..4)).prop_map(|(channel, rest)| [vec![channel], rest].concat().join(":"))
}

#[test]
fn a_target_reads_back_as_it_is_written() {
    let targets: Vec<Target> = samples(token(), 5000).iter().filter_map(|token| token.parse().ok()).collect();
    assert!(targets.len() > 1000);
    for target in targets {
        assert_eq!(target.to_string().parse::<Target>().unwrap(), target);
    }
}

#[tokio::test]
async fn no_token_reaches_beyond_what_is_listed() {
    let mut delivered = 0;
    let near_misses = ["wide:a:7", "wide:a:8", "wide:a", "wide:*:7", "chat:home", "chat:ada:x"].map(String::from);
    for token in samples(token(), 150).into_iter().chain(near_misses) {
        match targets_under(Deliver::to(["ops", "wide:*:7", "chat:ada"]), &token, "ada").await {
            Ok(targets) => {
                for target in targets {
                    let is_listed = match target.split(':').collect::<Vec<_>>()[..] {
                        ["ops"] | ["chat", "ada", ..] | ["chat", "home", "7"] => true,
                        ["wide", chat, "7"] => chat != "*",
                        _ => false,
                    };
                    assert!(is_listed, "{token:?} reached {target:?}");
                    delivered += 1;
                }
            }
            Err(told) => assert!(told.starts_with("You cannot deliver there"), "{token:?}: {told}"),
        }
    }
    assert!(delivered > 2);
}
