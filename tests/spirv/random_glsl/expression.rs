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
            // glslang makes invalid code of some expressions that only specialisation constants enter.
            "(LANE ^ SPECIAL)",
            "(SPECIAL * 5u + LANE)",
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
        Type::Mat2 => &["mat2(1)", "mat2(1, -2, 3, 0)", "mat2(vec4(params.vectors[$n] & 7u))"],
        Type::Grid => &["uint[2][4](PRIMES, params.table)", "uint[2][4](params.item.list, items[LANE].list)"],
        Type::List => &["params.table", "params.item.list", "PRIMES", "items[LANE].list"],
        Type::Item => &["params.item", "items[LANE]"],
    }
}

/// `$b $u $i $f $U $F $M $L $G $S` are a bool, uint, int, float, uvec4, vec4, mat2, list, grid and item; `$x` and `$y`
/// are uints that are the same wherever they occur; `$s` is a float leaf, `$k` a uint literal, and `$c` a shift count.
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
            "($x < $k || $x == $k)",
            "($x > $k && $x <= $k)",
            "(int($x) > int($k))",
            "(uint64_t($x) + uint64_t($y) > 0xfffffffful)",
            "($x != 0u && $x * $y / $x != $y)",
            "all(equal($U, $U))",
            "($f < $f)",
            "(!($f >= $f))",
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
            "($u >> $c)",
            "($u << $c)",
            "($u & $k)",
            "($u | $k)",
            "($k - $u)",
            "($x << $c | $x >> $c)",
            "($x & $y ^ ($x | $y))",
            "($u / max($k, 1u))",
            "($u % max($k, 1u))",
            "($y != 0u ? $x / $y : $u)",
            "($x < $y ? $x : $y)",
            "($x + $y < $x ? $k : $x + $y)",
            "uint(uint64_t($u) * uint64_t($u) >> 32)",
            "uint(int64_t($i) + int64_t($u) >> $c)",
            "clamp($u, 2u, 255u)",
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
            "$G[$n & 1u][$n]",
            "$S.key",
            "$S.list[$n]",
            "uint(bitCount($u))",
            "bitfieldExtract($u, 4, 9)",
            "bitfieldInsert($u, $u, $c, 1)",
            "bitfieldReverse($u)",
        ],
        Type::Int => &[
            "($i + $i)",
            "($i - $i)",
            "($i * $i)",
            "(-$i)",
            "($i >> $c)",
            "($i / 4)",
            "(($i & 255) % 5)",
            "sign($i)",
            "max($i, int($k))",
            "bitfieldExtract($i, 3, 7)",
            "findLSB($u)",
            "findMSB($i)",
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
            "step($f, $f)",
            "sign($f)",
            "ceil($f)",
            "mix($f, $f, 0.5)",
            "$M[$n & 1u].x",
            "$F.y",
            "$F[$n]",
            "dot($F, vec4(1, 0, -1, 2))",
            "($b ? $f : $f)",
        ],
        Type::Uvec4 => &[
            "($U + $U)",
            "($U ^ $U)",
            "($U * $u)",
            "($U >> $c)",
            "($U & $k)",
            "min($U, $k)",
            "uvec4(ivec4($U) >> $c)",
            "uvec4(notEqual($U, $U))",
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
            "vec4($M * vec2(1, $s), vec2(-1, 2) * $M)",
        ],
        Type::Mat2 => &["mat2($F)", "transpose($M)", "($M * mat2(1, 2, $s, -1))", "($M * $s)", "($M + $M)"],
        Type::Grid => &["uint[2][4]($L, $L)", "($b ? $G : $G)"],
        Type::List => &["uint[4]($u, $u, $u, $u)", "$S.list", "$G[$n & 1u]", "($b ? $L : $L)"],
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
            Type::Mat2 if depth > 0 => format!("mat2(clamp(floor(vec4({value})), -16.0, 16.0))"),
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
                "M" => self.expression(Type::Mat2, depth),
                "G" => self.expression(Type::Grid, depth),
                "c" => self.pick(&["1", "2", "3", "8", "16", "24", "31"]).to_owned(),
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
