//! Instances of a rule's pattern that are chosen to make the rule fire.

use std::collections::HashMap;

use super::conditions::{Assignment, Operand};
use super::patterns::{Instance, casts_fit};
use super::{Builder, RULES, Term, Ty, kind, literal, tag};
use crate::rules::{self, Form, Kind, Rule};

/// How many sets of operands are drawn for one instance.
const DRAWS: usize = 200;

impl Builder {
    /// Writes nothing if no operands are found that meet the rule's conditions.
    pub(super) fn aimed_instance_of(&mut self, rule: &Rule) -> Option<()> {
        let types = self.types_for(rule)?;
        let mut instance = self.aim(rule, types, &HashMap::new())?;
        let made = self.term(&rule.pattern, &mut instance)?;
        if rule.kind == Kind::View {
            return self.user_of_view(&rule.result, made, &mut instance);
        }
        // Some rules pay only where parts of their result are computed anyway.
        if self.one_in(2) {
            let parts = rule.result.children().iter().flat_map(rules::Term::descendants);
            parts.filter(|part| !part.is_constant()).for_each(|part| _ = self.term(part, &mut instance));
        }
        if let Some(&Operand::Constant(mask)) = instance.assignment?.operands.get("demanded") {
            self.binary("and", &made, &literal(made.ty, mask));
        }
        Some(())
    }

