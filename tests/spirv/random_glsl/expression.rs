//! Random expressions. Each form is a template whose `$` marks stand for further expressions.

use super::{Generator, Type};

/// Keeps a shader far below the total of loop iterations at which lavapipe stops it.
const MAX_COST: u32 = 1500;

const UINT_LITERALS: [&str; 14] = [
    "0u",
    "1u",
    "2u",
    "3u",
    "4u",
    "8u",
    "31u",
    "255u",
    "65535u",
    "65536u",
    "0x7fffffffu",
    "0x80000000u",
    "0xffffffffu",
    "2654435761u",
];

/// Forms without subexpressions, apart from `$n`, an index from 0 to 3.
fn leaves(ty: Type) -> &'static [&'static str] {
    match ty {
        Type::Bool => &["true", "false", "((LANE & 1u) == 0u)", "(params.bias > 9u)", "(SLOT($n) < 0x80000000u)"],
        Type::Uint => &[
            "$k",
            "$k",
            "LANE",
            "SPECIAL",
            "SLOT($n)",
            "params.bias",
            "params.table[$n]",
            "params.item.key",
            "params.vectors[$n].y",
            "PRIMES[$n]",
            "items[LANE].list[$n]",
        ],
        Type::Int => &["0", "1", "(-1)", "7", "int($k)", "int(SLOT($n))"],
        Type::Float => &["0.0", "1.0", "(-1.0)", "2.0", "float(LANE)", "float(SLOT($n) & 15u)"],
        Type::Uvec4 => &["uvec4($k)", "uvec4($k, $k, $k, $k)", "params.vectors[$n]", "items[LANE].lanes"],
        Type::Vec4 => &["vec4(0)", "vec4(1)", "vec4(1, -2, 3, 0)", "vec4(params.vectors[$n] & 7u)"],
        Type::List => &["params.table", "params.item.list", "PRIMES", "items[LANE].list"],
        Type::Item => &["params.item", "items[LANE]"],
    }
}

/// `$b $u $i $f $U $F $L $S` are a bool, uint, int, float, uvec4, vec4, list and item; `$x` and `$y` are
/// uints that are the same wherever they occur; `$s` is a float leaf, and `$k` a uint literal.
fn forms(ty: Type) -> &'static [&'static str] {
    match ty {
        Type::Bool => &[
            "($u < $u)",
            "($u == $u)",
            "($u >= $k)",
            "(($u & 3u) != 0u)",
            "(($u & 4u) == 0u)",
            "($i < $i)",
            "($i >= $i)",
            "($f < $f)",
            "($f == $f)",
            "(!$b)",
            "($b && $b)",
            "($b || $b)",
            "($b != $b)",
            "any(lessThan($U, $U))",
            "($x + $y < $x)",
            "($x + $y >= $y)",
            "($x - $y > $x)",
            "($x > ~$y)",
            "(($x >> 1) + ($y >> 1) < ($x >> 1))",
            "(int(($x ^ ($x + $y)) & ($y ^ ($x + $y))) < 0)",
            "($x * ($y | 1u) / ($y | 1u) != $x)",
        ],
        Type::Uint => &[
            "($u + $u)",
            "($u - $u)",
            "($u * $u)",
            "($u ^ $u)",
            "($u & $u)",
            "($u | $u)",
            "(~$u)",
            "($u + $k)",
            "($u * $k)",
            "($u << ($u & 31u))",
            "($u >> ($u & 31u))",
            "($u >> 3)",
            "($u / ($u | 1u))",
            "($u % 7u)",
            "min($u, $u)",
            "max($u, $u)",
            "($b ? $u : $u)",
            "($x + $y - $x)",
            "uint($b)",
            "uint($i)",
            "uint(int($f))",
            "$U.x",
            "$U.w",
            "$U[$n]",
            "$L[$n]",
            "$L[$n]",
            "$S.key",
            "$S.list[$n]",
            "uint(bitCount($u))",
            "bitfieldExtract($u, 4, 9)",
        ],
        Type::Int => &[
            "($i + $i)",
            "($i - $i)",
            "($i * $i)",
            "(-$i)",
            "($i >> 5)",
            "($i / 3)",
            "abs($i >> 1)",
            "min($i, $i)",
            "clamp($i, -9, 99)",
            "int($u)",
            "int($f)",
            "findMSB($u)",
            "($b ? $i : $i)",
        ],
        Type::Float => &[
            "($f + $f)",
            "($f - $f)",
            "($f * $s)",
            "($f * 0.5)",
            "(-$f)",
            "abs($f)",
            "floor($f)",
            "min($f, $f)",
            "fma($f, $s, $f)",
            "float($u & 15u)",
            "$F.y",
            "$F[$n]",
            "dot($F, vec4(1, 0, -1, 2))",
            "($b ? $f : $f)",
        ],
        Type::Uvec4 => &[
            "($U + $U)",
            "($U ^ $U)",
            "($U * $u)",
            "($U >> 2)",
            "uvec4($u)",
            "uvec4($u, $u, $u, $u)",
            "$U.wzyx",
            "$U.xxzy",
            "uvec4($U.zw, $u, $k)",
            "uvec4($U.xy, $U.xy)",
            "$S.lanes",
            "mix($U, $U, lessThan($U, $U))",
            "($b ? $U : $U)",
        ],
        Type::Vec4 => &[
            "($F + $F)",
            "($F * $s)",
            "(-$F)",
            "max($F, $F)",
            "vec4($f)",
            "vec4($f, $F.zx, $f)",
            "$F.yzwx",
            "vec4($U & 7u)",
        ],
        Type::List => &["uint[4]($u, $u, $u, $u)", "$S.list", "($b ? $L : $L)"],
        Type::Item => &["Item($u, $U, $L)", "($b ? $S : $S)"],
    }
}

