//! How one colour is painted on another, by section 11.3 of ISO 32000.

use hayro::hayro_interpret::BlendMode;

use crate::colour::Colour;

type Rgb = [f32; 3];

pub(super) const CLEAR: Colour = Colour([0.0; 4]);

/// Either may be translucent.
pub(super) fn paint(Colour(source): Colour, Colour(ground): Colour, mode: BlendMode) -> Colour {
    let (above, below) = (source[3], ground[3]);
    let opacity = above + below - above * below;
    if opacity <= 0.0 {
        return CLEAR;
    }
    let blended = blend(rgb(source), rgb(ground), mode);
    let channel = |index: usize| {
        let mixed = (1.0 - below) * source[index] + below * blended[index];
        ground[index] + (mixed - ground[index]) * above / opacity
    };
    Colour([channel(0), channel(1), channel(2), opacity])
}

pub(super) fn faded(Colour([red, green, blue, opacity]): Colour, share: f32) -> Colour {
    Colour([red, green, blue, opacity * share])
}

pub(super) fn lightness(Colour(colour): Colour) -> f32 {
    luminosity(rgb(colour))
}

fn rgb([red, green, blue, _]: [f32; 4]) -> Rgb {
    [red, green, blue]
}

fn blend(source: Rgb, ground: Rgb, mode: BlendMode) -> Rgb {
    match mode {
        BlendMode::Hue => with_luminosity(with_saturation(source, ground), ground),
        BlendMode::Saturation => with_luminosity(with_saturation(ground, source), ground),
        BlendMode::Color => with_luminosity(source, ground),
        BlendMode::Luminosity => with_luminosity(ground, source),
        _ => [0, 1, 2].map(|index| blend_channel(source[index], ground[index], mode)),
    }
}

fn blend_channel(source: f32, ground: f32, mode: BlendMode) -> f32 {
    match mode {
        BlendMode::Multiply => source * ground,
        BlendMode::Screen => source + ground - source * ground,
        BlendMode::Overlay => blend_channel(ground, source, BlendMode::HardLight),
        BlendMode::Darken => source.min(ground),
        BlendMode::Lighten => source.max(ground),
        BlendMode::ColorDodge => (ground / (1.0 - source).max(f32::EPSILON)).min(1.0),
        BlendMode::ColorBurn => 1.0 - ((1.0 - ground) / source.max(f32::EPSILON)).min(1.0),
        BlendMode::HardLight if source <= 0.5 => 2.0 * source * ground,
        BlendMode::HardLight => 1.0 - 2.0 * (1.0 - source) * (1.0 - ground),
        BlendMode::SoftLight if source <= 0.5 => {
            ground - (1.0 - 2.0 * source) * ground * (1.0 - ground)
        }
        BlendMode::SoftLight => ground + (2.0 * source - 1.0) * (ground.sqrt() - ground),
        BlendMode::Difference => (source - ground).abs(),
        BlendMode::Exclusion => source + ground - 2.0 * source * ground,
        _ => source,
    }
}

fn luminosity([red, green, blue]: Rgb) -> f32 {
    0.3 * red + 0.59 * green + 0.11 * blue
}

/// The least and the greatest channel.
fn extremes([red, green, blue]: Rgb) -> (f32, f32) {
    (red.min(green).min(blue), red.max(green).max(blue))
}

fn with_luminosity(colour: Rgb, model: Rgb) -> Rgb {
    let wanted = luminosity(model);
    let offsets = colour.map(|channel| channel - luminosity(colour));
    let (low, high) = extremes(offsets);
    let room = (wanted / (-low).max(f32::EPSILON)).min((1.0 - wanted) / high.max(f32::EPSILON));
    offsets.map(|offset| wanted + offset * room.min(1.0))
}

fn with_saturation(colour: Rgb, model: Rgb) -> Rgb {
    let ((low, high), (least, most)) = (extremes(colour), extremes(model));
    colour.map(|channel| (channel - low) * (most - least) / (high - low).max(f32::EPSILON))
}
