//! The multi-stream file that a PDB is: numbered streams, each cut into blocks that a directory lists.

use super::{Cursor, bytes_of, words};

pub(super) const MAGIC: &[u8; 32] = b"Microsoft C/C++ MSF 7.00\r\n\x1aDS\0\0\0";

/// As DXC writes it.
const BLOCK_BYTES: usize = 512;
/// The header, and two maps of free blocks, of which the first counts.
const LEADING_BLOCKS: usize = 3;
const FREE_MAP_BLOCK: u32 = 1;
/// The size of a stream that was deleted.
const NO_STREAM: u32 = u32::MAX;

pub(super) fn read(file: &[u8]) -> Result<Vec<Vec<u8>>, String> {
    let mut header = Cursor(file.strip_prefix(MAGIC).ok_or("it does not start as a PDB does")?);
    let fields: Vec<_> = words(header.take(6, 4, "its header")?).map(|word| word as usize).collect();
    let (block_bytes, directory_bytes, map_block) = (fields[0], fields[3], fields[5]);
    if block_bytes < BLOCK_BYTES || !block_bytes.is_power_of_two() {
        return Err(format!("its header gives blocks of {block_bytes} bytes"));
    }
    let from_block = |block: usize| Cursor(file.get(block.saturating_mul(block_bytes)..).unwrap_or_default());
    // No block is listed twice, so the streams together are no larger than the file.
    let mut room = file.len();
    let mut gather = |list: &mut Cursor, size: usize, what: &str| {
        room = room.checked_sub(size).ok_or_else(|| format!("{what} has {size} bytes, more than the file holds"))?;
        let mut content = Vec::with_capacity(size);
        for block in words(list.take(size.div_ceil(block_bytes), 4, "a list of blocks")?) {
            content.extend(from_block(block as usize).take(1, block_bytes.min(size - content.len()), what)?);
        }
        Ok::<_, String>(content)
    };

    let directory = gather(&mut from_block(map_block), directory_bytes, "its directory")?;
    let mut directory = Cursor(&directory);
    let count = directory.word("its directory")?;
    let sizes = words(directory.take(count, 4, "its directory")?).map(|size| if size == NO_STREAM { 0 } else { size });
    sizes.map(|size| gather(&mut directory, size as usize, "a stream")).collect()
}

/// The streams come first, since the directory lists their blocks, and the map those of the directory.
pub(super) fn write(streams: &[Vec<u8>]) -> Vec<u8> {
    let mut file = vec![0; LEADING_BLOCKS * BLOCK_BYTES];
    let mut append = |content: &[u8]| {
        let first = file.len() / BLOCK_BYTES;
        file.extend(content);
        file.resize(file.len().next_multiple_of(BLOCK_BYTES), 0);
        first as u32..(file.len() / BLOCK_BYTES) as u32
    };
    let mut directory = vec![streams.len() as u32];
    directory.extend(streams.iter().map(|stream| stream.len() as u32));
    directory.extend(streams.iter().flat_map(|stream| append(stream)));
    let directory = bytes_of(&directory);
    let map = bytes_of(&append(&directory).collect::<Vec<_>>());
    let map = append(&map);

    let fields = [BLOCK_BYTES as u32, FREE_MAP_BLOCK, map.end, directory.len() as u32, 0, map.start];
    let header = [&MAGIC[..], &bytes_of(&fields)].concat();
    file[..header.len()].copy_from_slice(&header);
    file
}
