//! The layout of blocks, after "Offset and Stride Assignment" in the Vulkan specification.
//!
//! A block with an unmodelled type, and a part that lacks its offset or stride, are not checked.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::spirv::memory::layout::{Field, Layouts, Member};
use crate::spirv::prelude::*;

/// The device features that loosen the rules, as spirv-opt's block-layout flags name them.
#[derive(Clone, Copy)]
pub(crate) struct LayoutFeatures {
    pub(crate) relaxed: bool,
    pub(crate) uniform_buffer_standard: bool,
    pub(crate) scalar: bool,
    pub(crate) workgroup_scalar: bool,
    pub(crate) unchecked: bool,
}

/// The specification's three kinds of alignment.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Rules {
    Scalar,
    Base,
    Extended,
}

/// What extended alignment rounds up to, and what a vector must not straddle.
const ROW: u64 = 16;

pub(super) fn check(module: &Module, features: LayoutFeatures) -> Result<(), Error> {
    let (layouts, alignments, checked) = Default::default();
    let mut checker = Checker { module, is_relaxed: features.relaxed, layouts, alignments, checked };
    let mut blocks = module.section(Section::Globals).filter_map(|global| block_of(module, global, features));
    blocks.try_for_each(|(block, rules)| checker.structure(block, 0, rules))
}

/// The struct that a variable or physical pointer type lays out.
fn block_of(module: &Module, global: Id, features: LayoutFeatures) -> Option<(Id, Rules)> {
    let (class, pointee) = match (module.op(global), module.literal(global, 0)?) {
        (Op::Variable, class) => (class, module.pointee(global)),
        (Op::TypePointer, class @ StorageClass::PhysicalStorageBuffer) => (class, module.arg(global, 1)),
        _ => return None,
    };
    let block = module.innermost_element(pointee);
    let is_block = module.has_decoration(block, Decoration::Block);
    let rules = match class {
        _ if !is_block && !module.has_decoration(block, Decoration::BufferBlock) => return None,
        StorageClass::Workgroup if features.workgroup_scalar => Rules::Scalar,
        StorageClass::Workgroup => Rules::Base,
        StorageClass::Uniform if is_block && !features.scalar && !features.uniform_buffer_standard => Rules::Extended,
        StorageClass::Uniform
        | StorageClass::StorageBuffer
        | StorageClass::PushConstant
        | StorageClass::PhysicalStorageBuffer => {
            if features.scalar {
                Rules::Scalar
            } else {
                Rules::Base
            }
        }
        _ => return None,
    };
    (!module.is_unmodelled_type(block)).then_some((block, rules))
}

struct Checker<'a> {
    module: &'a Module,
    is_relaxed: bool,
    layouts: Layouts,
    alignments: FxHashMap<(Id, Rules), u64>,
    /// Structs, each with where in a row it starts.
    checked: FxHashSet<(Id, u64, Rules)>,
}

