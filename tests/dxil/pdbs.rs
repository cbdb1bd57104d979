//! PDBs through the library. The tests build and read them with code of their own.

use shadefold::{Options, Output, PdbName, Pipeline, pdb_names, shader_hash};

use crate::container::{Part, assemble, bitcode_in, bytes, part, parts, program, word};
use crate::containers::{PIXEL, debug_module, debug_name, hash, name_from_hash, with};
use crate::tools::{attempt, old_bitcode, run, text};

const MAGIC: &[u8] = b"Microsoft C/C++ MSF 7.00\r\n\x1aDS\0\0\0";

pub fn hash_name(container: &[u8]) -> String {
    name_from_hash(&part(container, b"HASH"))
}

pub fn stored_name(container: &[u8]) -> String {
    String::from_utf8(part(container, b"ILDN").split_off(4)).unwrap().trim_end_matches('\0').to_owned()
}

/// With blocks of 1,024 bytes, and those of the container in reverse order.
fn file(digest: &[u8], container: &[u8]) -> Vec<u8> {
    let count = container.len().div_ceil(1024) as u32;
    let directory = [6, 0, 28, u32::MAX, 0, 0, container.len() as u32, 5].into_iter().chain((6..6 + count).rev());
    let directory = bytes(&directory.collect::<Vec<_>>());
    let header = [MAGIC, &bytes(&[1024, 1, 6 + count, directory.len() as u32, 0, 3])].concat();
    let identity = [&bytes(&[20_000_404, 0, 1])[..], digest].concat();
    let leading = [&header[..], &[], &[], &bytes(&[4]), &directory, &identity];
    let blocks = leading.into_iter().chain(container.chunks(1024).rev());
    blocks.flat_map(|block| [block, &vec![0; 1024 - block.len()]].concat()).collect()
}

fn streams(file: &[u8]) -> Vec<Vec<u8>> {
    let size = word(file, 32) as usize;
    assert_eq!(file.len(), size * word(file, 40) as usize);
    let block = |list: &[u8], index: usize| &file[word(list, 4 * index) as usize * size..][..size];
    let gather = |list: &[u8], length: usize| -> Vec<u8> {
        (0..length.div_ceil(size)).flat_map(|index| block(list, index)).copied().take(length).collect()
    };
    let directory = gather(block(&file[52..], 0), word(file, 44) as usize);
    let mut next = 4 + 4 * word(&directory, 0) as usize;
    let stream = |at| {
        let length = word(&directory, at).wrapping_add(1).saturating_sub(1) as usize;
        let content = gather(&directory[next..], length);
        next += 4 * length.div_ceil(size);
        content
    };
    (4..4 + 4 * word(&directory, 0) as usize).step_by(4).map(stream).collect()
}

pub fn inner(pdb: &[u8]) -> Vec<u8> {
    streams(pdb).remove(5)
}

/// A slim one if there is no `module`.
pub fn pdb_of(container: &[u8], module: Option<Part>) -> Vec<u8> {
    let shared = parts(container).into_iter().filter(|(code, _)| code == b"ILDN" || code == b"HASH");
    let parts: Vec<_> = shared.chain([(*b"SRCI", b"the sources.".to_vec())]).chain(module).collect();
    file(&part(container, b"HASH")[4..], &assemble(&parts))
}

/// The pixel shader and its PDB. An empty name stands for the hash's.
pub fn pair(name: &str, changes: &[Part]) -> (Vec<u8>, Vec<u8>) {
    let name = if name.is_empty() { hash_name(&with(changes)) } else { name.to_owned() };
    let container = with(&[changes, &[debug_name(&name)]].concat());
    let pdb = pdb_of(&container, Some(debug_module(PIXEL)));
    (container, pdb)
}

/// The PDB has the container's hash and name, and its code with debug information.
#[track_caller]
pub fn assert_matches(container: &[u8], pdb: &[u8]) {
    assert_eq!(streams(pdb)[1][12..28], part(container, b"HASH")[4..]);
    let inner = inner(pdb);
    assert_eq!([b"HASH", b"ILDN"].map(|code| part(&inner, code)), [b"HASH", b"ILDN"].map(|code| part(container, code)));
    let [debug, shipped] =
        [(&inner[..], b"ILDB"), (container, b"DXIL")].map(|(it, code)| text(bitcode_in(it, code), ""));
    assert!(debug.contains("ret void, !dbg"));
    assert_eq!(debug.contains("fpext"), shipped.contains("fpext"));
}

