//! Messages on standard error. They quote names from shaders and paths, which must not drive the terminal.

use std::io::{self, Write};

pub(super) fn error(message: &str) {
    labelled("error", message);
}

pub(super) fn warning(message: &str) {
    labelled("warning", message);
}

/// Further lines are indented, so that no quoted text can pass for a message of its own.
fn labelled(label: &str, message: &str) {
    print(&format!("shadefold: {label}: {}\n", message.trim_end().replace('\n', "\n  ")));
}

pub(super) fn print(text: &str) {
    // With standard error gone there is nobody to tell.
    let _ = io::stderr().write_all(harmless(text).as_bytes());
}

pub(super) fn one_line(text: &str) -> String {
    text.replace('\n', "\\n")
}

/// Spells out control characters, and those that reverse the direction of text.
pub(super) fn harmless(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        let reorders = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if reorders || character.is_control() && !matches!(character, '\n' | '\t') {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}
