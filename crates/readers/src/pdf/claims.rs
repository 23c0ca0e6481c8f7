//! Whether to believe what a file claims that its glyphs say, in `ToUnicode` or in `ActualText`.

use std::mem;

use unicode_normalization::UnicodeNormalization;

use super::scene::Scene;

/// The letters of the longest ligature or cluster in a Latin font, and in any other.
const MAX_LIGATURE: usize = 4;
const MAX_CLUSTER: usize = 20;
/// A span of more glyphs is read as it is drawn, whatever it claims.
const MAX_SPAN: usize = 500;

/// Whether both are the same words, but for case, spacing, and the forms of letters and signs.
pub(super) fn agree(one: &str, other: &str) -> bool {
    one == other || folded(one).eq(folded(other))
}

fn folded(text: &str) -> impl Iterator<Item = char> {
    let letters = text.nfkd().filter(|&letter| !letter.is_whitespace() && !is_formatting(letter));
    letters.flat_map(char::to_lowercase).map(|letter| match letter {
        '\u{ad}' | '\u{2010}'..='\u{2015}' | '−' => '-',
        '`' | '"' | '\u{2018}'..='\u{201f}' | '′' => '\'',
        '·' | '∙' | '⋅' | '●' => '•',
        '⁄' | '∕' => '/',
        '∗' => '*',
        'ı' => 'i',
        // Text that runs to the left mirrors them.
        ')' => '(',
        ']' => '[',
        '}' => '{',
        '»' => '«',
        _ => letter,
    })
}

/// Whether it joins, orders or varies its neighbours, and has no shape of its own.
pub(super) fn is_formatting(letter: char) -> bool {
    matches!(letter, '\u{34f}' | '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}')
        || matches!(letter, '\u{2060}'..='\u{2069}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}')
}

/// Whether it names no character that a reader would know.
pub(super) fn is_meaningless(letter: char) -> bool {
    let is_private = matches!(letter, '\u{e000}'..='\u{f8ff}' | '\u{f0000}'..);
    is_private
        || letter == char::REPLACEMENT_CHARACTER
        || letter.is_control() && !letter.is_whitespace()
}

/// Whether one glyph cannot show so much.
pub(super) fn is_too_long(claim: &str) -> bool {
    claim.chars().filter(char::is_ascii_graphic).count() > MAX_LIGATURE
        || claim.chars().count() > MAX_CLUSTER
}

/// Whether its script merges and reorders letters, so that glyphs do not spell its words.
fn is_shaped(letter: char) -> bool {
    let is_mark = matches!(letter, '\u{300}'..='\u{36f}');
    let is_script = matches!(letter, '\u{590}'..='\u{1cff}' | '\u{a800}'..='\u{abff}');
    let is_emoji = matches!(letter, '\u{2600}'..='\u{27bf}' | '\u{1f000}'..='\u{1faff}');
    (is_mark || is_script || is_emoji) && !letter.is_numeric()
}

/// Gives the glyphs from `first` on the text that is claimed for them, if it only names what they
/// leave open. A claim that they contradict is hidden text.
pub(super) fn weigh_actual_text(actual: &str, first: usize, scene: &mut Scene) {
    let glyphs = &scene.glyphs[first..];
    if glyphs.len() > MAX_SPAN {
        return;
    }
    let drawn: String = glyphs.iter().map(|glyph| scene.text(glyph)).collect();
    // The first glyph takes the whole text, so it must be seen only if all are.
    let is_even = glyphs.windows(2).all(|pair| {
        pair[0].ink == pair[1].ink && pair[0].origin.distance(pair[1].origin) < pair[0].size * 3.0
    });
    let is_same = agree(&drawn, actual);
    // Such as a small capital, or a space that is a tab.
    let is_respelt =
        glyphs.len() == 1 && drawn.trim().eq_ignore_ascii_case(actual.trim()) && !actual.is_empty();
    if is_respelt || !is_same && is_even && completes(actual, &drawn, glyphs.len()) {
        let mut text = scene.spell(actual);
        for glyph in &mut scene.glyphs[first..] {
            glyph.text = mem::take(&mut text);
        }
    } else if !is_same {
        scene
            .unshown
            .extend(actual.chars().filter(|&letter| !is_meaningless(letter) && letter != '\u{ad}'));
    }
}

/// Whether `actual` keeps all that the glyphs plainly say, and adds no more than the rest can hold.
fn completes(actual: &str, drawn: &str, glyphs: usize) -> bool {
    let unknown = drawn.chars().filter(|&letter| is_meaningless(letter)).count();
    let is_plain = |letter: &char| !is_meaningless(*letter) && !is_shaped(*letter);
    let (said, claimed): (Vec<char>, Vec<char>) =
        (folded(drawn).filter(is_plain).collect(), folded(actual).filter(is_plain).collect());
    let keeps = |said: &mut dyn Iterator<Item = &char>| {
        let mut rest = claimed.iter();
        said.filter(|letter| !rest.any(|other| other == *letter)).count() == 0
    };
    let is_kept =
        keeps(&mut said.iter()) || drawn.contains(is_shaped) && keeps(&mut said.iter().rev());
    // Some writers map a ligature's glyph to one of its letters.
    let is_ligature = glyphs == 1
        && drawn.starts_with(['f', 't'])
        && actual.chars().all(|letter| "fhijlt".contains(letter));
    let room = if is_ligature { 2 } else { unknown * MAX_LIGATURE };
    let is_open = room > 0 || drawn.contains(is_shaped);
    let length = actual.chars().count();
    is_open && is_kept && claimed.len() <= said.len() + room && (1..=glyphs * 8).contains(&length)
}
