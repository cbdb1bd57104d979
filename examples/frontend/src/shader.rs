//! The frame of a DXIL compute shader in which each thread loads one word of a buffer and stores one back.

use shadefold::inkwell::AddressSpace;
use shadefold::inkwell::attributes::{Attribute, AttributeLoc};
use shadefold::inkwell::builder::Builder;
use shadefold::inkwell::context::Context;
use shadefold::inkwell::module::Module;
use shadefold::inkwell::targets::{TargetData, TargetTriple};
use shadefold::inkwell::types::{BasicType, BasicTypeEnum};
use shadefold::inkwell::values::{BasicMetadataValueEnum, BasicValueEnum, CallSiteValue, IntValue};

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const LAYOUT: &str = "e-m:e-p:32:32-i1:32-i8:32-i16:32-i32:32-i64:64-f16:32-f32:32-f64:64-n8:16:32:64";

pub struct Shader<'ctx> {
    context: &'ctx Context,
    pub module: Module<'ctx>,
    pub builder: Builder<'ctx>,
    /// The word that this thread loaded.
    pub word: IntValue<'ctx>,
    /// The handle and the coordinates of that word.
    address: Vec<BasicValueEnum<'ctx>>,
}

impl<'ctx> Shader<'ctx> {
    pub fn begin(context: &'ctx Context) -> Result<Self> {
        let module = context.create_module("example");
        module.set_triple(&TargetTriple::create("dxil-ms-dx"));
        module.set_data_layout(&TargetData::create(LAYOUT).get_data_layout());
        let main = module.add_function("main", context.void_type().fn_type(&[], false), None);
        let builder = context.create_builder();
        builder.position_at_end(context.append_basic_block(main, "entry"));
        let mut shader = Self { context, module, builder, word: context.i32_type().get_undef(), address: Vec::new() };
        shader.load_word()?;
        Ok(shader)
    }

    /// Stores `result` where the word came from, and ends the shader.
    pub fn finish(&self, result: IntValue<'ctx>) -> Result<&Module<'ctx>> {
        let unused = self.context.i32_type().get_undef().into();
        let values = [result.into(), unused, unused, unused, self.context.i8_type().const_int(1, false).into()];
        self.call("bufferStore.i32", 69, None, &[&self.address[..], &values].concat(), &[])?;
        self.builder.build_return(None)?;

        let name: BasicMetadataValueEnum = self.context.metadata_string("cs").into();
        let (zero, one, six) = (self.uint(0).into(), self.uint(1).into(), self.uint(6).into());
        self.module.add_global_metadata("dx.version", &self.context.metadata_node(&[one, zero]))?;
        self.module.add_global_metadata("dx.shaderModel", &self.context.metadata_node(&[name, six, zero]))?;
        Ok(&self.module)
    }

    pub fn uint(&self, value: u32) -> IntValue<'ctx> {
        self.context.i32_type().const_int(value.into(), false)
    }

    fn load_word(&mut self) -> Result<()> {
        let (context, zero) = (self.context, self.uint(0).into());
        let (int, byte) = (context.i32_type(), context.i8_type());
        let value = |call: CallSiteValue<'ctx>| call.try_as_basic_value().unwrap_basic();

        let handle_type = self.named_struct("dx.types.Handle", &[byte.ptr_type(AddressSpace::default()).into()]);
        let first_uav = [byte.const_int(1, false).into(), zero, zero, context.bool_type().const_zero().into()];
        let handle = value(self.call("createHandle", 57, Some(handle_type), &first_uav, &["readonly"])?);
        let thread = value(self.call("threadId.i32", 93, Some(int.into()), &[zero], &["readnone"])?);
        let offset = self.builder.build_int_mul(thread.into_int_value(), self.uint(4), "offset")?;
        self.address = vec![handle, offset.into(), int.get_undef().into()];

        let words_type = self.named_struct("dx.types.ResRet.i32", &[int.into(); 5]);
        let words = value(self.call("bufferLoad.i32", 68, Some(words_type), &self.address, &["readonly"])?);
        self.word = self.builder.build_extract_value(words.into_struct_value(), 0, "word")?.into_int_value();
        Ok(())
    }

    fn named_struct(&self, name: &str, fields: &[BasicTypeEnum<'ctx>]) -> BasicTypeEnum<'ctx> {
        let named = self.context.opaque_struct_type(name);
        named.set_body(fields, false);
        named.into()
    }

    /// Declares a `dx.op` function and calls it.
    fn call(
        &self,
        name: &str,
        opcode: u32,
        result: Option<BasicTypeEnum<'ctx>>,
        operands: &[BasicValueEnum<'ctx>],
        attributes: &[&str],
    ) -> Result<CallSiteValue<'ctx>> {
        let arguments = [&[self.uint(opcode).into()], operands].concat();
        let types: Vec<_> = arguments.iter().map(|argument| argument.get_type().into()).collect();
        let signature = match result {
            Some(result) => result.fn_type(&types, false),
            None => self.context.void_type().fn_type(&types, false),
        };
        let function = self.module.add_function(&format!("dx.op.{name}"), signature, None);
        for attribute in ["nounwind"].iter().chain(attributes) {
            let kind = Attribute::get_named_enum_kind_id(attribute);
            function.add_attribute(AttributeLoc::Function, self.context.create_enum_attribute(kind, 0));
        }
        let arguments: Vec<_> = arguments.into_iter().map(Into::into).collect();
        Ok(self.builder.build_call(function, &arguments, "")?)
    }
}
