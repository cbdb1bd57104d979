//! A shader's text with the parts that it can do without, for cutting a failing one down.

use std::ops::Range;

pub struct Shader {
    text: String,
    /// Statements and helper functions, each before those inside it.
    parts: Vec<Range<usize>>,
}

impl Shader {
    pub(super) fn new(text: String, inner_first: Vec<Range<usize>>) -> Self {
        Self { text, parts: inner_first.into_iter().rev().collect() }
    }

    pub fn source(&self) -> &str {
        &self.text
    }

    /// A source that `fails`, and from which no single part can go.
    pub fn reduced(&self, fails: impl Fn(&str) -> bool) -> String {
        let mut gone: Vec<&Range<usize>> = Vec::new();
        loop {
            let before = gone.len();
            for part in &self.parts {
                if gone.iter().all(|outer| !outer.contains(&part.start)) {
                    gone.push(part);
                    if !fails(&self.without(&gone)) {
                        gone.pop();
                    }
                }
            }
            if gone.len() == before {
                return self.without(&gone);
            }
        }
    }

    fn without(&self, parts: &[&Range<usize>]) -> String {
        let kept = self.text.char_indices().filter(|(at, _)| parts.iter().all(|part| !part.contains(at)));
        kept.map(|(_, character)| character).collect()
    }
}

#[test]
fn only_the_parts_that_matter_stay() {
    let lines = ["if (x) {\n", "a;\n", "b;\n", "}\n", "c;\n"];
    let shader = Shader::new(lines.concat(), vec![9..12, 12..15, 0..17, 17..20]);
    assert_eq!(shader.reduced(|source| source.contains("b;")), "if (x) {\nb;\n}\n");
    assert_eq!(shader.reduced(|source| source.contains("c;")), "c;\n");
}