    /// An instance of some rule that looks for what a view shows, with the view's own pattern, `made`, in that place.
    fn user_of_view<'r>(&mut self, shown: &'r rules::Term, made: Term, view: &mut Instance<'r>) -> Option<()> {
        let rewrites = RULES.iter().filter(|rule| rule.kind == Kind::Rewrite);
        let places = rewrites.flat_map(|rule| rule.pattern.descendants().into_iter().map(move |part| (rule, part)));
        let (rule, part) = self.rng.choice(Vec::from_iter(places.filter(|(_, part)| is_shown_by(part, shown))))?;
        let mut types = self.types_for(rule)?;
        let (mut bound, mut fixed) = (HashMap::new(), HashMap::new());
        types[part.ty] = made.ty;
        for (wanted, operand) in part.children().iter().zip(shown.children()) {
            types[wanted.ty] = view.types[operand.ty];
            let Form::Variable(name) = &wanted.form else { continue };
            bound.insert(name.as_str(), self.term(operand, view)?);
            let constant = view.assignment.as_ref()?.constant(operand).filter(|_| operand.is_constant());
            fixed.extend(constant.map(|constant| (name.as_str(), Operand::Constant(constant.bits))));
        }
        let fits = casts_fit(&rule.pattern, &types)
            && rule.types.iter().zip(&types).all(|(wanted, ty)| wanted.width.is_none_or(|it| it == kind(ty).width()));
        let instance = fits.then(|| self.aim(rule, types, &fixed))??;
        self.term(&rule.pattern, &mut Instance { bound, stand_in: Some((part, made)), ..instance }).map(drop)
    }

    fn aim<'r>(&mut self, rule: &'r Rule, types: Vec<Ty>, fixed: &HashMap<&'r str, Operand>) -> Option<Instance<'r>> {
        let assignment = (0..DRAWS).map(|_| self.assignment(rule, &types, fixed.clone())).find(Assignment::may_fire)?;
        Some(Instance { assignment: Some(assignment), ..Instance::new(types) })
    }

    fn assignment<'r>(
        &mut self,
        rule: &'r Rule,
        types: &[Ty],
        mut operands: HashMap<&'r str, Operand>,
    ) -> Assignment<'r> {
        let parts = rule.pattern.descendants();
        let names = |name: &str| parts.iter().any(|part| matches!(&part.form, Form::Named(given, _) if given == name));
        self.constants.clear();
        for part in parts.iter().filter(|part| !kind(types[part.ty]).is_float()) {
            match &part.form {
                Form::Variable(name) if operands.contains_key(name.as_str()) || names(name) => {}
                Form::Variable(name) => {
                    let operand = self.operand_for(name, types[part.ty], part.is_constant(), rule);
                    operands.insert(name.as_str(), operand);
                }
                _ => {}
            }
        }
        if rule.asks("demanded") {
            operands.insert("demanded", Operand::Constant(self.integer_bits(types[rule.pattern.ty])));
        }
        Assignment { rule, kinds: types.iter().copied().map(kind).collect(), operands }
    }

    fn operand_for(&mut self, name: &str, ty: Ty, is_constant: bool, rule: &Rule) -> Operand {
        const ANALYSES: [&str; 9] = [
            "never-poison",
            "unsigned-min",
            "unsigned-max",
            "signed-min",
            "signed-max",
            "zeros",
            "ones",
            "proves",
            "refutes",
        ];
        let amount = self.rng.u64(..u64::from(kind(ty).width()));
        match self.rng.u8(..6) {
            0..=2 if is_constant && (matches!(name, "N" | "M") || kind(ty).width() < 8) => {
                Operand::Constant(if kind(ty).width() < 8 { self.rng.u64(..) } else { amount })
            }
            0 if is_constant => Operand::Constant(amount),
            _ if is_constant => Operand::Constant(self.integer_bits(ty)),
            5 if rule.growth < 0 => Operand::Inverted,
            choice if choice < 2 || ty == "i1" || !ANALYSES.iter().any(|query| rule.asks(query)) => {
                Operand::Masked { possible: u64::MAX, ones: 0 }
            }
            2 => Operand::Narrowed { amount },
            3 => Operand::Masked { possible: kind(ty).mask() >> amount, ones: 0 },
            4 => Operand::Masked { possible: self.integer_bits(ty), ones: 0 },
            _ => Operand::Masked { possible: kind(ty).mask() >> amount, ones: self.integer_bits(ty) },
        }
    }

    pub(super) fn write_operand(&mut self, operand: Operand, ty: Ty, earlier: usize, is_frozen: bool) -> Term {
        let mut parameter = Term { ty, text: format!("%{}.{}", tag(ty), earlier % 3) };
        if is_frozen {
            parameter = self.value(ty, format!("freeze {ty} {parameter}"));
        }
        match operand {
            Operand::Constant(bits) => literal(ty, bits),
            Operand::Masked { possible: u64::MAX, ones: 0 } => parameter,
            Operand::Masked { possible, ones: 0 } => self.binary("and", &parameter, &literal(ty, possible)),
            Operand::Masked { possible, ones } => {
                let masked = self.binary("and", &parameter, &literal(ty, possible));
                self.binary("or", &masked, &literal(ty, ones))
            }
            Operand::Inverted => self.binary("xor", &parameter, &literal(ty, u64::MAX)),
            Operand::Narrowed { amount } => self.binary("ashr", &parameter, &literal(ty, amount)),
        }
    }

    /// Whether `value` is one of `low`, `low + 1`, ..., `high`.
    pub(super) fn range_test(&mut self, value: &Term, low: &Term, high: &Term) -> Term {
        let bits = |bound: &Term| bound.text.parse::<i64>().unwrap_or((bound.text == "true").into()) as u64;
        let (ty, first, end) = (value.ty, bits(low), bits(high).wrapping_add(1));
        let is = |bound: u64, wanted: u64| literal(ty, bound) == literal(ty, wanted);
        match () {
            () if low == high => self.compare("eq", value, low),
            () if is(first, 0) => self.compare("ult", value, &literal(ty, end)),
            () if is(first, kind(ty).sign_bit()) => self.compare("slt", value, &literal(ty, end)),
            () if is(end, 0) => self.compare("ugt", value, &literal(ty, first.wrapping_sub(1))),
            () if is(end, kind(ty).sign_bit()) => self.compare("sgt", value, &literal(ty, first.wrapping_sub(1))),
            () => {
                let moved = self.binary("add", value, &literal(ty, first.wrapping_neg()));
                self.compare("ult", &moved, &literal(ty, end.wrapping_sub(first)))
            }
        }
    }
}

/// Whether a part of a pattern takes any operands, and asks for no more than a view's result has.
fn is_shown_by(part: &rules::Term, shown: &rules::Term) -> bool {
    let (Form::Apply { operator, flags, operands }, Form::Apply { operator: other, flags: given, .. }) =
        (&part.form, &shown.form)
    else {
        return false;
    };
    let takes = |(wanted, operand): (&rules::Term, &rules::Term)| {
        matches!(wanted.form, Form::Variable(_)) && (operand.is_constant() || !wanted.is_constant())
    };
    operator.name == other.name
        && flags.iter().all(|flag| given.contains(flag))
        && operands.iter().zip(shown.children()).all(takes)
}
