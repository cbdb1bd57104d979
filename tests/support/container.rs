//! Builds and takes apart DXBC containers without DXC, and without shadefold's own container code.

pub type Part = ([u8; 4], Vec<u8>);

pub fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

pub fn word(bytes: &[u8], offset: usize) -> u32 {
    u32::from_le_bytes(*bytes[offset..].first_chunk().unwrap())
}

/// An unsigned container.
pub fn assemble(parts: &[Part]) -> Vec<u8> {
    let start = 32 + 4 * parts.len();
    let (mut offsets, mut body) = (Vec::new(), Vec::new());
    for (code, content) in parts {
        offsets.push((start + body.len()) as u32);
        body.extend([code, &bytes(&[content.len() as u32])[..], content].concat());
    }
    let header = bytes(&[0, 0, 0, 0, 1, (start + body.len()) as u32, parts.len() as u32]);
    [b"DXBC", &header[..], &bytes(&offsets), &body].concat()
}

pub fn parts(container: &[u8]) -> Vec<Part> {
    let part = |index| {
        let start = word(container, 32 + 4 * index as usize) as usize;
        (word(container, start).to_le_bytes(), container[start + 8..][..word(container, start + 4) as usize].to_vec())
    };
    (0..word(container, 28)).map(part).collect()
}

#[track_caller]
pub fn part(container: &[u8], code: &[u8; 4]) -> Vec<u8> {
    parts(container).into_iter().find(|(known, _)| known == code).expect("the part is there").1
}

/// A DXIL or ILDB part. `version` is the stage, shifted left by 16, and the shader model, as in `0x5_0060`.
pub fn program(version: u32, bitcode: &[u8]) -> Vec<u8> {
    let (length, dxil_version) = (bitcode.len() as u32, 0x100 | version & 0xf);
    [&bytes(&[version, 6 + length / 4, u32::from_le_bytes(*b"DXIL"), dxil_version, 16, length]), bitcode].concat()
}

/// What a DXIL or ILDB part holds.
pub fn bitcode_in(container: &[u8], code: &[u8; 4]) -> Vec<u8> {
    part(container, code).split_off(24)
}
