//! The digest of a container: MD5's block function, with another ending.

const BLOCK: usize = 64;
const MD5_START: [u32; 4] = [0x6745_2301, 0xefcd_ab89, 0x98ba_dcfe, 0x1032_5476];

pub(super) fn of(message: &[u8]) -> [u8; 16] {
    let (blocks, rest) = message.as_chunks::<BLOCK>();
    let length = message.len() as u32;
    let (first, last) = (length.wrapping_mul(8).to_le_bytes(), (length.wrapping_mul(2) | 1).to_le_bytes());

    // The length in bits leads the final block, which also takes the rest of the message if there is room.
    let mut ending = [rest, &[0x80]].concat();
    if rest.len() < BLOCK - 8 {
        ending.splice(..0, first);
    } else {
        ending.resize(BLOCK, 0);
        ending.extend(first);
    }
    ending.resize(ending.len().next_multiple_of(BLOCK) - last.len(), 0);
    ending.extend(last);

    let mut state = MD5_START;
    md5::block_api::compress(&mut state, blocks);
    md5::block_api::compress(&mut state, ending.as_chunks().0);
    state.map(u32::to_le_bytes).as_flattened().try_into().expect("four words")
}
