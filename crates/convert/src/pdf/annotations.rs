//! What lies over a page: comments, the fields of a form, and readers' strikes.

use std::iter::successors;

use pdf_oxide::PdfDocument;
use pdf_oxide::object::Object;
use pdf_oxide::optional_content::decode_pdf_text_string;

use super::objects::{entry, items, numbers, string};
use crate::block::Block;
use crate::symbols::checkbox;

/// Fields can be each other's parents.
const MAX_ANCESTORS: usize = 16;
const PUSH_BUTTON_FLAG: i64 = 1 << 16;

/// A box to tick, or a radio button.
pub struct Checkbox {
    pub symbol: char,
    /// Two opposite corners.
    pub corners: Vec<f32>,
    /// What the form calls it. The page may print a better label beside it.
    pub name: String,
    /// Whether that is written for people, as a tooltip is.
    pub is_described: bool,
}

#[derive(Default)]
pub struct Annotations {
    pub blocks: Vec<Block>,
    pub checkboxes: Vec<Checkbox>,
    /// The left, the right and the height of each line.
    pub strikes: Vec<[f32; 3]>,
}

impl Annotations {
    pub fn of(pdf: &PdfDocument, page: &Object) -> Self {
        let mut all = Self::default();
        let list = entry(pdf, page, "Annots").unwrap_or(Object::Null);
        for annotation in items(&list).iter().filter_map(|reference| pdf.resolve_object(reference).ok()) {
            match entry(pdf, &annotation, "Subtype").as_ref().and_then(Object::as_name) {
                None | Some("Link" | "Popup") => continue,
                Some("Widget") => {
                    all.read_field(&Field::new(pdf, annotation));
                    continue;
                }
                Some("StrikeOut") => {
                    let corners = numbers(pdf, &annotation, "QuadPoints");
                    all.strikes.extend(
                        corners
                            .as_chunks()
                            .0
                            .iter()
                            .map(|[x1, y1, x2, y2, _, y3, _, y4]| [*x1, *x2, (y1 + y2 + y3 + y4) / 4.0]),
                    );
                }
                Some(_) => {}
            }
            all.add("Comment", &string(pdf, &annotation, "Contents").unwrap_or_default());
        }
        all
    }

    fn add(&mut self, label: &str, text: &str) {
        if !text.trim().is_empty() {
            self.blocks.push(Block::Paragraph(format!("{label}: {text}")));
        }
    }

    fn read_field(&mut self, field: &Field) {
        let tooltip = field.text("TU").filter(|tooltip| !tooltip.trim().is_empty());
        let name = tooltip.clone().or_else(|| field.text("T")).unwrap_or_else(|| "Field".into());
        if field.text("FT").as_deref() != Some("Btn") {
            return self.add(&name, &field.values().join(", "));
        }
        if field.inherited("Ff").and_then(|flags| flags.as_integer()).unwrap_or(0) & PUSH_BUTTON_FLAG != 0 {
            return;
        }
        // The buttons of a group share a name and a value, and each has a state of its own for being on.
        let own_state = field.on_state();
        let is_ticked = match field.text("AS") {
            Some(shown) => shown != "Off",
            None => field
                .text("V")
                .is_some_and(|value| value != "Off" && own_state.as_ref().is_none_or(|own| *own == value)),
        };
        let choice =
            own_state.or(field.text("AS")).filter(|state| !["Yes", "On", "Off", "1"].contains(&state.as_str()));
        self.checkboxes.push(Checkbox {
            symbol: checkbox(is_ticked),
            corners: numbers(field.pdf, &field.lineage[0], "Rect"),
            name: choice.map_or(name.clone(), |choice| format!("{name}: {choice}")),
            is_described: tooltip.is_some(),
        });
    }
}

struct Field<'a> {
    pdf: &'a PdfDocument,
    /// Its widget, then the fields that it inherits from.
    lineage: Vec<Object>,
}

fn text_of(object: &Object) -> Option<String> {
    object.as_string().map(decode_pdf_text_string).or(object.as_name().map(str::to_owned))
}

impl<'a> Field<'a> {
    fn new(pdf: &'a PdfDocument, widget: Object) -> Self {
        Self {
            pdf,
            lineage: successors(Some(widget), |child| entry(pdf, child, "Parent")).take(MAX_ANCESTORS).collect(),
        }
    }

    fn inherited(&self, key: &str) -> Option<Object> {
        self.lineage.iter().find_map(|holder| entry(self.pdf, holder, key))
    }

    fn text(&self, key: &str) -> Option<String> {
        text_of(&self.inherited(key)?)
    }

    fn on_state(&self) -> Option<String> {
        let looks = entry(self.pdf, &entry(self.pdf, &self.lineage[0], "AP")?, "N")?;
        let Object::Dictionary(states) = looks else { return None };
        states.into_keys().filter(|state| state != "Off").min()
    }

    /// What was typed or chosen. A list may store a code, and show something else for it.
    fn values(&self) -> Vec<String> {
        let [values, options] = ["V", "Opt"].map(|key| self.inherited(key).unwrap_or(Object::Null));
        let shown = |value: String| {
            let mut pairs = items(&options).iter().filter_map(|option| self.pdf.resolve_object(option).ok());
            let pair = pairs.find(|pair| items(pair).first().and_then(text_of).as_ref() == Some(&value));
            pair.and_then(|pair| text_of(items(&pair).last()?)).unwrap_or(value)
        };
        items(&values).iter().filter_map(text_of).map(shown).collect()
    }
}
