//! Tells the builder what a judged flow shows, and what it hides.

use std::collections::HashSet;
use std::mem;

use document::{Aside, Baseline, Builder, Fault, Fragment, Link, Role, Row, Style};

use super::{Block, Cell, Drawing, Flow, Inline, Judged, Paragraph, Run};
use crate::{pictures, symbols};

/// Text that is moved up or down by this share of its size no longer reads as part of its line.
const MIN_SHIFT: f32 = 0.18;

impl Judged {
    /// Whether it shows any words, apart from those in pictures.
    pub(in crate::office) fn has_text(&self) -> bool {
        let Self(Flow { sections, margins, .. }) = self;
        let mut shown = margins.iter().filter(|margin| margin.is_shown);
        sections.iter().any(|section| has_text(&section.blocks))
            || shown.any(|margin| has_text(&margin.blocks))
    }

    /// `pictures` are the words of each picture, which go where its drawing stands.
    pub(in crate::office) fn write(
        &self,
        pictures: Vec<Fragment>,
        out: &mut Builder,
    ) -> Result<(), Fault> {
        let Self(flow) = self;
        let mut writer = Writer { out, notes: Vec::new(), pictures };
        writer.margins(flow, false)?;
        for (index, section) in flow.sections.iter().enumerate() {
            if index > 0 {
                writer.out.break_page()?;
            }
            writer.blocks(&section.blocks)?;
        }
        writer.margins(flow, true)?;
        writer.notes()?;
        pictures::append(writer.pictures, self.has_text(), out);
        Ok(())
    }
}

fn has_text(blocks: &[Block]) -> bool {
    let is_shown = |run: &Run| !run.is_hidden && !run.text.trim().is_empty();
    let says_something = |inline: &Inline| match inline {
        Inline::Run(run) => is_shown(run),
        Inline::Note(blocks) | Inline::Comment { blocks, .. } => has_text(blocks),
        Inline::Drawing(drawing) => {
            drawing.shapes.iter().any(|shape| !shape.figure.is_empty() || has_text(&shape.blocks))
        }
        _ => false,
    };
    blocks.iter().any(|block| match block {
        Block::Paragraph(paragraph) => {
            paragraph.label.as_deref().is_some_and(is_shown)
                || paragraph.inlines.iter().any(says_something)
        }
        Block::Table(rows) => rows.iter().flatten().any(|cell| has_text(&cell.content.blocks)),
        Block::Group(group) => has_text(&group.blocks),
    })
}

struct Writer<'f, 'o> {
    out: &'o mut Builder,
    /// Those that were referred to so far.
    notes: Vec<Note<'f>>,
    /// Each is emptied once it is written.
    pictures: Vec<Fragment>,
}

#[derive(Clone, Copy)]
struct Note<'f> {
    blocks: &'f [Block],
    /// The author, if it is a comment.
    by: Option<&'f str>,
}