pub fn run_with(container: &[u8], pdb: &[u8], passes: &str, options: &str) -> Result<Output, String> {
    let (pipeline, options): (Pipeline, Options) = (passes.parse().unwrap(), options.parse().unwrap());
    pipeline.run_with_pdb(container, pdb, &options).map_err(|error| error.to_string())
}

#[test]
fn the_pdb_follows_the_code_and_does_not_change_it() {
    for hash in [vec![], vec![(*b"HASH", hash(1, b"the source"))]] {
        let (container, pdb) = pair("", &hash);
        let output = run_with(&container, &pdb, "O", "").unwrap();
        let new = output.pdb.unwrap();
        assert_eq!(output.report.warnings, [""; 0]);
        assert_eq!(output.bytes, run(&container, "O"));
        assert_matches(&output.bytes, &new.bytes);
        assert_eq!([stored_name(&output.bytes), hash_name(&output.bytes)], [&new.name[..]; 2]);
        assert_ne!(new.name, stored_name(&container));
        assert_eq!(part(&inner(&new.bytes), b"SRCI"), b"the sources.");
        assert!(text(bitcode_in(&inner(&new.bytes), b"ILDB"), "").contains("i64 524288"));

        let again = run_with(&output.bytes, &new.bytes, "O", "").unwrap();
        assert_eq!((again.bytes, again.pdb.unwrap().bytes), (output.bytes, new.bytes));
    }
}

#[test]
fn metadata_that_the_code_shares_with_the_lists_is_held_once() {
    let shader = PIXEL.replace("(i32 110)", "(i32 110), !dx.precise !{i32 0}");
    let shipped = old_bitcode(&shader);
    let (container, _) = pair("", &[(*b"HASH", hash(0, &shipped)), (*b"DXIL", program(0x61, &shipped))]);
    let pdb = pdb_of(&container, Some(debug_module(&shader)));
    assert_eq!(run_with(&container, &pdb, "O", "").unwrap().bytes, run(&container, "O"));
}

#[test]
fn only_the_last_component_of_a_stored_name_counts() {
    let default = hash_name(&with(&[]));
    for (stored, name) in
        [("C:\\build\\é.pdb", Some("é.pdb")), ("/build/../a.pdb", Some("a.pdb")), ("a/..", None), ("a\\", None)]
    {
        let (container, pdb) = pair(stored, &[]);
        assert_eq!(pdb_names(&container), Vec::from_iter(name.into_iter().chain([&default[..]])));
        let output = run_with(&container, &pdb, "O", "").unwrap();
        let expected = name.map_or_else(|| hash_name(&output.bytes), str::to_owned);
        assert_eq!([stored_name(&output.bytes), output.pdb.unwrap().name], [&expected[..]; 2]);
    }
    assert_eq!([pdb_names(&with(&[])), pdb_names(PIXEL.as_bytes())], [[""; 0]; 2]);
}

#[test]
fn the_caller_may_choose_the_name() {
    let (container, pdb) = pair("a.pdb", &[]);
    let named = |options| run_with(&container, &pdb, "O", options).unwrap().bytes;
    assert_eq!(stored_name(&named("pdb-name=symbols/b.pdb")), "symbols/b.pdb");
    assert_eq!(stored_name(&named("pdb-name=hash")), hash_name(&named("")));
    let too_long = attempt(&container, "O", |options| options.pdb_name = Some(PdbName::Given("a".repeat(1 << 16))));
    assert!(too_long.unwrap_err().starts_with("bad option `pdb-name`"));
}

#[test]
fn a_slim_pdb_serves_only_the_old_code() {
    let (container, _) = pair("a.pdb", &[]);
    let slim = pdb_of(&container, None);
    let output = run_with(&container, &slim, "O", "").unwrap();
    assert!(output.pdb.is_none() && output.report.warnings[0].contains("slim PDB (-Zs), which holds no code"));
    assert_eq!(inner(&run_with(&container, &slim, "", "").unwrap().pdb.unwrap().bytes), inner(&slim));
}

