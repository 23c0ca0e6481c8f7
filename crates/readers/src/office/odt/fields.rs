//! What fields and form controls show, where that is not the text inside them.

use std::collections::HashMap;

use crate::office::flow::{Look, Run};
use crate::office::xml::{Node, is_true};

/// What the start of a document declares.
pub(in crate::office) struct Declarations<'a> {
    /// By name.
    user_fields: HashMap<&'a str, &'a Node<'a>>,
    /// By id.
    controls: HashMap<&'a str, &'a Node<'a>>,
}

impl<'a> Declarations<'a> {
    pub(in crate::office) fn new(body: &'a Node<'a>) -> Self {
        let by = |group, key| {
            let nodes = body.all(group).flat_map(Node::below).filter(|node| !node.name.is_empty());
            nodes.filter_map(|node| Some((node.get(key)?, node))).collect()
        };
        Self { user_fields: by("user-field-decls", "name"), controls: by("forms", "id") }
    }

    /// What a field shows. Nothing if that is what it holds.
    pub(super) fn field(&self, field: &Node) -> Option<String> {
        let stated = |node: &Node, name| node.get(name).map(|_| node.label(name));
        match field.name {
            "variable-set" | "variable-input" | "user-field-get" | "database-next"
                if field.get("display") == Some("none") =>
            {
                Some(String::new())
            }
            "hidden-text" if is_hidden_by_condition(field, self) => Some(String::new()),
            "hidden-text" => stated(field, "string-value"),
            "conditional-text" => {
                let holds = self.holds(&field.label("condition"))?;
                stated(field, if holds { "string-value-if-true" } else { "string-value-if-false" })
            }
            "user-field-get" => stated(self.user_fields.get(field.get("name")?)?, "string-value"),
            _ => None,
        }
    }

    /// What a `draw:control` shows, with a space on each side.
    pub(in crate::office) fn control(&self, shape: &Node) -> Vec<Run> {
        let Some(control) = shape.get("control").and_then(|id| self.controls.get(id)) else {
            return Vec::new();
        };
        let first_of =
            |names: [&'static str; 2]| names.into_iter().find(|name| control.get(name).is_some());
        let state = |names| first_of(names).and_then(|name| control.get(name));
        let tick_box = match control.name {
            "checkbox" => Some(state(["current-state", "state"]) == Some("checked")),
            "radio" => Some(is_true(state(["current-selected", "selected"]))),
            _ => None,
        };
        let text = match control.name {
            "hidden" | "password" => String::new(),
            "checkbox" | "radio" | "button" | "fixed-text" | "frame" => control.label("label"),
            "listbox" => chosen(control),
            _ => first_of(["current-value", "value"])
                .map_or_else(|| control.text().into(), |name| control.label(name)),
        };
        // A control has colours and a font of its own.
        let look = Look { has_edges: true, ..Look::default() };
        let tick_box = tick_box.map(|is_ticked| Run::tick_box(is_ticked, look));
        tick_box.into_iter().chain([Run::words(format!(" {text} "), look)]).collect()
    }

    /// Whether a condition holds, if it is a value or compares two.
    fn holds(&self, condition: &str) -> Option<bool> {
        let condition = condition.trim_start_matches("ooow:");
        for (sign, wants_equal) in [("==", true), (" EQ ", true), ("!=", false), (" NEQ ", false)] {
            if let Some((left, right)) = condition.split_once(sign) {
                return Some((self.value(left)? == self.value(right)?) == wants_equal);
            }
        }
        Some(self.value(condition)?.parse::<f64>().ok()? != 0.0)
    }

    /// A number, a text in quotes or a user field, spelt so that equal values are equal texts.
    fn value(&self, term: &str) -> Option<String> {
        let term = term.trim();
        let number = |text: &str| text.parse::<f64>().ok().map(|number| number.to_string());
        if let Some(field) = self.user_fields.get(term) {
            let text = field.get("string-value").map(|_| field.label("string-value"));
            return text.or_else(|| number(field.get("value")?));
        }
        match term.to_ascii_lowercase().as_str() {
            "true" => number("1"),
            "false" => number("0"),
            _ => number(term).or_else(|| {
                let text = term.strip_prefix('"')?.strip_suffix('"')?;
                (!text.contains('"')).then(|| text.into())
            }),
        }
    }
}

/// A condition that is not understood is taken to be as it was when the file was saved.
pub(super) fn is_hidden_by_condition(node: &Node, declarations: &Declarations) -> bool {
    declarations.holds(&node.label("condition")).unwrap_or(is_true(node.get("is-hidden")))
}

/// The options that are chosen in a list: by the reader of the form, or else by its author.
fn chosen(list: &Node) -> String {
    let by = |name| {
        let options = list.all("option").filter(|option| is_true(option.get(name)));
        options.map(|option| option.label("label")).collect::<Vec<_>>().join(", ")
    };
    Some(by("current-selected"))
        .filter(|labels| !labels.is_empty())
        .unwrap_or_else(|| by("selected"))
}
