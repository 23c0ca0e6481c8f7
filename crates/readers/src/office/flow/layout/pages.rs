//! Lays out each section's body together with its headers and footers.

use std::collections::BTreeSet;
use std::mem;

use super::{Frame, Layout};
use crate::office::flow::area::{Area, Basis, Estimate};
use crate::office::flow::sight::{Layer, MAX_NEAR_LAYERS, Scene};
use crate::office::flow::{Block, Flow, Margin, Page, Program, Section};

/// A page may end when it is so full, to keep lines together.
const MIN_PAGE_FILL: f32 = 0.9;
/// Only text that fills less of its page, in the loose layout, surely needs no second one.
const SHORT_FILL: f32 = 1.0 / 3.0;

/// Marks the runs that a person would not see, and the headers and footers that a page shows.
pub(in crate::office::flow) fn judge(flow: &mut Flow) {
    let mut pages = Pages {
        program: flow.program,
        imprints: flow.margins.iter().map(|_| None).collect(),
        margins: &mut flow.margins,
        strays: Vec::new(),
    };
    flow.sections.iter_mut().for_each(|section| pages.judge(section));
}

struct Pages<'m> {
    program: Program,
    margins: &'m mut [Margin],
    /// For each margin that was laid out. That is done on the first page that has it.
    imprints: Vec<Option<Imprint>>,
    /// The layers that may be on any page.
    strays: Vec<Layer>,
}

/// What a header or a footer does to the pages that have it.
struct Imprint {
    layers: Vec<Layer>,
    /// At the most.
    height: f32,
}

impl Pages<'_> {
    fn judge(&mut self, section: &mut Section) {
        let page = section.page;
        let used: BTreeSet<usize> = section.margins.iter().map(|used| used.index).collect();
        let new = used.iter().filter(|index| self.imprints[**index].is_none());
        let mut new: Vec<_> =
            new.map(|&index| (index, mem::take(&mut self.margins[index].blocks))).collect();
        let scenes: Vec<Scene> =
            new.iter_mut().map(|(index, blocks)| self.lay_margin(*index, blocks, page)).collect();

        let (mut top, mut bottom) = (Estimate::exactly(page.top), page.height - page.bottom);
        let mut backdrop = Vec::new();
        for &index in &used {
            let Some(imprint) = &self.imprints[index] else { continue };
            backdrop.extend(imprint.layers.iter().take(MAX_NEAR_LAYERS + 1 - backdrop.len()));
            if self.margins[index].is_footer {
                bottom = bottom.min(page.height - page.footer - imprint.height);
            } else {
                top.loose = top.loose.max(page.header + imprint.height);
            }
        }

        let mut body = Layout::new(self.program, page, top, bottom * MIN_PAGE_FILL);
        body.blocks(&mut section.blocks, Frame::body(&page, Basis::Flow));
        self.strays.append(&mut body.strays);
        backdrop.extend(self.strays.iter().take(MAX_NEAR_LAYERS + 1));
        body.scene.judge(page.paper, page.height, &backdrop);
        let is_short = body.y.loose - top.loose <= (body.end - top.loose) * SHORT_FILL;
        let may_turn_page = body.breaks > 0 || !is_short;

        // The text of a header may stand on the body's shapes, and on those of the footer.
        backdrop.extend(body.scene.layers.iter().take(MAX_NEAR_LAYERS / 2).map(on_any_page));
        for mut scene in scenes {
            scene.judge(page.paper, page.height, &backdrop);
        }
        for (index, blocks) in new {
            self.margins[index].blocks = blocks;
        }
        for used in &section.margins {
            self.margins[used.index].is_shown |= may_turn_page || !used.skips_first_page;
        }
    }

    fn lay_margin<'f>(&mut self, index: usize, blocks: &'f mut [Block], page: Page) -> Scene<'f> {
        // A footer grows upwards, by a height that is not known yet.
        let start = if self.margins[index].is_footer {
            Estimate { tight: page.height * 0.75, loose: page.height }
        } else {
            Estimate::exactly(page.header)
        };
        let mut layout = Layout::new(self.program, page, start, f32::MAX);
        layout.blocks(blocks, Frame::body(&page, Basis::Page));
        let layers = layout.scene.layers.iter().map(on_any_page).collect();
        self.imprints[index] = Some(Imprint { layers, height: layout.y.loose - start.loose });
        layout.scene
    }
}

/// A layer whose place is on the page, and no longer bound to the text around its anchor.
fn on_any_page(layer: &Layer) -> Layer {
    let Area { top, bottom, basis, is_on_first_page, .. } = layer.area;
    let area = Area {
        top: Estimate::exactly(top.tight),
        bottom: Estimate::exactly(bottom.loose),
        basis: if basis == Basis::Flow && is_on_first_page { Basis::Page } else { basis },
        ..layer.area
    };
    Layer { area, ..*layer }
}
