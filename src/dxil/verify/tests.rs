//! The quick, seeded cousin of the verifier's fuzz target.

use super::{damage, verify};

const INPUTS: [&str; 2] =
    [include_str!("../../../tests/dxil/inputs/everything.ll"), include_str!("../../../tests/dxil/inputs/debug.ll")];

#[test]
fn a_damaged_module_is_refused_or_can_be_written() {
    for whole in INPUTS.map(|input| damage::read(input.as_bytes())) {
        let mut causes = std::collections::BTreeSet::new();
        for seed in 0..1500 {
            let mut module = whole.clone();
            damage::apply(&mut module, seed);
            let verdict = verify(&module).map_err(|invalid| invalid.cause);
            if verdict.is_ok() {
                assert_eq!(damage::written(&module).err(), None, "seed {seed}");
            }
            causes.insert(verdict);
        }
        assert!(causes.contains(&Ok(())) && causes.len() > 12, "{causes:?}");
    }
}
