//! Seeded damage to each format. The library runs in this process, so a panic or an abort fails the test.

use crate::container::{Part, assemble};
use crate::text::{DEBUG, EVERYTHING};
use crate::tools::{attempt, old_bitcode};
use crate::{containers, libraries};

/// `SHADEFOLD_MUTATIONS` asks for a longer run.
fn rounds() -> u64 {
    std::env::var("SHADEFOLD_MUTATIONS").map_or(600, |rounds| rounds.parse().unwrap())
}

/// Each damaged copy is refused, or gives an output that is itself accepted.
fn survive(passes: &str, damage: impl Fn(&mut fastrand::Rng) -> Vec<u8>) {
    let mut accepted = 0;
    for seed in 0..rounds() {
        let input = damage(&mut fastrand::Rng::with_seed(seed));
        if let Ok(output) = attempt(&input, passes, |_| {}) {
            attempt(&output.bytes, "", |_| {}).unwrap_or_else(|error| panic!("the output for seed {seed}: {error}"));
            accepted += 1;
        }
    }
    assert!((1..rounds()).contains(&accepted), "{accepted} of {} were accepted", rounds());
}

fn flip(bytes: &mut [u8], random: &mut fastrand::Rng) {
    for _ in 0..random.usize(1..3) {
        let at = random.usize(..bytes.len());
        bytes[at] = if random.u8(..4) == 0 {
            random.choice([0, 1, 0x7f, 0xff]).unwrap()
        } else {
            bytes[at] ^ 1 << random.u8(..8)
        };
    }
}

#[test]
fn bitcode() {
    for whole in [EVERYTHING, DEBUG].map(old_bitcode) {
        survive("", |random| {
            let mut bytes = whole.clone();
            // The first bytes choose the reader, and LLVM's own is not proof against damage.
            flip(&mut bytes[5..], random);
            bytes
        });
    }
}

/// They are unsigned, so the damage gets past the digest.
#[test]
fn containers() {
    let damage = |parts: &[Part], random: &mut fastrand::Rng| {
        let mut parts = parts.to_vec();
        let index = random.usize(..parts.len());
        match random.u8(..8) {
            0 => parts[index].1.truncate(random.usize(..64)),
            1 => {
                let mut bytes = assemble(&parts);
                flip(&mut bytes[20..80], random);
                return bytes;
            }
            _ => flip(&mut parts[index].1, random),
        }
        assemble(&parts)
    };
    for parts in [containers::pixel_shader(), libraries::library()] {
        survive("simplifycfg,dce,sweep", |random| damage(&parts, random));
    }
}

#[test]
fn text() {
    for whole in [EVERYTHING, DEBUG] {
        let words: Vec<_> = whole.split_inclusive([' ', '(', ')', ',', '\n']).collect();
        survive("", |random| {
            let mut words = words.clone();
            let (at, other) = (random.usize(..words.len()), random.usize(..words.len()));
            match random.u8(..8) {
                0 => words.truncate(at),
                1 | 2 => drop(words.remove(at)),
                3 | 4 => words.insert(at, words[other]),
                _ => words[at] = words[other],
            }
            words.concat().into_bytes()
        });
    }
}