impl Checker<'_> {
    fn structure(&mut self, ty: Id, start: u64, rules: Rules) -> Result<(), Error> {
        let module = self.module;
        if module.op(ty) != Op::TypeStruct || !self.checked.insert((ty, start % ROW, rules)) {
            return Ok(());
        }
        let mut free = 0;
        for &member in self.layouts.members(module, ty).as_deref().unwrap_or_default() {
            if let Some(problem) = self.problem(member, start, free, rules) {
                let (index, name) = (member.index, module.describe(ty));
                let advice = "name the layout that the device allows with a flag such as --scalar-block-layout";
                return Err(module.fault(ty, format_args!("member {index} of {name} {problem}; {advice}")));
            }
            for start in self.element_starts(member.field.ty, start + member.offset) {
                self.structure(module.innermost_element(member.field.ty), start, rules)?;
            }
            let is_padded = rules != Rules::Scalar && module.is_aggregate(member.field.ty);
            let padding = if is_padded { self.alignment(member.field, rules) } else { 1 };
            let end = member.offset.saturating_add(self.layouts.size(module, member.field).unwrap_or(0));
            free = end.checked_next_multiple_of(padding).unwrap_or(end);
        }
        Ok(())
    }

    /// What is wrong with a member of a struct at `start`, whose earlier members leave room from `free` on.
    fn problem(&mut self, Member { offset, field, .. }: Member, start: u64, free: u64, rules: Rules) -> Option<String> {
        let alignment = self.alignment_of_member(field, rules);
        let (size, in_row) = (self.layouts.size(self.module, field).unwrap_or(0), (start + offset) % ROW);
        if !offset.is_multiple_of(alignment) {
            Some(format!("is at offset {offset}, which is not a multiple of {alignment}"))
        } else if offset < free {
            Some(format!("is at offset {offset}, but the member before it takes the bytes up to {free}"))
        } else if self.may_float(field, rules) && in_row != 0 && in_row + size > ROW {
            Some(format!("is a vector at offset {offset}, across a boundary of {ROW} bytes"))
        } else {
            self.stride_problem(field, rules)
        }
    }

    fn stride_problem(&mut self, field: Field, rules: Rules) -> Option<String> {
        let (module, element) = (self.module, field.element(self.module));
        let (stride, is_array) = match module.op(field.ty) {
            Op::TypeArray | Op::TypeRuntimeArray => (module.decoration_value(field.ty, Decoration::ArrayStride)?, true),
            Op::TypeMatrix => (field.matrix_stride?, false),
            _ => return None,
        };
        let (stride, alignment) = (u64::from(stride), self.alignment(field, rules));
        if !stride.is_multiple_of(alignment) {
            return Some(format!("has a stride of {stride}, which is not a multiple of {alignment}"));
        }
        match self.layouts.size(module, element).filter(|&size| is_array && size > stride) {
            Some(size) => Some(format!("has a stride of {stride} for elements of {size} bytes")),
            None => is_array.then(|| self.stride_problem(element, rules))?,
        }
    }

    /// Where in a row the innermost elements of a value at `start` begin.
    fn element_starts(&self, mut ty: Id, start: u64) -> impl Iterator<Item = u64> + use<> {
        let mut starts = 1u16 << (start % ROW);
        while matches!(self.module.op(ty), Op::TypeArray | Op::TypeRuntimeArray) {
            let stride = self.module.decoration_value(ty, Decoration::ArrayStride).unwrap_or(0) % u16::BITS;
            let count = self.module.member_count(ty).unwrap_or(1).min(u16::BITS);
            starts = (0..count).fold(0, |all, index| all | starts.rotate_left(index * stride));
            ty = self.module.arg(ty, 0);
        }
        (0..ROW).filter(move |start| starts >> start & 1 == 1)
    }

    fn may_float(&self, member: Field, rules: Rules) -> bool {
        self.is_relaxed && rules != Rules::Scalar && self.module.op(member.ty) == Op::TypeVector
    }

    /// As in `spirv-val`, a vector that may float asks no more of the struct around it either.
    fn alignment_of_member(&mut self, member: Field, rules: Rules) -> u64 {
        self.alignment(member, if self.may_float(member, rules) { Rules::Scalar } else { rules })
    }

    fn alignment(&mut self, field: Field, rules: Rules) -> u64 {
        let module = self.module;
        let lanes = |count: u32| if rules == Rules::Scalar { 1 } else { u64::from(count).next_power_of_two() };
        let natural = match module.op(field.ty) {
            Op::TypeVector => {
                return self.alignment(field.element(module), rules)
                    * lanes(module.member_count(field.ty).unwrap_or(1));
            }
            Op::TypeMatrix => {
                field.lines(module).map_or(1, |(_, length, part)| self.alignment(part, rules) * lanes(length))
            }
            Op::TypeArray | Op::TypeRuntimeArray => self.alignment(field.element(module), rules),
            Op::TypeStruct => self.alignment_of_struct(field.ty, rules),
            _ => return self.layouts.size(module, field).unwrap_or(1).max(1),
        };
        if rules == Rules::Extended { natural.next_multiple_of(ROW) } else { natural }
    }

    fn alignment_of_struct(&mut self, ty: Id, rules: Rules) -> u64 {
        if let Some(&known) = self.alignments.get(&(ty, rules)) {
            return known;
        }
        let members = self.layouts.members(self.module, ty).unwrap_or_default();
        let largest = members.iter().map(|member| self.alignment_of_member(member.field, rules)).max().unwrap_or(1);
        self.alignments.insert((ty, rules), largest);
        largest
    }
}
