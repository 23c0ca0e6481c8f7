//! Fields, the values of a form, and formulas.

use document::Fault;

use super::group::Group;
use super::tree::Node;
use super::{Rtf, State};
use crate::office::flow::{Inline, Look, Run};

/// The values of `\fftype`.
const TICK_BOX: i32 = 1;
const DROP_DOWN: i32 = 2;
/// The `\ffres` of a control that has its default value.
const UNTOUCHED: i32 = 25;
/// How deep in its instruction a form's data may be.
const FORM_DEPTH: usize = 3;

impl<'a> Rtf<'a> {
    pub(super) fn field(&mut self, field: Group<'a>, state: State) -> Result<(), Fault> {
        let instruction = field.0.iter().enumerate().find_map(|(index, node)| match node {
            Node::Group(nodes) if Group(nodes).name() == "fldinst" => Some((index, nodes)),
            _ => None,
        });
        let Some((index, instruction)) = instruction else { return self.walk(field, state) };
        let result = Group(&field.0[index + 1..]);
        let look = (!self.is_unseen(&state)).then(|| state.letters.format(self.head).look());
        self.text.fields.begin();
        let words = instruction.iter().position(|node| matches!(node, Node::Word(_)));
        self.walk(Group(&instruction[words.map_or(0, |first| first + 1)..]), state)?;
        let mut drawn = None;
        if result.has_content() {
            self.text.inlines.extend(self.text.fields.separate());
            self.walk(result, state)?;
        } else if let Some((form, look)) =
            Group(instruction).find("formfield", FORM_DEPTH).zip(look)
        {
            drawn = self.form_value(form, look).map(Inline::Run);
        }
        if let Some(inline) = self.text.fields.end(look).or(drawn) {
            self.put(inline, &state);
        }
        Ok(())
    }

    /// What a tick box or a drop-down list shows.
    fn form_value(&self, form: Group, look: Look) -> Option<Run> {
        let data = form.groups().find(|data| data.number("fftype").is_some()).unwrap_or(form);
        let chosen = data.number("ffres").filter(|value| *value != UNTOUCHED);
        let value = chosen.or(data.number("ffdefres")).unwrap_or(0);
        match data.number("fftype")? {
            TICK_BOX => Some(Run::tick_box(value != 0, look)),
            DROP_DOWN => {
                let entry = data.all("ffl").nth(value.try_into().ok()?)?;
                Some(Run::exact(self.head.text(entry), look))
            }
            _ => None,
        }
    }

    /// Writes a part of a formula on one line. Gives whether `name` starts one.
    pub(super) fn formula(
        &mut self,
        name: &str,
        part: Group<'a>,
        state: State,
    ) -> Result<bool, Fault> {
        let sign = |name, usual: &str| {
            let settings = part.groups().next().filter(|first| first.name().ends_with("Pr"));
            let stated = settings.and_then(|settings| settings.child(name));
            stated.map_or(usual.into(), |stated| self.head.text(stated))
        };
        let (before, after) = match name {
            "moMath" | "moMathPara" => Default::default(),
            "mnum" => ("(".into(), ")/".into()),
            "mden" => ("(".into(), ")".into()),
            "mrad" => ("√(".into(), ")".into()),
            "mdeg" if part.has_content() => ("[".into(), "]".into()),
            "md" => (sign("mbegChr", "("), sign("mendChr", ")")),
            "mnary" => (sign("mchr", "∫"), String::new()),
            "me" | "mlim" if state.is_in_row => (String::new(), " ".into()),
            "mmr" | "meqArr" => (String::new(), "; ".into()),
            _ => return Ok(name.starts_with('m') && name.ends_with("Pr")),
        };
        let is_in_row =
            matches!(name, "mmr" | "meqArr") || name == "md" && part.all("me").nth(1).is_some();
        self.text(&before, &state);
        self.walk(part, State { is_in_row, ..state })?;
        self.text(&after, &state);
        Ok(true)
    }
}
