//! The text of a data layout.

use super::{Checked, require};

pub(crate) fn check(layout: &[u8]) -> Checked {
    if layout.is_empty() { Ok(()) } else { layout.split(|&byte| byte == b'-').try_for_each(entry) }
}

fn entry(entry: &[u8]) -> Checked {
    let (&letter, rest) = entry.split_first().ok_or("an entry is empty")?;
    if letter == b'm' {
        return require(matches!(rest, [b':', b'e' | b'o' | b'm' | b'w' | b'x']), "it has no such mangling");
    }
    // The number that touches the letter may be left out.
    let number = |(index, digits): (usize, &[u8])| match digits {
        [] if index == 0 => Some(0),
        _ => str::from_utf8(digits).ok()?.parse::<u32>().ok().filter(|&number| number < 1 << 24),
    };
    let numbers: Option<Vec<_>> = rest.split(|&byte| byte == b':').enumerate().map(number).collect();
    match (letter, &numbers.ok_or("a number is missing or too large")?[..]) {
        (b'e' | b'E' | b's', _) => Ok(()),
        (b'n', widths) => require(!widths.contains(&0), "a native integer has no width"),
        (b'S' | b'a', [0] | [0, 0]) => Ok(()),
        (b'S', bits @ [_]) | (b'a', [0, 0, bits @ ..] | [0, bits @ ..]) => alignments(bits),
        (b'p', [_, size, bits @ ..]) if *size != 0 && size.is_multiple_of(8) => alignments(bits),
        (b'i' | b'f' | b'v', [_, bits @ ..]) => alignments(bits),
        _ => Err("it has no such entry"),
    }
}

/// The least alignment, and perhaps a preferred one.
fn alignments(bits: &[u32]) -> Checked {
    let are_whole = bits.iter().all(|&bits| bits >= 8 && bits.is_power_of_two());
    require(are_whole && matches!(bits.len(), 1 | 2), "an alignment is missing, or no power of two in bytes")?;
    require(bits.is_sorted(), "a preferred alignment is less than the least")
}
