//! Plays random histories against a tree, and checks the promises after every commit.
//!
//! `SIMULATION_MOVES=1000000` plays more, and `SIMULATION_SEED` plays others. A failure is shrunk to a short history.

mod ledger;
mod moves;
mod promises;
mod store;
mod world;

use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed, TestRunner},
};

use self::{moves::Move, world::World};

const LONGEST_HISTORY: usize = 200;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

#[test]
fn every_history_keeps_the_promises() {
    let mut runner = TestRunner::new(Config {
        cases: (setting("SIMULATION_MOVES", 20_000) * 2).div_ceil(LONGEST_HISTORY as u64) as u32,
        rng_seed: RngSeed::Fixed(setting("SIMULATION_SEED", 1)),
        failure_persistence: None,
        ..Config::default()
    });
    let kinds = Move::WEIGHTED.iter().flat_map(|(kind, weight)| std::iter::repeat_n(*kind, *weight));
    let a_move = (prop::sample::select(kinds.collect::<Vec<_>>()).no_shrink(), any::<u64>().no_shrink());
    let histories = (any::<u64>().no_shrink(), prop::collection::vec(a_move, 1..=LONGEST_HISTORY));

    let played = std::cell::Cell::new(0);
    let outcome = runner.run(&histories, |(seed, moves)| {
        played.set(played.get() + moves.len());
        let mut world = World::new(seed);
        moves.into_iter().for_each(|(kind, seed)| world.play(kind, seed));
        world.run_to_the_end();
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure:?}"));
    println!("played {} moves", played.get());
}
