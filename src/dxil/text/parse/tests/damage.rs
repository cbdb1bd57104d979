//! Seeded damage. `SHADEFOLD_MUTATIONS` asks for a longer run.

use super::{DEBUG, EVERYTHING, parse, print, reprint};
use crate::dxil::{bitcode, verify};

/// Each damaged copy is refused at a place in it, or prints as a text that reads back unchanged. If it is valid,
/// so does its bitcode.
fn survive(damage: impl Fn(&str, &mut fastrand::Rng) -> String) {
    let rounds = std::env::var("SHADEFOLD_MUTATIONS").map_or(300, |rounds| rounds.parse().unwrap());
    let mut accepted = 0;
    for seed in 0..rounds {
        let text = damage([EVERYTHING, DEBUG][seed as usize % 2], &mut fastrand::Rng::with_seed(seed));
        match reprint(&text) {
            Ok(printed) => {
                assert_eq!(reprint(&printed).as_ref(), Ok(&printed), "seed {seed}");
                let module = parse(text.as_bytes()).unwrap().module;
                if verify(&module).is_ok() {
                    let decoded = bitcode::read(&bitcode::write(&module)).unwrap();
                    assert_eq!(print(&decoded, usize::MAX).unwrap(), printed, "seed {seed}");
                }
                accepted += 1;
            }
            Err(message) => {
                let numbers: Vec<usize> = message.split([' ', ',', ':']).filter_map(|it| it.parse().ok()).collect();
                let line = text.split('\n').nth(numbers[0] - 1).unwrap();
                assert!(numbers[1] <= line.chars().count() + 1, "seed {seed}: {message}");
            }
        }
    }
    assert!((1..rounds).contains(&accepted), "{accepted} of {rounds} were accepted");
}

#[test]
fn words() {
    survive(|text, random| {
        let mut words: Vec<_> = text.split_inclusive([' ', '(', ')', ',', '\n']).collect();
        let (at, other) = (random.usize(..words.len()), random.usize(..words.len()));
        match random.u8(..4) {
            0 => drop(words.remove(at)),
            1 => words.insert(at, words[other]),
            _ => words[at] = words[other],
        }
        words.concat()
    });
}

#[test]
fn characters() {
    survive(|text, random| {
        let mut text = text.to_owned();
        let at = random.usize(..text.len() - 1);
        let character = random.choice("0129-+.:,=*\"\\%@!#$()[]{}<> \n\0éxie".chars().collect::<Vec<_>>()).unwrap();
        text.replace_range(at..at + random.usize(..2), &character.to_string());
        text
    });
}

#[test]
fn a_text_that_is_cut_short_says_so() {
    let mut refused = 0;
    for text in [EVERYTHING, DEBUG] {
        let step = if std::env::var_os("SHADEFOLD_MUTATIONS").is_some() { 1 } else { 23 };
        for message in (0..text.len()).step_by(step).filter_map(|length| reprint(&text[..length]).err()) {
            assert!(message.contains("the text ends") || message.contains("cut short"), "{message}");
            refused += 1;
        }
    }
    assert!(refused > 400, "{refused}");
}
