//! An OpenDocument presentation: slides in their order, each with its notes and its comments.

mod figure;
mod object;
mod outline;
mod shapes;
mod table;
#[cfg(test)]
mod tests;
mod text;

use std::collections::{HashMap, HashSet};

use document::{Aside, Fault};

pub(super) use self::object::plot;
use self::shapes::Painter;
use crate::office::drawing::{self, Paint, Presence, Rect, Scene, Shades, charge};
use crate::office::odt::styles::{Style, Styles, length};
use crate::office::package::Package;
use crate::office::xml::Node;
use crate::reading::Reading;

/// In bytes, what an element of a master counts as each time that a slide shows it.
const COST_OF_ELEMENT: usize = 16;
/// The placeholders of a master that a slide may show, each after `display-`.
const MARGINS: [&str; 4] = ["header", "footer", "date-time", "page-number"];

/// `content` and `shared` are the roots of `content.xml` and `styles.xml`.
pub(super) fn read(
    content: &Node,
    shared: &Node,
    package: &mut Package,
    reading: &mut Reading,
) -> Result<(), Fault> {
    let body = content.at(&["body", "presentation"]).ok_or(Fault::Damaged)?;
    let deck = Deck::new(body, content, shared);
    for page in body.all("page") {
        drawing::write_slide(package, reading, |number, package, reading| {
            Slide::new(&deck, page, number).write(package, reading)
        })?;
    }
    Ok(())
}

/// What all slides share.
struct Deck<'a> {
    /// As slides see them, and as masters do.
    styles: Styles<'a>,
    master_styles: Styles<'a>,
    /// By name.
    masters: HashMap<&'a str, &'a Node<'a>>,
    /// The texts of headers, footers and dates, by name.
    declarations: HashMap<&'a str, &'a Node<'a>>,
    hidden_layers: HashSet<&'a str>,
    /// What each `href` says, by how it is written.
    targets: HashMap<&'a str, String>,
    page_count: usize,
}

impl<'a> Deck<'a> {
    fn new(body: &'a Node<'a>, content: &'a Node<'a>, shared: &'a Node<'a>) -> Self {
        let named = |node: &'a Node<'a>| Some((node.get("name")?, node));
        let sets = |name| shared.all("master-styles").flat_map(move |group| group.all(name));
        let layers = sets("layer-set").flat_map(Node::elements);
        let hidden_layers = layers.filter(|layer| is_undisplayed(layer));
        let declarations = body.elements().filter(|node| node.name.ends_with("-decl"));
        let target = |node: &'a Node<'a>| Some((node.get("href")?, node.label("href")));
        let linking = body.below().chain(shared.below()).filter(|node| !node.name.is_empty());
        let mut master_styles = Styles::new(shared, content);
        master_styles.is_in_body = false;
        Self {
            styles: Styles::new(shared, content),
            master_styles,
            masters: sets("master-page").filter_map(named).collect(),
            declarations: declarations.filter_map(named).collect(),
            hidden_layers: hidden_layers.filter_map(|layer| layer.get("name")).collect(),
            targets: linking.filter_map(target).collect(),
            page_count: body.all("page").count(),
        }
    }

    /// The address or the part that an element links to.
    fn target(&self, node: &Node) -> Option<&str> {
        self.targets.get(node.get("href")?).map(String::as_str).filter(|target| !target.is_empty())
    }
}

struct Slide<'a> {
    deck: &'a Deck<'a>,
    page: &'a Node<'a>,
    master: Option<&'a Node<'a>>,
    style: Style<'a>,
    number: u32,
    /// By the id of a shape, whether it moves or changes its colour.
    animated: HashMap<&'a str, bool>,
}

impl<'a> Slide<'a> {
    fn new(deck: &'a Deck<'a>, page: &'a Node<'a>, number: u32) -> Self {
        let mut animated = HashMap::new();
        let timing =
            page.elements().filter(|node| matches!(node.name, "par" | "seq" | "animations"));
        for step in timing.flat_map(Node::below).filter(|step| !step.name.is_empty()) {
            if let Some(id) = step.get("targetElement").or(step.get("shape-id")) {
                *animated.entry(id).or_default() |=
                    matches!(step.name, "animateMotion" | "animateColor" | "animateTransform");
            }
        }
        let master = page.get("master-page-name").and_then(|name| deck.masters.get(name)).copied();
        Self { deck, page, master, style: deck.styles.of(page, "drawing-page"), number, animated }
    }

