//! A page as a browser shows it, with no script run and nothing fetched.

mod css;
mod look;
#[cfg(test)]
mod tests;
mod tree;

use document::Fault;
use encoding_rs::Encoding;

use self::css::Sheet;
use self::look::Look;
use self::tree::{MAX_DEPTH, Node};
use super::reading::Reading;
use super::text;
use document::{Role, Row, Style};

pub(super) fn read(bytes: &[u8], reading: &mut Reading) -> Result<(), Fault> {
    render(bytes, true, reading)
}

/// A mail's body, whose title no mail program shows.
pub(super) fn read_body(bytes: &[u8], reading: &mut Reading) -> Result<(), Fault> {
    render(bytes, false, reading)
}

fn render(bytes: &[u8], wants_title: bool, reading: &mut Reading) -> Result<(), Fault> {
    let nodes = &tree::parse(&text::decode(bytes, declared(bytes)))?;
    let mut sheet = Sheet::default();
    for node in nodes {
        match node.name() {
            "style" if node.get("media").is_none_or(css::fits_screen) => {
                node.children.iter().for_each(|&it| sheet.add(&nodes[it].text));
            }
            "link" if node.get("rel").is_some_and(|it| it.eq_ignore_ascii_case("stylesheet")) => {
                sheet.is_partial |= !node.get("href").is_some_and(|it| it.contains("font"));
            }
            _ => {}
        }
    }
    let mut page = Page { nodes, sheet, reading, wants_title, depth: 0, lists: Vec::new() };
    page.children(0, Look::PAGE)
}

fn declared(bytes: &[u8]) -> Option<&'static Encoding> {
    let head = String::from_utf8_lossy(&bytes[..bytes.len().min(8 << 10)]).to_ascii_lowercase();
    let tags = head.split('<').filter(|it| it.starts_with("meta") || it.starts_with("?xml"));
    { tags }.find_map(|tag| {
        let (_, rest) = tag.split_once("charset=").or(tag.split_once("encoding="))?;
        let label = rest.split(['"', '\'', ' ', ';', '/', '>']).find(|it| !it.is_empty())?;
        // What could be read this far is not UTF-16, whatever it says.
        Encoding::for_label_no_replacement(label.as_bytes()).map(Encoding::output_encoding)
    })
}

struct Page<'a> {
    nodes: &'a [Node],
    sheet: Sheet,
    reading: &'a mut Reading,
    wants_title: bool,
    depth: usize,
    /// The open lists, with the next number and its style where they count.
    lists: Vec<Option<(i64, &'a str)>>,
}

