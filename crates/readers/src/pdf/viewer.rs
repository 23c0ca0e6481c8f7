//! From a page to what a viewer shows of it.

use std::collections::HashSet;
use std::mem;

use document::Fault;
use hayro::hayro_interpret::InterpreterCache;
use hayro::hayro_syntax::Pdf;
use hayro::hayro_syntax::object::Dict;
use hayro::hayro_syntax::page::Page;

use super::annotations::{self, Annotation};
use super::appearance::{self, Appearance};
use super::drawing::Drawing;
use super::fonts::Fonts;
use super::forms::{Field, Value};
use super::layers::Layers;
use super::pictures::{Need, Pictures};
use super::probe::{Means, Probe};
use super::recorder::Recorder;
use super::samples::Sample;
use super::scene::{Form, Glyph, Scene};
use super::sight::{Glances, Sight, Surroundings};
use super::{file, scan, script, ticks};

/// What one probe of a page may cost: about a second.
const PROBE_STEPS: usize = 100_000_000;

/// What is kept from one page of a document to the next.
pub(super) struct Viewer<'a> {
    cache: InterpreterCache<'a>,
    fonts: Fonts<'a>,
    pictures: Pictures,
    layers: Layers,
    form: Dict<'a>,
}

/// A page as it is shown.
pub(super) struct View<'a> {
    /// With the glyphs that are seen, and those of a scan's layer if that was asked for.
    pub(super) scene: Scene,
    pub(super) annotations: Vec<Annotation<'a>>,
    /// How many glyphs are seen, blanks aside.
    pub(super) seen: usize,
    /// Whether it is a picture of text that carries that text unseen.
    pub(super) is_scan: bool,
    pub(super) lacks_font: bool,
    pub(super) is_whole: bool,
}

/// A page, and what is played on it in turn.
struct Stage<'a> {
    drawing: Drawing<'a>,
    acts: Vec<Act<'a>>,
}

enum Act<'a> {
    Appearance(Appearance<'a>),
    /// The next of the glyphs that stand for fields' values. Those are the last of the scene.
    Value,
}

impl<'a> Viewer<'a> {
    pub(super) fn new(pdf: &'a Pdf) -> Self {
        Self {
            cache: InterpreterCache::new(),
            fonts: Fonts::new(),
            pictures: Pictures::default(),
            layers: Layers::of(pdf),
            form: file::catalog(pdf).get("AcroForm").unwrap_or_default(),
        }
    }

    pub(super) fn view(
        &mut self,
        page: &'a Page<'a>,
        wants_layer: bool,
    ) -> Result<View<'a>, Fault> {
        let (instructions, is_whole) = file::instructions(page)?;
        let drawing =
            Drawing { page, instructions, cache: self.cache.clone(), warned: Default::default() };
        let annotations = annotations::all(page, &self.layers)?;
        let mut stage = Stage { drawing, acts: Vec::new() };
        let mut scene = self.record(&mut stage, &annotations)?;
        let mut figures = mem::take(&mut scene.figures);

        let around = Surroundings::of(&scene);
        let glances = Glances::at(&around, &self.pictures);
        let painted = self.probe(&stage, &scene, glances.samples(&scene)).samples;
        let sights = glances.settle(&around, &painted);
        figures.retain(|figure| around.shows(figure));

        let with_sight = |wanted: Sight| {
            let all = scene.glyphs.iter().zip(&sights).filter(move |(_, sight)| **sight == wanted);
            all.map(|(glyph, _)| glyph).filter(|glyph| !scene.is_blank(glyph))
        };
        let seen = with_sight(Sight::Seen).count();
        let layer: Vec<&Glyph> = with_sight(Sight::InPicture).collect();
        let is_scan = scene.pictured_share() > 0.5
            && layer.len() > seen
            && self.bears_out(&stage, &scene, &layer, seen);

