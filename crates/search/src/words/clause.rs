//! A clause before and after it is looked up.

use anyhow::Result;
use index::{Form, View};
use text::query::Clause;

pub struct Planned<'a> {
    /// Tells this clause's occurrences from the others'.
    pub number: u8,
    pub clause: &'a Clause,
    pub weight: f32,
    pub forms: Vec<Form>,
    /// As far as the vocabulary tells: of all its forms, and of the commonest.
    pub expected_matches: u32,
    pub commonest_form: u32,
}

impl<'a> Planned<'a> {
    pub fn new(view: &View, number: u8, clause: &'a Clause, weight: f32) -> Result<Self> {
        let forms = view.forms(&clause.pattern)?;
        let counts = forms.iter().map(|form| view.expected_matches(form));
        let (expected_matches, commonest_form) = (counts.clone().sum(), counts.max().unwrap_or(0));
        Ok(Self { number, clause, weight, forms, expected_matches, commonest_form })
    }
}

pub struct Matched<'a> {
    pub number: u8,
    pub clause: &'a Clause,
    /// Those that were found.
    pub forms: Vec<Form>,
    pub is_found: bool,
    /// Whether it was found as it was typed.
    pub has_exact: bool,
    /// The chunks that hold it, if it is required.
    pub required_in: Option<Vec<u32>>,
    /// Its weight times its inverse document frequency.
    pub worth: f32,
    /// The word that was taken in its place.
    pub meant: Option<String>,
}