impl Generator {
    /// A value to keep in a variable. Floats are brought back to small whole numbers first.
    pub(super) fn value(&mut self, ty: Type) -> String {
        let depth = self.rng.u32(0..3);
        let value = self.expression(ty, depth);
        match ty {
            Type::Float | Type::Vec4 if depth > 0 => format!("clamp(floor({value}), -16.0, 16.0)"),
            _ => value,
        }
    }

    pub(super) fn expression(&mut self, ty: Type, depth: u32) -> String {
        if depth == 0 {
            return self.leaf(ty);
        }
        let index = self.rng.usize(..6);
        if self.functions.get(index).is_some_and(|function| function.result == Some(ty))
            && let Some(call) = self.call(index)
        {
            return call;
        }
        let form = self.pick(forms(ty));
        self.expand(form, depth - 1)
    }

    fn leaf(&mut self, ty: Type) -> String {
        match self.variable(ty, false) {
            Some(name) if !self.one_in(3) => name,
            _ => {
                let form = self.pick(leaves(ty));
                self.expand(form, 0)
            }
        }
    }

    pub(super) fn variable(&mut self, ty: Type, for_writing: bool) -> Option<String> {
        let fitting = self.scope.iter().filter(|variable| variable.ty == ty && (variable.writable || !for_writing));
        let names: Vec<_> = fitting.map(|variable| variable.name.clone()).collect();
        self.rng.choice(names)
    }

    fn index(&mut self) -> String {
        match self.variable(Type::Uint, false) {
            Some(name) if self.one_in(3) => format!("({name} & 3u)"),
            _ => format!("{}u", self.rng.u32(..4)),
        }
    }

    pub(super) fn expand(&mut self, form: &str, depth: u32) -> String {
        let (mut x, mut y) = (None, None);
        let mut parts = form.split('$');
        let mut text = parts.next().unwrap().to_owned();
        for part in parts {
            let (mark, rest) = part.split_at(1);
            text += &match mark {
                "b" => self.expression(Type::Bool, depth),
                "u" => self.expression(Type::Uint, depth),
                "i" => self.expression(Type::Int, depth),
                "f" => self.expression(Type::Float, depth),
                "U" => self.expression(Type::Uvec4, depth),
                "F" => self.expression(Type::Vec4, depth),
                "L" => self.expression(Type::List, depth),
                "S" => self.expression(Type::Item, depth),
                "x" => x.get_or_insert_with(|| self.leaf(Type::Uint)).clone(),
                "y" => y.get_or_insert_with(|| self.leaf(Type::Uint)).clone(),
                "s" => self.leaf(Type::Float),
                "k" => self.pick(&UINT_LITERALS).to_owned(),
                "n" => self.index(),
                _ => panic!("unknown mark in {form}"),
            };
            text += rest;
        }
        text
    }

    /// A call of the helper, unless it would run too long or an `inout` argument is lacking.
    pub(super) fn call(&mut self, index: usize) -> Option<String> {
        let callee = self.functions[index].clone();
        let cost = self.current.cost + callee.cost * self.repeats;
        if cost > MAX_COST {
            return None;
        }
        let argument = |(ty, inout)| if inout { self.variable(ty, true) } else { Some(self.leaf(ty)) };
        let arguments: Vec<_> = callee.parameters.into_iter().map(argument).collect::<Option<_>>()?;
        self.current.cost = cost;
        Some(format!("f{index}({})", arguments.join(", ")))
    }
}