impl Page<'_> {
    fn children(&mut self, id: usize, look: Look) -> Result<(), Fault> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(Fault::TooLarge);
        }
        for &child in &self.nodes[id].children {
            match &self.nodes[child] {
                node if node.is_comment => self.reading.out.hide(&node.text),
                node if node.name().is_empty() => self.text(&node.text, look)?,
                _ => self.element(child, look.of(self.nodes, child, &self.sheet))?,
            }
        }
        self.depth -= 1;
        Ok(())
    }

    fn end(&mut self, newlines: usize) {
        match newlines {
            0 => {}
            1 => self.reading.out.end_line(),
            _ => self.reading.out.end_paragraph(),
        }
    }

    fn text(&mut self, text: &str, look: Look) -> Result<(), Fault> {
        if !look.shows_text() && !text.trim().is_empty() {
            self.reading.out.hide(text);
            Ok(())
        } else if look.keeps_spaces && !look.is_gone {
            self.reading.out.exact(text, Style::PLAIN)
        } else {
            self.reading.out.words(if look.is_gone { "" } else { text }, Style::PLAIN)
        }
    }

    fn element(&mut self, id: usize, mut look: Look) -> Result<(), Fault> {
        let node = &self.nodes[id];
        let name = node.name();
        look.is_gone |= match name {
            "script" | "style" => return Ok(()),
            "title" => !std::mem::take(&mut self.wants_title),
            "dialog" => node.get("open").is_none(),
            "template" | "noscript" | "noembed" | "noframes" | "iframe" | "datalist" | "rp" => true,
            "audio" | "video" | "canvas" | "desc" | "metadata" | "defs" | "symbol" => true,
            "annotation" | "annotation-xml" => true,
            _ => false,
        };
        if look.is_gone {
            return self.children(id, look);
        }
        let gap = match (gap(name), look.is_block) {
            (_, Some(false)) => 0,
            (gap, is_block) => gap.max(usize::from(is_block.is_some())),
        };
        let is_list = matches!(name, "ul" | "ol" | "menu");
        let gap = if is_list && !self.lists.is_empty() { gap.min(1) } else { gap };
        self.end(gap);
        let is_marked = self.open(id, look)?;
        match name {
            "table" => self.table(id, look)?,
            "select" => self.select(id, look)?,
            _ => self.children(id, look)?,
        }
        if is_list {
            self.lists.pop();
        } else if is_marked {
            self.reading.out.begin(Role::Body);
        }
        self.end(gap);
        let is_apart = matches!(name, "button" | "li" | "div" | "select" | "label" | "text");
        self.reading.out.words(if is_apart { " " } else { "" }, Style::PLAIN)
    }

    /// Writes what an element shows besides its children, and says whether it set a mark.
    fn open(&mut self, id: usize, look: Look) -> Result<bool, Fault> {
        let node = &self.nodes[id];
        let number =
            |name| node.get(name).and_then(|it| it.trim().parse::<i32>().ok()).map(i64::from);
        match node.name() {
            "br" => self.reading.out.break_line(),
            "img" => self.reading.out.hide(node.get("alt").unwrap_or_default()),
            "sup"
                if node.children.first().is_some_and(|&it| {
                    self.nodes[it].text.starts_with(|c: char| c.is_ascii_digit())
                }) =>
            {
                self.text("^", look)?;
            }
            "input" => {
                let value = node.get("value").unwrap_or_default();
                match &*node.get("type").unwrap_or_default().to_ascii_lowercase() {
                    "hidden" | "password" | "image" => self.reading.out.hide(value),
                    "checkbox" | "radio" if node.get("checked").is_some() => {
                        self.text(" [x] ", look)?
                    }
                    "checkbox" | "radio" => self.text(" [ ] ", look)?,
                    _ => self.text(&format!(" {value} "), look)?,
                }
            }
            "ul" | "menu" => self.lists.push(None),
            "ol" => self
                .lists
                .push(Some((number("start").unwrap_or(1), node.get("type").unwrap_or("1")))),
            "li" if look.is_block != Some(false) => {
                let label = match self.lists.last_mut() {
                    Some(Some((next, style))) => {
                        *next = number("value").unwrap_or(*next) + 1;
                        crate::numeral::numeral(*next - 1, style) + "."
                    }
                    _ => "-".into(),
                };
                self.reading
                    .out
                    .begin(Role::Item { depth: self.lists.len().saturating_sub(1), label: &label });
                return Ok(true);
            }
            name @ ("h1" | "h2" | "h3" | "h4" | "h5" | "h6") => {
                self.reading
                    .out
                    .begin(Role::Heading { level: name[1..].parse().unwrap_or(1), label: "" });
                return Ok(true);
            }
            _ => {}
        }
        Ok(false)
    }

    /// A closed list shows one choice.
    fn select(&mut self, id: usize, look: Look) -> Result<(), Fault> {
        let nodes = self.nodes;
        let near =
            nodes[id].children.iter().flat_map(|it| [it].into_iter().chain(&nodes[*it].children));
        let options = Vec::from_iter(near.copied().filter(|&it| nodes[it].name() == "option"));
        let is_chosen = |&it: &usize| nodes[it].get("selected").is_some();
        let has_choice = options.iter().any(is_chosen);
        for (index, option) in options.iter().enumerate() {
            let mut look = look;
            look.is_gone = !(is_chosen(option) || index == 0 && !has_choice);
            self.reading.out.words(" ", Style::PLAIN)?;
            self.children(*option, look)?;
        }
        Ok(())
    }

    fn table(&mut self, id: usize, look: Look) -> Result<(), Fault> {
        let mut grid = Grid::default();
        self.rows(id, look, &mut grid)?;
        self.reading.out.table(grid.rows)
    }

    fn rows(&mut self, id: usize, look: Look, grid: &mut Grid) -> Result<(), Fault> {
        self.depth += 1;
        let (mut row, mut column) = (Row::new(), 0);
        for &child in &self.nodes[id].children {
            let node = &self.nodes[child];
            let look = look.of(self.nodes, child, &self.sheet);
            match node.name() {
                "" => self.reading.out.hide(&node.text),
                "thead" | "tbody" | "tfoot" | "tr" if !look.is_gone => {
                    self.rows(child, look, grid)?
                }
                "td" | "th" if !look.is_gone => {
                    let span = |name| node.get(name).and_then(|it| it.parse().ok()).unwrap_or(1);
                    let at = grid.place(column, span("colspan").clamp(1, 1000), span("rowspan"));
                    column = at.end;
                    let outer = self.reading.out.suspend();
                    self.children(child, look)?;
                    row.push((at.start, self.reading.out.resume(outer)));
                }
                _ => self.element(child, look)?,
            }
        }
        if self.nodes[id].name() == "tr" {
            grid.rows.push(row);
        } else {
            grid.free_from.clear();
        }
        self.depth -= 1;
        Ok(())
    }
}

#[derive(Default)]
struct Grid {
    rows: Vec<Row>,
    /// For each column, the first row that no cell above reaches into.
    free_from: Vec<usize>,
}

impl Grid {
    fn place(&mut self, mut column: usize, width: usize, height: usize) -> std::ops::Range<usize> {
        let row = self.rows.len();
        while self.free_from.get(column).is_some_and(|&it| it > row) {
            column += 1;
        }
        if height > 1 && column < 1 << 14 {
            self.free_from.resize(self.free_from.len().max(column + width), 0);
            self.free_from[column..column + width].fill(row.saturating_add(height));
        }
        column..column + width
    }
}

/// How many line ends stand around an element.
fn gap(name: &str) -> usize {
    match name {
        "p" | "h1" | "h2" | "h3" | "h4" | "h5" | "h6" | "ul" | "ol" | "dl" | "pre" | "hr" => 2,
        "blockquote" | "table" | "figure" | "title" => 2,
        "div" | "li" | "dt" | "dd" | "address" | "article" | "aside" | "section" | "main" => 1,
        "header" | "footer" | "nav" | "form" | "fieldset" | "legend" | "caption" | "center" => 1,
        "details" | "summary" | "figcaption" | "menu" | "dialog" | "textarea" | "body" => 1,
        _ => 0,
    }
}
