//! Slides in their order, each with its speaker's notes and its comments.

mod remarks;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

use document::Fault;

use self::remarks::Authors;
use crate::office::drawing::{self, Animated, Context, Rect, Scene, Surroundings, Templates};
use crate::office::package::{Links, Package};
use crate::office::theme::Theme;
use crate::office::xml::{self, Node};
use crate::reading::Reading;

/// Going through a parsed layout costs about this much less than unpacking it.
const REUSE_DISCOUNT: usize = 16;

pub(super) fn read(
    root: &Node,
    links: &Links,
    package: &mut Package,
    reading: &mut Reading,
) -> Result<(), Fault> {
    let ids = root.child("sldIdLst").into_iter().flat_map(|list| list.all("sldId"));
    let slides: Vec<Option<&str>> = ids.map(|id| links.by_id(id.link())).collect();
    let sources = template_sources(&slides, package, reading)?;
    let table_styles = package.optional(links.by_type("tableStyles"), reading)?;
    let deck = Deck {
        root,
        templates: sources
            .iter()
            .filter_map(|(name, source)| Some((&**name, source.parse()?)))
            .collect(),
        table_styles: xml::parse(&table_styles).unwrap_or_default(),
        authors: Authors::read(links, package, reading)?,
    };
    for part in slides {
        drawing::write_slide(package, reading, |number, package, reading| {
            deck.slide(part.ok_or(Fault::Damaged)?, number, package, reading)
        })?;
    }
    Ok(())
}

/// A layout or a master as it is written.
struct Source {
    xml: String,
    links: Links,
    theme: Theme,
}

impl Source {
    fn parse(&self) -> Option<Template<'_>> {
        Some(Template { root: xml::parse(&self.xml).ok()?, source: self })
    }
}

struct Template<'a> {
    root: Node<'a>,
    source: &'a Source,
}

/// The layouts and masters that the slides use, by name. Those that are damaged are left out.
fn template_sources(
    slides: &[Option<&str>],
    package: &mut Package,
    reading: &mut Reading,
) -> Result<HashMap<String, Source>, Fault> {
    let mut sources = HashMap::new();
    for slide in slides.iter().flatten() {
        let mut part = slide.to_string();
        for kind in ["slideLayout", "slideMaster"] {
            let mut load = || {
                let Some(name) = package.links(&part, reading)?.by_type(kind).map(String::from)
                else {
                    return Ok(None);
                };
                if !sources.contains_key(&name) {
                    let (xml, links) =
                        (package.xml(&name, reading)?, package.links(&name, reading)?);
                    let theme = Theme::read(&links, package, reading)?;
                    sources.insert(name.clone(), Source { xml, links, theme });
                    return Ok(Some(name));
                }
                Ok(None)
            };
            match load() {
                Ok(Some(name)) => part = name,
                Ok(None) | Err(Fault::Damaged) => break,
                Err(fault) => return Err(fault),
            }
        }
    }
    Ok(sources)
}

/// What all slides share.
struct Deck<'a> {
    root: &'a Node<'a>,
    templates: HashMap<&'a str, Template<'a>>,
    table_styles: Node<'a>,
    authors: Authors,
}

/// A slide, its layout or its master.
struct Sheet<'a> {
    root: &'a Node<'a>,
    links: &'a Links,
}

impl Deck<'_> {
    /// Says whether the slide itself has text.
    fn slide(
        &self,
        part: &str,
        number: u32,
        package: &mut Package,
        reading: &mut Reading,
    ) -> Result<bool, Fault> {
        let (xml, links) = (package.xml(part, reading)?, &package.links(part, reading)?);
        let slide = &xml::parse(&xml)?;
        if is_off(slide, "show") {
            drawing::hide(slide, reading);
            remarks::hide(links, package, reading)?;
            return Ok(false);
        }
        let shapes = slide.find("spTree").ok_or(Fault::Damaged)?;
        let template = |links: &Links, kind| self.templates.get(links.by_type(kind)?);
        let layout = template(links, "slideLayout");
        let master = layout.and_then(|layout| template(&layout.source.links, "slideMaster"));
        // From the top down.
        let mut sheets = vec![Sheet { root: slide, links }];
        for Template { root, source } in layout.into_iter().chain(master) {
            drawing::charge(source.xml.len() / REUSE_DISCOUNT, reading)?;
            sheets.push(Sheet { root, links: &source.links });
        }

        let theme = &mapped(master.map_or(&package.theme, |master| &master.source.theme), &sheets);
        let slide_number =
            Some(self.root.number("firstSlideNum").unwrap_or(1) + i64::from(number) - 1);
        let context = |links| Context { links, theme, slide_number };
        let [layout, master] =
            [layout, master].map(|template| template.map(|template| &template.root));
        let templates = &Templates::new(layout, master, self.root, &self.table_styles);
        let animated = Animated::on(slide);

        let mut scene = Scene::on_slide(self.size());
        let backgrounds =
            sheets.iter().filter_map(|sheet| Some((sheet.root.at(&["cSld", "bg"])?, sheet)));
        for (index, (background, sheet)) in backgrounds.enumerate() {
            // Through one without a fill, some programs show white, and others the next.
            if background.at(&["bgPr", "noFill"]).is_none() {
                let around = Surroundings::new(context(sheet.links), templates, None);
                scene.add_background(background, index == 0, around);
                break;
            }
        }
        let showing_through =
            sheets.windows(2).take_while(|pair| !is_off(pair[0].root, "showMasterSp")).count();
        for sheet in sheets[1..=showing_through].iter().rev() {
            if let Some(shapes) = sheet.root.at(&["cSld", "spTree"]) {
                scene.add(shapes, Surroundings::new(context(sheet.links), templates, None));
            }
        }
        scene.add(shapes, Surroundings::new(context(links), templates, Some(&animated)));
        let has_text = scene.write(package, reading)?;
        remarks::notes(links, package, reading)?;
        remarks::comments(links, &self.authors, package, reading)?;
        Ok(has_text)
    }

    fn size(&self) -> Option<Rect> {
        let side = |name| drawing::length(self.root.child("sldSz")?, name);
        Some(Rect::sized(side("cx")?, side("cy")?))
    }
}

/// The theme under the colour map of the topmost sheet that has one.
fn mapped(theme: &Theme, sheets: &[Sheet]) -> Theme {
    let map = sheets.iter().find_map(|sheet| {
        sheet.root.at(&["clrMapOvr", "overrideClrMapping"]).or(sheet.root.child("clrMap"))
    });
    map.map_or_else(|| theme.clone(), |map| theme.mapped(map))
}

/// Whether a setting that is on by default is turned off.
fn is_off(node: &Node, setting: &str) -> bool {
    matches!(node.get(setting), Some("0" | "false"))
}
