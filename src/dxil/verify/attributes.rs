//! Where each attribute may stand.

use super::{Checked, Invalid, Verifier, require};
use crate::dxil::model::keywords::ATTRIBUTES;
use crate::dxil::model::{Attribute, AttributesId, TypeId, WHOLE_FUNCTION};

const WITH_NUMBER: [&str; 4] = ["align", "alignstack", "dereferenceable", "dereferenceable_or_null"];
const FOR_INTEGERS: [&str; 2] = ["signext", "zeroext"];
const FOR_POINTERS: [&str; 10] = [
    "align",
    "byval",
    "inalloca",
    "nest",
    "noalias",
    "nocapture",
    "nonnull",
    "dereferenceable",
    "dereferenceable_or_null",
    "sret",
];
const FOR_ANY_VALUE: [&str; 2] = ["inreg", "returned"];
/// For a function, or for a pointer that it takes.
const ON_MEMORY: [&str; 2] = ["readnone", "readonly"];

fn keyword(attribute: &Attribute) -> Option<&'static str> {
    match attribute {
        Attribute::Keyword(index) | Attribute::Number(index, _) => Some(ATTRIBUTES[usize::from(*index)].0),
        Attribute::Text(..) => None,
    }
}

impl Verifier<'_> {
    /// What holds wherever a list is used.
    pub(super) fn attribute_lists(&self) -> Result<(), Invalid> {
        for (number, list) in self.module.attributes.iter().enumerate() {
            require(list.is_sorted_by(|a, b| a.0 < b.0), "it has two sets for one place")
                .and_then(|()| list.iter().try_for_each(|(index, set)| check_set(*index, set)))
                .map_err(|cause| Invalid::new(format!("list {number} of attributes"), cause))?;
        }
        Ok(())
    }

    /// `type_at` gives the type of the result at 0, then those of the arguments.
    pub(super) fn attributes(&self, list: Option<AttributesId>, type_at: impl Fn(usize) -> Option<TypeId>) -> Checked {
        for (index, set) in list.iter().flat_map(|&list| &self.module[list]).filter(|it| it.0 != WHOLE_FUNCTION) {
            let ty = type_at(*index as usize).ok_or("it has attributes for a parameter that it lacks")?;
            let fits = |name| match name {
                _ if FOR_INTEGERS.contains(&name) => self.is_int(ty),
                _ => FOR_ANY_VALUE.contains(&name) || self.is_pointer(ty),
            };
            require(set.iter().map_while(keyword).all(fits), "an attribute does not fit the type of its value")?;
        }
        Ok(())
    }
}

fn check_set(index: u32, set: &[Attribute]) -> Checked {
    let names: Vec<_> = set.iter().filter_map(keyword).collect();
    require(names.array_windows().all(|[a, b]| a != b), "an attribute stands twice")?;
    require(!ON_MEMORY.iter().all(|it| names.contains(it)), "`readnone` and `readonly` exclude each other")?;
    let has_zero = |it: &Attribute| matches!(it, Attribute::Text(key, value) if key.contains(&0) || value.contains(&0));
    require(!set.iter().any(has_zero), "an attribute holds a zero byte")?;
    for (attribute, name) in set.iter().filter_map(|it| Some((it, keyword(it)?))) {
        let has_right_number = match attribute {
            Attribute::Number(_, number) if name.starts_with("align") => number.is_power_of_two() && *number <= 1 << 29,
            Attribute::Number(_, number) => WITH_NUMBER.contains(&name) && *number != 0,
            _ => !WITH_NUMBER.contains(&name),
        };
        require(has_right_number, "an attribute lacks its number, or has a wrong one")?;
        let is_for_values = [&FOR_INTEGERS[..], &FOR_POINTERS, &FOR_ANY_VALUE].iter().any(|it| it.contains(&name));
        let is_in_place = is_for_values != (index == WHOLE_FUNCTION) || ON_MEMORY.contains(&name) && index != 0;
        require(is_in_place, "an attribute of a function stands on a value, or the other way round")?;
    }
    Ok(())
}