    /// Says whether the slide itself has text.
    fn write(&self, package: &mut Package, reading: &mut Reading) -> Result<bool, Fault> {
        let is_hidden = self.style.get("visibility") == Some("hidden");
        let presence = Presence { is_hidden, ..Presence::default() };
        let backdrop = Presence { is_backdrop: true, ..presence };
        let Deck { styles, master_styles, .. } = self.deck;
        let mut scene = Scene::on_slide(self.size());
        scene.paint_background(self.background());
        if let Some(master) = self.master.filter(|_| !is_hidden) {
            let cost =
                master.below().map(|node| COST_OF_ELEMENT + node.raw.len() / COST_OF_ELEMENT);
            charge(cost.sum(), reading)?;
            let scene = &mut scene;
            let mut painter =
                Painter { slide: self, styles: master_styles, scene, package, reading };
            painter.add_all(master.elements().filter(|shape| self.shows(shape)), backdrop)?;
        }
        let mut painter = Painter { slide: self, styles, scene: &mut scene, package, reading };
        painter.add_all(self.page.elements(), presence)?;
        let has_text = scene.write(package, reading)?;

        let notes = self.page.all("notes").flat_map(Node::elements);
        let notes = notes.filter(|shape| {
            matches!(shape.get("class"), None | Some("notes")) && !is_page_number(shape)
        });
        let mut scene = Scene::default();
        Painter { slide: self, styles, scene: &mut scene, package, reading }
            .add_all(notes, backdrop)?;
        scene.write_aside(Aside::Notes, package, reading)?;

        for comment in self.page.all("annotation") {
            let mut scene = Scene::default();
            Painter { slide: self, styles, scene: &mut scene, package, reading }
                .add_comment(comment, presence)?;
            let author = comment.child("creator").map(Node::text);
            reading.out.spend(author.as_deref().map_or(0, str::len))?;
            scene.write_aside(
                Aside::Comment { by: author.as_deref(), on: None },
                package,
                reading,
            )?;
        }
        Ok(has_text)
    }

    fn size(&self) -> Option<Rect> {
        let name = self.master?.get("page-layout-name")?;
        let layout = self.deck.master_styles.find("page-layout", name)?;
        let side = |name| length(layout.child("page-layout-properties")?.get(name)?);
        Some(Rect::sized(side("page-width")?, side("page-height")?))
    }

    /// Its own, or else its master's.
    fn background(&self) -> Option<Paint<'a>> {
        let is_painted = |paint: &Paint| !matches!(paint, Paint::Shades(Shades::CLEAR));
        let own = self.deck.paint(&self.style, "drawing-page-properties").filter(is_painted);
        if own.is_some() {
            return own;
        }
        let style = self.deck.master_styles.of(self.master?, "drawing-page");
        match self.deck.paint(&style, "drawing-page-properties") {
            // Programs differ on whether they heed this.
            Some(_) if self.style.get("background-visible") == Some("false") => {
                Some(Paint::Shades(Shades::UNKNOWN))
            }
            paint => paint,
        }
    }

    /// Whether a shape of the master shows on it.
    fn shows(&self, shape: &Node) -> bool {
        let setting = |name: &str| self.style.get(name).map(|value| value == "true");
        setting("background-objects-visible") != Some(false)
            && match shape.get("class") {
                None => true,
                Some(class) if MARGINS.contains(&class) => {
                    setting(&format!("display-{class}")).unwrap_or(class != "page-number")
                }
                Some(_) => false,
            }
    }

    /// What a field shows, if it is one that the slide fills in.
    fn field(&self, name: &str) -> Option<String> {
        Some(match name {
            "page-number" => self.number.to_string(),
            "page-count" => self.deck.page_count.to_string(),
            "page-name" => self.page.label("name"),
            "header" | "footer" | "date-time" => {
                let used = self.page.get(&format!("use-{name}-name"));
                let declaration = used.and_then(|used| self.deck.declarations.get(used));
                // Today's date is not in the file.
                let fixed = declaration.filter(|text| text.get("source") != Some("current-date"));
                fixed.map(|text| text.text().into()).unwrap_or_default()
            }
            _ => return None,
        })
    }
}

/// Whether a shape or a layer is kept off the screen.
fn is_undisplayed(node: &Node) -> bool {
    matches!(node.get("display"), Some("none" | "printer"))
}

/// Whether a shape says nothing but the number of its page.
fn is_page_number(shape: &Node) -> bool {
    shape.find("page-number").is_some_and(|field| field.text().trim() == shape.text().trim())
}