#[test]
fn each_copy_of_the_debug_module_keeps_its_own_sources() {
    let (container, _) = pair("", &[debug_module(PIXEL)]);
    let separate = debug_module(&format!("{PIXEL}!dx.source.mainFileName = !{{!30}}\n!30 = !{{!\"only in the PDB\"}}"));
    let output = run_with(&container, &pdb_of(&container, Some(separate)), "O", "").unwrap();
    let pdb = output.pdb.unwrap().bytes;
    assert_matches(&output.bytes, &pdb);
    assert_eq!(output.bytes, run(&container, "O"));
    let has_it = |holder: &[u8]| text(bitcode_in(holder, b"ILDB"), "").contains("only in the PDB");
    assert!(has_it(&inner(&pdb)) && !has_it(&output.bytes));
}

#[test]
fn embedded_debug_information_can_move_to_a_pdb() {
    let (container, _) = pair("", &[debug_module(PIXEL)]);
    for passes in ["strip-debug", "strip-debug,O"] {
        let output = attempt(&container, passes, |options| options.pdb_name = Some(PdbName::Hash)).unwrap();
        assert!(parts(&output.bytes).iter().all(|(code, _)| code != b"ILDB") && output.report.warnings.is_empty());
        assert_matches(&output.bytes, &output.pdb.unwrap().bytes);
    }
    assert_eq!(run(&container, "O,strip-debug"), run(pair("", &[]).0, "O"));
    assert_eq!(text(&container, "strip-debug"), text(with(&[]), ""));
    let nothing = attempt(with(&[]), "", |options| options.pdb_name = Some(PdbName::Hash)).unwrap();
    assert!(nothing.pdb.is_none() && nothing.report.warnings[0].starts_with("no PDB is written"));
}

#[test]
fn a_pdb_in_the_private_part_follows_the_code() {
    let (_, pdb) = pair("", &[]);
    let output = attempt(pair("", &[(*b"PRIV", pdb)]).0, "O", |_| {}).unwrap();
    assert!(output.pdb.is_none() && output.report.warnings.is_empty());
    assert_matches(&output.bytes, &part(&output.bytes, b"PRIV"));
}

#[test]
fn a_wrong_or_damaged_pdb_is_refused() {
    let (container, pdb) = pair("", &[]);
    let refusal = |pdb: &[u8]| run_with(&container, pdb, "O", "").unwrap_err();
    let other = pair("", &[(*b"HASH", hash(1, b"other"))]).1;
    assert!(shader_hash(&pdb) == shader_hash(&container) && shader_hash(&other) != shader_hash(&container));
    assert!(refusal(&other).starts_with("the PDB: it belongs to the shader with the hash 795f3202"));
    let other_code = pdb_of(&container, Some(debug_module(&PIXEL.replace("0.000000e+00", "1.0"))));
    assert_eq!(refusal(&other_code), "the PDB: container part ILDB: its code for @main is not that of part DXIL");
    assert_eq!(refusal(&container), "the PDB: it does not start as a PDB does");
    assert_eq!(refusal(&pdb[..pdb.len() - 1]), "the PDB: it ends inside a stream");
    assert_eq!(refusal(&file(&[0; 16], b"a program's")), "the PDB: it describes no shader");
    assert!(run_with(PIXEL.as_bytes(), &pdb, "", "").unwrap_err().contains("only a DXIL container has a PDB"));
    assert!(attempt(&pdb, "", |_| {}).unwrap_err().starts_with("it is a PDB; give the container"));

    // Every word of the header, the map and the directory.
    for at in [32..56, 3072..3076, 4096..4140].into_iter().flat_map(|range| range.step_by(4)) {
        for value in [0, 7, 1 << 31, u32::MAX] {
            let damaged = [&pdb[..at], &bytes(&[value]), &pdb[at + 4..]].concat();
            match run_with(&container, &damaged, "", "") {
                Ok(output) => assert_matches(&output.bytes, &output.pdb.unwrap().bytes),
                Err(message) => assert!(message.starts_with("the PDB: "), "{message}"),
            }
        }
    }
}
