//! What the controls and fields of a form show.

use std::collections::HashMap;

use crate::symbols::checkbox;
use crate::xml::Element;

/// By id. The text only points to them.
pub fn controls(body: &Element) -> HashMap<String, String> {
    let controls = body.find_all("form").into_iter().flat_map(Element::elements);
    controls.filter_map(|control| Some((control.attribute("id")?.into_owned(), shown(control)?))).collect()
}

fn shown(control: &Element) -> Option<String> {
    let label = |holder: &Element| holder.attribute("label").unwrap_or_default().into_owned();
    let state = |holder: &Element, name: &str| {
        holder.attribute(&format!("current-{name}")).or(holder.attribute(name)).map(|state| state.into_owned())
    };
    let is_selected = |holder: &Element| state(holder, "selected").is_some_and(|selected| selected == "true");
    match control.name() {
        "checkbox" => {
            let is_ticked = state(control, "state").is_some_and(|state| state == "checked");
            Some(format!("{} {}", checkbox(is_ticked), label(control)))
        }
        "radio" => Some(format!("{} {}", checkbox(is_selected(control)), label(control))),
        "listbox" => Some(
            control.children("option").filter(|option| is_selected(option)).map(label).collect::<Vec<_>>().join(", "),
        ),
        "fixed-text" => Some(label(control)),
        "text" | "textarea" | "combobox" | "formatted-text" | "date" | "time" | "number" => state(control, "value"),
        _ => None,
    }
}

/// A box or a list that came from a Word form.
pub fn word_field(field: &Element) -> Option<String> {
    let values = |name: &'static str| {
        let named = field.children("param").filter(move |param| param.attribute("name").as_deref() == Some(name));
        named.filter_map(|param| param.attribute("value"))
    };
    let kind = field.attribute("type")?;
    if kind.ends_with("FORMCHECKBOX") {
        return Some(checkbox(values("Checkbox_Checked").any(|ticked| ticked == "true")).into());
    }
    let chosen = values("Dropdown_Selected").next().and_then(|rank| rank.parse().ok()).unwrap_or(0);
    values("Dropdown_ListEntry").nth(chosen).map(Into::into)
}