        let mut sights = sights.into_iter();
        scene.glyphs.retain(|glyph| {
            let is_kept = match sights.next() {
                Some(Sight::InPicture) => is_scan && wants_layer,
                sight => sight == Some(Sight::Seen),
            };
            if !is_kept {
                scene.unshown += &scene.letters[glyph.text.clone()];
            }
            is_kept
        });
        scene.rules.extend(
            figures.iter().filter(|figure| figure.form == Form::Line).map(|line| line.bounds),
        );
        ticks::add(&figures, &mut scene);
        annotations::mark(&annotations, stage.drawing.transform(), &mut scene);
        let lacks_font = stage.drawing.warned.lacks_font();
        Ok(View { scene, annotations, seen, is_scan, lacks_font, is_whole })
    }

    /// Chooses the annotations' appearances, and writes down all that is drawn.
    fn record(&mut self, stage: &mut Stage<'a>, notes: &[Annotation<'a>]) -> Result<Scene, Fault> {
        let drawing = &stage.drawing;
        self.fonts.declare(drawing.page.resources());
        let mut parts = Vec::new();
        for note in notes {
            let field = Field::of(note, &self.form);
            let mut looks = Vec::new();
            let mut is_drawn = false;
            if let Some(stored) = Appearance::stored(&note.entries) {
                if let Some(resources) = &stored.resources {
                    self.fonts.declare(resources);
                }
                is_drawn = note.is_shown
                    && !field
                        .as_ref()
                        .is_some_and(|field| field.is_stale(|| self.text(drawing, &stored)));
                looks.push(if is_drawn { stored } else { stored.unshown() });
            }
            if note.is_shown && !is_drawn {
                looks.extend(Appearance::made_up(&note.entries));
            }
            parts.push(Part { note, field, looks });
        }

        let mut recorder = Recorder::new(drawing.bounds(), &mut self.fonts, &self.layers);
        drawing.play(&mut recorder);
        let mut values = Vec::new();
        for part in parts {
            let (first, figures) = (recorder.scene.glyphs.len(), recorder.scene.figures.len());
            for look in &part.looks {
                recorder.end_stream();
                drawing.play_appearance(look, &mut recorder);
            }
            if matches!(part.field, Some(Field { value: Value::Tick(_), .. })) {
                // The field says whether it is ticked, so its frame and its mark are not read again.
                recorder.scene.figures.truncate(figures);
            }
            let value = part.value(drawing, first, &mut recorder.scene);
            stage.acts.extend(part.looks.into_iter().map(Act::Appearance));
            stage.acts.extend(value.is_some().then_some(Act::Value));
            values.extend(value);
        }
        let mut scene = recorder.finish()?;
        // They come last, so that a glyph's index is its number on every device.
        scene.glyphs.extend(values);
        scene.unshown += &self.layers.unplayed(drawing);

        Ok(scene)
    }

    /// The letters that an appearance draws.
    fn text(&mut self, drawing: &Drawing<'a>, look: &Appearance<'a>) -> String {
        let mut recorder = Recorder::new(drawing.bounds(), &mut self.fonts, &self.layers);
        drawing.play_appearance(look, &mut recorder);
        recorder.scene.glyphs.iter().map(|glyph| recorder.scene.text(glyph)).collect()
    }

    fn probe(&mut self, stage: &Stage<'a>, scene: &Scene, samples: Vec<Sample>) -> Probed {
        if samples.is_empty() {
            return Probed::default();
        }
        let is_sign =
            |&number: &usize| scene.text(&scene.glyphs[number]).starts_with(script::is_symbol);
        let signs: HashSet<usize> = (0..scene.glyphs.len()).filter(is_sign).collect();
        let mut means = Means {
            pictures: &mut self.pictures,
            layers: &self.layers,
            steps: PROBE_STEPS,
            has_guessed: false,
        };
        let mut probe = Probe::new(samples, signs, &mut means);
        stage.drawing.play(&mut probe);
        let values = stage.acts.iter().filter(|act| matches!(act, Act::Value)).count();
        let mut values = scene.glyphs.iter().enumerate().skip(scene.glyphs.len() - values);
        for act in &stage.acts {
            probe.end_stream();
            if let Act::Appearance(look) = act {
                stage.drawing.play_appearance(look, &mut probe);
            } else if let Some((number, value)) = values.next()
                && let Some(colour) = value.ink.colour()
            {
                probe.paint_stand_in(number, colour);
            }
        }
        let samples = probe.samples.finish();
        if means.steps == 0 {
            Probed::default()
        } else {
            Probed { samples, is_exact: !means.has_guessed }
        }
    }

    /// Whether the page's pictures may be a scan of `layer`. In doubt, they may.
    fn bears_out(
        &mut self,
        stage: &Stage<'a>,
        scene: &Scene,
        layer: &[&Glyph],
        seen: usize,
    ) -> bool {
        let mut placements = scene.shapes.iter().filter_map(|shape| shape.placement.as_ref());
        if !placements.all(|placement| self.pictures.may_know(placement, Need::Routine)) {
            return true;
        }
        let under = self.probe(stage, scene, scan::under_glyphs(layer));
        if !under.is_exact || scan::stand_on_print(&under.samples) {
            return true;
        }
        // Some programs put the layer beside the words. Such a page has no text of its own.
        seen == 0
            && scan::is_printed_paper(&self.probe(stage, scene, scan::all_over(scene.page)).samples)
    }
}

/// It has no samples if the probe gave up.
#[derive(Default)]
struct Probed {
    samples: Vec<Sample>,
    /// Whether every picture was painted with its own pixels.
    is_exact: bool,
}

/// An annotation, and what is played for it.
struct Part<'n, 'a> {
    note: &'n Annotation<'a>,
    field: Option<Field<'a>>,
    looks: Vec<Appearance<'a>>,
}

impl Part<'_, '_> {
    /// A glyph for the field's value, unless its appearance, from glyph `first` on, has drawn that.
    fn value(&self, drawing: &Drawing, first: usize, scene: &mut Scene) -> Option<Glyph> {
        let field = self.field.as_ref()?;
        let place = drawing.transform().transform_rect_bbox(appearance::place(&self.note.entries)?);
        let drawn = &scene.glyphs[first..];
        match &field.value {
            Value::Text(text) if !self.note.is_shown && drawn.is_empty() => scene.unshown += text,
            Value::Text(_)
                if drawn
                    .iter()
                    .any(|glyph| glyph.clip.bounds.area() > 0.0 && !scene.is_blank(glyph)) => {}
            _ if !self.note.is_shown => {}
            Value::Text(_) => return field.glyph(place, scene),
            Value::Tick(_) => {
                for mark in &mut scene.glyphs[first..] {
                    mark.text = 0..0;
                }
                return field.glyph(place, scene);
            }
        }
        None
    }
}
