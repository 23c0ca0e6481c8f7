//! What a paragraph holds: runs, and the links, controls and changes around them.

use document::Fault;

use super::{Context, Word, choice, is_on};
use crate::office::flow::{Inline, Look, Run};
use crate::office::word::{RunFormat, address};
use crate::office::xml::Node;
use crate::symbols;

/// A paragraph while it is gathered.
pub(super) struct Line<'c> {
    pub(super) context: Context<'c>,
    /// What the paragraph's style says about its runs.
    pub(super) style: RunFormat<'c>,
    /// What the table's style and the document's defaults say.
    pub(super) base: RunFormat<'c>,
    pub(super) inlines: Vec<Inline>,
}

impl Line<'_> {
    pub(super) fn put(&mut self, text: impl Into<String>, look: Look) {
        self.inlines.push(Inline::Run(Run::exact(text, look)));
    }
}

impl<'a> Word<'a, '_> {
    pub(super) fn inlines(&mut self, parent: &Node, line: &mut Line) -> Result<(), Fault> {
        parent.elements().try_for_each(|node| self.inline(node, line))
    }

    pub(super) fn inline(&mut self, node: &Node, line: &mut Line) -> Result<(), Fault> {
        match node.name {
            "r" => self.run(node, line)?,
            "del" | "moveFrom" => self.hide(node),
            "hyperlink" => {
                let address = line.context.links.address(node.link()).map(|address| {
                    match node.get("anchor") {
                        Some(_) => format!("{address}#{}", node.label("anchor")),
                        None => address.into(),
                    }
                });
                self.link(node, address, line)?;
            }
            "fldSimple" => self.link(node, address(&node.label("instr")), line)?,
            "sdt" => self.control(node, line)?,
            "oMath" => self.formula(node, line)?,
            "oMathPara" => {
                for (index, formula) in node.all("oMath").enumerate() {
                    line.inlines.extend((index > 0).then_some(Inline::LineBreak));
                    self.formula(formula, line)?;
                }
            }
            "AlternateContent" => choice(node).map_or(Ok(()), |form| self.inlines(form, line))?,
            "altChunk" => self.embed(node, line.context),
            // Some programs nest them, and Word gives each its line.
            "p" => {
                self.inlines(node, line)?;
                line.inlines.push(Inline::LineBreak);
            }
            name if name.ends_with("Pr") => {}
            _ => self.inlines(node, line)?,
        }
        Ok(())
    }

    /// The format of a run or of a paragraph's mark, with all levels of style.
    pub(super) fn run_format<'n>(&self, run: &'n Node<'n>, line: &Line<'n>) -> RunFormat<'n>
    where
        'a: 'n,
    {
        let named = run.all("rPr").find_map(|own| own.value("rStyle"));
        let style = self.styles.get("character", named, None).run;
        RunFormat::of(run, self.theme).or(style.toggling(line.style)).or(line.base)
    }

    fn link(&mut self, node: &Node, address: Option<String>, line: &mut Line) -> Result<(), Fault> {
        line.inlines.extend(address.is_some().then_some(Inline::LinkStart));
        self.inlines(node, line)?;
        line.inlines.extend(address.map(Inline::LinkEnd));
        Ok(())
    }

    /// A content control shows what it holds. A tick box may be drawn with any two signs.
    fn control(&mut self, control: &Node, line: &mut Line) -> Result<(), Fault> {
        let start = line.inlines.len();
        self.inlines(control, line)?;
        let Some(tick_box) = control.at(&["sdtPr", "checkbox"]) else { return Ok(()) };
        if let [Inline::Run(run)] = &mut line.inlines[start..]
            && let [sign] = run.text.chars().collect::<Vec<_>>()[..]
            && symbols::tick_box(sign).is_none()
        {
            *run = Run::tick_box(tick_box.child("checked").is_some_and(is_on), run.look);
        }
        Ok(())
    }

    pub(super) fn run(&mut self, run: &Node, line: &mut Line) -> Result<(), Fault> {
        let format = self.run_format(run, line);
        run.elements().try_for_each(|node| self.run_content(node, &format, line))
    }

    fn run_content(
        &mut self,
        node: &Node,
        format: &RunFormat,
        line: &mut Line,
    ) -> Result<(), Fault> {
        let look = format.look();
        match node.name {
            "rPr" => {}
            "fldChar" => self.field_mark(node, format, line),
            "instrText" => self.fields.instruct(&node.text()),
            "t" if self.fields.is_in_instruction() => {
                self.fields.instruct(&node.text());
                self.hide(node);
            }
            _ if format.vanishes == Some(true) || self.fields.is_in_instruction() => {
                self.hide(node)
            }
            "delText" => self.hide(node),
            "t" => line.put(format.shown(&node.text()), look),
            "sym" | "symEx" => line.put(symbol(node), look),
            "tab" | "ptab" => line.put("\t", look),
            "noBreakHyphen" => line.put("-", look),
            "br" if node.get("type") == Some("page") => line.inlines.push(Inline::PageBreak),
            "br" | "cr" => line.inlines.push(Inline::LineBreak),
            "footnoteReference" | "endnoteReference" | "commentReference" => {
                line.inlines.extend(self.note(node)?);
            }
            "drawing" => self.drawings(node, line)?,
            "pict" | "object" => self.vml(node, line)?,
            "ruby" => {
                node.all("rubyBase").try_for_each(|base| self.inlines(base, line))?;
                node.all("rt").try_for_each(|reading| self.bracketed(reading, ["(", ")"], line))?;
            }
            "AlternateContent" => {
                let mut nodes = choice(node).into_iter().flat_map(Node::elements);
                nodes.try_for_each(|node| self.run_content(node, format, line))?;
            }
            _ => self.inline(node, line)?,
        }
        Ok(())
    }
}

/// The sign that a `sym` or a `symEx` names by its font and its code.
fn symbol(node: &Node) -> String {
    let code = node.get("char").and_then(|code| u32::from_str_radix(code, 16).ok());
    let letter = code.and_then(char::from_u32).unwrap_or(char::REPLACEMENT_CHARACTER);
    symbols::unicode(&node.label("font"), &letter.to_string()).into_owned()
}
