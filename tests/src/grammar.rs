//! Seeded scripts from the grammars in tests/grammars, and smaller versions of them.
//!
//! A rule is `name:` and then its alternatives, parted by ` | ` or a new, indented line. `3* ` before one makes it
//! three times as likely. The first is the simplest, which shrinking aims for. Within an alternative:
//!
//! | | |
//! |---|---|
//! | `<name>` | a new draw from that rule |
//! | `<$name>` | one draw, the same throughout the script |
//! | `<name 1..4 ,>` | one to four draws, parted by what follows |
//! | `<min/max>` | one of those words |
//! | `<0..9>` | one of those numbers |

use std::collections::BTreeMap;

use fastrand::Rng;

pub struct Grammar {
    rules: BTreeMap<&'static str, Vec<&'static str>>,
}

/// The draws behind a script. Each of the root's children is a `<$name>`, but the last, which is the script.
#[derive(Clone, PartialEq)]
pub struct Derivation {
    /// What stood between the angle brackets.
    slot: &'static str,
    /// The alternative or word that was drawn.
    template: &'static str,
    number: Option<i64>,
    children: Vec<Derivation>,
}

impl Grammar {
    /// A later rule replaces an earlier one of its name.
    pub fn new(sources: &[&'static str]) -> Self {
        let (mut rules, mut name) = (BTreeMap::<_, Vec<_>>::new(), "");
        for mut line in sources.iter().flat_map(|source| source.lines()) {
            if line.is_empty() || line.starts_with('#') {
                continue;
            }
            if !line.starts_with(' ') {
                (name, line) = line.split_once(':').expect("a rule starts with its name");
                rules.remove(name);
            }
            for alternative in line.split(" | ").map(str::trim).filter(|alternative| !alternative.is_empty()) {
                let weighted =
                    alternative.split_once("* ").and_then(|(weight, rest)| Some((weight.parse().ok()?, rest)));
                let (weight, alternative) = weighted.unwrap_or((1, alternative));
                let alternative = if alternative == "nothing" { "" } else { alternative };
                rules.entry(name).or_default().extend(std::iter::repeat_n(alternative, weight));
            }
        }
        Grammar { rules }
    }

    pub fn derive(&self, rule: &'static str, seed: u64) -> Derivation {
        let mut random = Rng::with_seed(seed);
        let slots = self.rules.values().flatten().flat_map(|template| pieces(template)).filter_map(|(_, slot)| slot);
        let shared: std::collections::BTreeSet<_> = slots.filter_map(|slot| slot.strip_prefix('$')).collect();
        let mut pick = |choices| random.u32(..choices as u32) as usize;
        let children = shared.into_iter().chain([rule]).map(|slot| self.draw(slot, &mut pick)).collect();
        Derivation { slot: "", template: "", number: None, children }
    }

    fn draw(&self, slot: &'static str, pick: &mut dyn FnMut(usize) -> usize) -> Derivation {
        let mut drawn = Derivation { slot, template: "", number: None, children: Vec::new() };
        if let Some((rule, (least, most), _)) = repetition(slot) {
            let count = least as usize + pick((most - least + 1) as usize);
            drawn.children = (0..count).map(|_| self.draw(rule, pick)).collect();
        } else if let Some((least, most)) = range(slot) {
            drawn.number = Some(least + pick((most - least + 1) as usize) as i64);
        } else if slot.contains('/') {
            drawn.template = slot.split('/').nth(pick(slot.split('/').count())).unwrap_or_default();
        } else if !slot.starts_with('$') {
            let alternatives = self.rules.get(slot).unwrap_or_else(|| panic!("the grammar has no rule {slot}"));
            drawn.template = alternatives[pick(alternatives.len())];
            drawn.children = pieces(drawn.template).filter_map(|(_, slot)| Some(self.draw(slot?, pick))).collect();
        }
        drawn
    }

    /// Takes every simplification after which the script `still_fails`, the largest first.
    pub fn shrink(&self, mut root: Derivation, mut still_fails: impl FnMut(&str) -> bool) -> Derivation {
        let mut paths: std::collections::VecDeque<_> = (0..root.children.len()).rev().map(|at| vec![at]).collect();
        while let Some(path) = paths.pop_front() {
            let mut attempt = |root: &mut Derivation, simpler: Derivation| {
                let mut candidate = root.clone();
                *candidate.at(&path) = simpler;
                let is_kept = candidate.script() != root.script() && still_fails(&candidate.script());
                is_kept.then(|| *root = candidate).is_some()
            };
            let node = root.at(&path).clone();
            if let Some((_, (least, _), _)) = repetition(node.slot) {
                for position in (0..node.children.len()).rev() {
                    let mut shorter = root.at(&path).clone();
                    shorter.children.remove(position);
                    if shorter.children.len() >= least.min(1) as usize {
                        attempt(&mut root, shorter);
                    }
                }
            } else if !attempt(&mut root, self.draw(node.slot, &mut |_| 0)) {
                node.descendants(node.slot).into_iter().rev().any(|inner| attempt(&mut root, inner.clone()));
            }
            paths.extend((0..root.at(&path).children.len()).map(|child| [&path[..], &[child]].concat()));
        }
        root
    }
}

impl Derivation {
    pub fn script(&self) -> String {
        let mut script = String::new();
        self.children.last().expect("the root ends with the script").write(self, &mut script);
        script
    }

    fn write(&self, root: &Derivation, out: &mut String) {
        if let Some(rule) = self.slot.strip_prefix('$') {
            root.children.iter().find(|shared| shared.slot == rule).expect("all were drawn").write(root, out);
        } else if let Some((_, _, separator)) = repetition(self.slot) {
            for (position, child) in self.children.iter().enumerate() {
                out.extend([separator, " "].into_iter().filter(|_| position > 0));
                child.write(root, out);
            }
        } else if let Some(number) = self.number {
            out.push_str(&number.to_string());
        } else {
            let mut children = self.children.iter();
            for (text, slot) in pieces(self.template) {
                out.push_str(text);
                slot.and_then(|_| children.next()).into_iter().for_each(|child| child.write(root, out));
            }
        }
    }

    fn at(&mut self, path: &[usize]) -> &mut Derivation {
        path.iter().fold(self, |node, &child| &mut node.children[child])
    }

    fn descendants(&self, slot: &str) -> Vec<&Derivation> {
        let family = |child| [child].into_iter().chain(Derivation::descendants(child, slot));
        self.children.iter().flat_map(family).filter(|node| node.slot == slot).collect()
    }
}

/// Plain text, and the slot that follows it. SQL's own `<` is followed by a space or `=`.
fn pieces(template: &'static str) -> impl Iterator<Item = (&'static str, Option<&'static str>)> {
    let mut rest = Some(template);
    std::iter::from_fn(move || {
        let text = rest.take()?;
        let opens = |&at: &usize| text[at + 1..].starts_with(|next| next != ' ' && next != '=');
        let Some(at) = text.match_indices('<').map(|(at, _)| at).find(opens) else { return Some((text, None)) };
        let (slot, after) = text[at + 1..].split_once('>').expect("a slot is closed");
        rest = Some(after);
        Some((&text[..at], Some(slot)))
    })
}

fn range(text: &str) -> Option<(i64, i64)> {
    let (least, most) = text.split_once("..")?;
    Some((least.parse().ok()?, most.parse().ok()?))
}

fn repetition(slot: &'static str) -> Option<(&'static str, (i64, i64), &'static str)> {
    let (rule, rest) = slot.split_once(' ')?;
    let (counts, separator) = rest.split_once(' ').unwrap_or((rest, ""));
    Some((rule, range(counts)?, separator))
}
