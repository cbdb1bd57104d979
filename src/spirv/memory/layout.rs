//! Where the parts of a block lie in memory, by its `Offset` and stride decorations.

use std::rc::Rc;

use crate::spirv::prelude::*;

/// A value in a block. How a matrix is stored is said by the struct member around it.
#[derive(Clone, Copy)]
pub(in crate::spirv) struct Field {
    pub(in crate::spirv) ty: Id,
    pub(in crate::spirv) matrix_stride: Option<u32>,
    is_row_major: bool,
}

impl Field {
    pub(in crate::spirv) fn of(ty: Id) -> Self {
        Self { ty, matrix_stride: None, is_row_major: false }
    }

    pub(in crate::spirv) fn element(self, module: &Module) -> Self {
        Self { ty: module.member_type(self.ty, 0), ..self }
    }

    /// A matrix as the vectors that it is stored in: their number, their length, and one of their components.
    pub(in crate::spirv) fn lines(self, module: &Module) -> Option<(u32, u32, Self)> {
        let column = self.element(module);
        let (columns, rows) = (module.member_count(self.ty)?, module.member_count(column.ty)?);
        let (count, length) = if self.is_row_major { (rows, columns) } else { (columns, rows) };
        Some((count, length, column.element(module)))
    }
}

#[derive(Clone, Copy)]
pub(in crate::spirv) struct Member {
    pub(in crate::spirv) index: usize,
    pub(in crate::spirv) offset: u64,
    pub(in crate::spirv) field: Field,
}

/// Remembers each struct, since types may share their parts many times over.
#[derive(Default)]
pub(in crate::spirv) struct Layouts {
    members: IdMap<Option<Rc<[Member]>>>,
    sizes: IdMap<Option<u64>>,
}

impl Layouts {
    /// The members of a struct in the order of their offsets, if each has one.
    pub(in crate::spirv) fn members(&mut self, module: &Module, ty: Id) -> Option<Rc<[Member]>> {
        let find = || {
            let [offsets, strides, row_major] = [Decoration::Offset, Decoration::MatrixStride, Decoration::RowMajor]
                .map(|wanted| module.decorated_members(ty, wanted).collect::<rustc_hash::FxHashMap<_, _>>());
            let member = |(index, ty): (u32, Id)| {
                let matrix_stride = strides.get(&index).copied().flatten();
                let field = Field { ty, matrix_stride, is_row_major: row_major.contains_key(&index) };
                Some(Member { index: index as usize, offset: (*offsets.get(&index)?)?.into(), field })
            };
            let mut members: Vec<Member> = (0..).zip(module.args(ty)).map(member).collect::<Option<_>>()?;
            members.sort_by_key(|member| member.offset);
            Some(members.into())
        };
        self.members.entry(ty).or_insert_with(find).clone()
    }

    /// The bytes from the start of a value to its end, if its type and decorations fix that.
    pub(in crate::spirv) fn size(&mut self, module: &Module, field: Field) -> Option<u64> {
        let ty = field.ty;
        let repeated =
            |count: u32, stride: u32, last: u64| last.checked_add(u64::from(count.checked_sub(1)?) * u64::from(stride));
        match module.op(ty) {
            Op::TypeInt | Op::TypeFloat => Some(u64::from(module.width(ty)? / 8)),
            Op::TypePointer | Op::TypeUntypedPointerKHR => Some(8),
            Op::TypeVector => self.size(module, field.element(module))?.checked_mul(module.member_count(ty)?.into()),
            Op::TypeMatrix => {
                let (count, length, component) = field.lines(module)?;
                repeated(count, field.matrix_stride?, self.size(module, component)?.checked_mul(length.into())?)
            }
            Op::TypeArray => {
                let stride = module.decoration_value(ty, Decoration::ArrayStride)?;
                repeated(module.member_count(ty)?, stride, self.size(module, field.element(module))?)
            }
            Op::TypeStruct => self.sizes.get(&ty).copied().unwrap_or_else(|| {
                let size = self.size_of_struct(module, ty);
                self.sizes.insert(ty, size);
                size
            }),
            _ => None,
        }
    }

    fn size_of_struct(&mut self, module: &Module, ty: Id) -> Option<u64> {
        let members = self.members(module, ty)?;
        members
            .iter()
            .try_fold(0, |end, member| Some(member.offset.checked_add(self.size(module, member.field)?)?.max(end)))
    }
}