impl<'f> Writer<'f, '_> {
    /// The headers or the footers, each wording once.
    fn margins(&mut self, flow: &'f Flow, are_footers: bool) -> Result<(), Fault> {
        let mut wordings = HashSet::new();
        for margin in flow.margins.iter().filter(|margin| margin.is_footer == are_footers) {
            if !margin.is_shown {
                hide(&margin.blocks, self.out);
                continue;
            }
            let text = self.apart(&margin.blocks)?;
            if wordings.insert(text.text().to_owned()) {
                self.out.insert(&text);
            }
        }
        Ok(())
    }

    /// A note may refer to further ones.
    fn notes(&mut self) -> Result<(), Fault> {
        let mut number = 0;
        while let Some(&note) = self.notes.get(number) {
            number += 1;
            let text = self.apart(note.blocks)?;
            self.out.begin(Role::Note(number));
            match note.by {
                Some(_) => self.out.aside(Aside::Comment { by: note.by, on: None }, &text),
                None => self.out.insert(&text),
            }
            self.out.begin(Role::Body);
        }
        Ok(())
    }

    fn apart(&mut self, blocks: &'f [Block]) -> Result<Fragment, Fault> {
        let around = self.out.suspend();
        self.blocks(blocks)?;
        Ok(self.out.resume(around))
    }

    fn blocks(&mut self, mut blocks: &'f [Block]) -> Result<(), Fault> {
        while let Some(block) = blocks.split_off_first() {
            match block {
                Block::Paragraph(paragraph) => {
                    self.paragraph(paragraph)?;
                    if let Some(level) = paragraph.heading.filter(|_| paragraph.is_collapsed) {
                        let (under, rest) = blocks.split_at(length_of_chapter(blocks, level));
                        let text = self.apart(under)?;
                        self.out.aside(Aside::Collapsed, &text);
                        blocks = rest;
                    }
                }
                Block::Table(rows) => {
                    let rows =
                        rows.iter().map(|cells| self.row(cells)).collect::<Result<_, _>>()?;
                    self.out.table(rows)?;
                }
                Block::Group(group) => self.blocks(&group.blocks)?,
            }
        }
        Ok(())
    }

    fn row(&mut self, cells: &'f [Cell]) -> Result<Row, Fault> {
        cells.iter().map(|cell| Ok((cell.column, self.apart(&cell.content.blocks)?))).collect()
    }

    fn paragraph(&mut self, paragraph: &'f Paragraph) -> Result<(), Fault> {
        let label = self.label(paragraph.label.as_deref())?;
        match (paragraph.heading, paragraph.depth) {
            (Some(level), _) => {
                self.out.end_paragraph();
                self.out.begin(Role::Heading { level, label: &label });
            }
            (None, Some(depth)) => self.out.begin(Role::Item { depth, label: &label }),
            (None, None) => self.out.end_paragraph(),
        }
        let level_rise = level_rise(paragraph);
        let (mut links, mut floating): (Vec<Link>, Vec<&Drawing>) = Default::default();
        for inline in &paragraph.inlines {
            match inline {
                Inline::Run(run) => self.run(run, level_rise)?,
                Inline::LineBreak => self.out.break_line(),
                Inline::PageBreak => self.out.break_page()?,
                Inline::LinkStart => links.push(self.out.open_link()),
                Inline::LinkEnd(address) => {
                    if let Some(link) = links.pop() {
                        self.out.close_link(link, address)?;
                    }
                }
                Inline::Note(blocks) => self.refer(Note { blocks, by: None })?,
                Inline::Comment { by, blocks } => self.refer(Note { blocks, by: Some(by) })?,
                Inline::Drawing(drawing) if drawing.anchor.is_some() => floating.push(drawing),
                Inline::Drawing(drawing) => self.drawing(drawing)?,
            }
        }
        self.out.begin(Role::Body);
        if paragraph.depth.is_some() && paragraph.heading.is_none() {
            self.out.end_line();
        } else {
            self.out.end_paragraph();
        }
        // They come after the paragraph, so as not to cut a sentence or a number in two.
        floating.into_iter().try_for_each(|drawing| self.drawing(drawing))
    }

    /// Empty for a plain bullet.
    fn label(&mut self, label: Option<&Run>) -> Result<String, Fault> {
        let Some(label) = label else { return Ok(String::new()) };
        let around = self.out.suspend();
        self.run(label, label.look.rise)?;
        Ok(self.out.resume(around).text().into())
    }

    fn refer(&mut self, note: Note<'f>) -> Result<(), Fault> {
        self.notes.push(note);
        self.out.note_reference(self.notes.len())
    }

    fn run(&mut self, run: &Run, level_rise: f32) -> Result<(), Fault> {
        if run.is_hidden {
            self.out.hide(&run.text);
            // It leaves a gap between its neighbours.
            if !run.look.is_too_small() {
                self.out.space();
            }
            return Ok(());
        }
        let shift = (run.look.rise - level_rise) / run.look.size;
        let baseline = match run.look.style.baseline {
            Baseline::Level if shift >= MIN_SHIFT => Baseline::Raised,
            Baseline::Level if shift <= -MIN_SHIFT => Baseline::Lowered,
            stated => stated,
        };
        let style = Style { baseline, ..run.look.style };
        for piece in run.text.split_inclusive(|sign| symbols::tick_box(sign).is_some()) {
            let mut letters = piece.chars();
            let tick_box = letters.next_back().and_then(symbols::tick_box);
            let text = if tick_box.is_some() { letters.as_str() } else { piece };
            if run.is_exact {
                self.out.exact(text, style)?;
            } else {
                self.out.words(text, style)?;
            }
            if let Some(is_ticked) = tick_box {
                self.out.tick_box(is_ticked)?;
            }
        }
        Ok(())
    }

    fn drawing(&mut self, drawing: &'f Drawing) -> Result<(), Fault> {
        // A picture in a line parts the words on its two sides.
        self.out.space();
        for shape in &drawing.shapes {
            let text = self.apart(&shape.blocks)?;
            self.out.insert(&text);
            self.out.insert(&shape.figure);
        }
        for words in self.pictures.get_mut(drawing.pictures.clone()).unwrap_or_default() {
            self.out.insert(&mem::take(words));
        }
        Ok(())
    }
}

/// How many of the blocks stand under a heading of this level.
fn length_of_chapter(blocks: &[Block], level: usize) -> usize {
    let is_next = |block: &Block| match block {
        Block::Paragraph(paragraph) => paragraph.heading.is_some_and(|other| other <= level),
        _ => false,
    };
    blocks.iter().position(is_next).unwrap_or(blocks.len())
}

/// The rise of a paragraph's ordinary text. Converters from PDF move whole lines.
fn level_rise(paragraph: &Paragraph) -> f32 {
    let shown = paragraph.runs().filter(|run| !run.is_hidden && !run.text.trim().is_empty());
    let rises = shown.map(|run| run.look.rise);
    rises.min_by(|one, other| one.abs().total_cmp(&other.abs())).unwrap_or(0.0)
}

/// Counts all text in some blocks as hidden.
pub(in crate::office) fn hide(blocks: &[Block], out: &mut Builder) {
    for block in blocks {
        let inlines = match block {
            Block::Paragraph(paragraph) => &paragraph.inlines,
            Block::Table(rows) => {
                rows.iter().flatten().for_each(|cell| hide(&cell.content.blocks, out));
                continue;
            }
            Block::Group(group) => {
                hide(&group.blocks, out);
                continue;
            }
        };
        for inline in inlines {
            match inline {
                Inline::Run(run) => out.hide(&run.text),
                Inline::Note(blocks) | Inline::Comment { blocks, .. } => hide(blocks, out),
                Inline::Drawing(drawing) => {
                    drawing.shapes.iter().for_each(|shape| hide(&shape.blocks, out));
                }
                _ => {}
            }
        }
    }
}
