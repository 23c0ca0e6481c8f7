//! Fonts that draw signs in the place of letters: in Symbol, `50 mg` shows as 50 μg.
//!
//! The tables follow Adobe's encodings, and the places that Unicode 7 gave to Wingdings and
//! Webdings. Boxes, ticks and plain arrows have their common code points instead of rare ones.

use std::borrow::Cow;

/// The signs for the codes from 0x20 to 0xFF, in rows of 32. `�` stands where a font has none.
type Encoding = [&'static str; 7];

const SYMBOL: Encoding = [
    " !∀#∃%&∋()*+,−./0123456789:;<=>?",
    "≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_",
    "‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}~�",
    "��������������������������������",
    "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵",
    "ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓",
    "◊⟨®©™∑⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪�⟩∫⌠⎮⌡⎞⎟⎠⎤⎥⎦⎫⎬⎭�",
];

const ZAPF_DINGBATS: Encoding = [
    " ✁✂✃✄☎✆✇✈✉☛☞✌✍✎✏✐✑✒✓✔✕✖✗✘✙✚✛✜✝✞✟",
    "✠✡✢✣✤✥✦✧★✩✪✫✬✭✮✯✰✱✲✳✴✵✶✷✸✹✺✻✼✽✾✿",
    "❀❁❂❃❄❅❆❇❈❉❊❋●❍■❏❐❑❒▲▼◆❖◗❘❙❚❛❜❝❞�",
    "❨❩❪❫❬❭❮❯❰❱❲❳❴❵������������������",
    "�❡❢❣❤❥❦❧♣♦♥♠①②③④⑤⑥⑦⑧⑨⑩❶❷❸❹❺❻❼❽❾❿",
    "➀➁➂➃➄➅➆➇➈➉➊➋➌➍➎➏➐➑➒➓➔→↔↕➘➙➚➛➜➝➞➟",
    "➠➡➢➣➤➥➦➧➨➩➪➫➬➭➮➯�➱➲➳➴➵➶➷➸➹➺➻➼➽➾�",
];

const WINGDINGS: Encoding = [
    " 🖉✂✁👓🕭🕮🕯🕿✆🖂🖃📪📫📬📭🗀🗁🗎🗏🗐🗄⌛🖮🖰🖲🖳🖴🖫🖬✇✍",
    "🖎✌🖏👍👎☜☞☝☟🖐☺😐☹💣🕱🏳🏱✈☼🌢❄🕆✞🕈✠✡☪☯🕉☸♈♉",
    "♊♋♌♍♎♏♐♑♒♓🙰🙵●🔾■☐☐☐☐🞟⧫◆❖⬩☒⮹⌘🏵🏶🙶🙷�",
    "🄋➀➁➂➃➄➅➆➇➈➉🄌➊➋➌➍➎➏➐➑➒➓🙢🙠🙡🙣🙞🙜🙝🙟∙•",
    "⬝⭘🞆🞈🞊🞋🔿▪☐🟁🟅★🟋🟏🟓🟑⯐⌖⯎⯏⯑✪✰🕐🕑🕒🕓🕔🕕🕖🕗🕘",
    "🕙🕚🕛⮰⮱⮲⮳⮴⮵⮶⮷🙪🙫🙕🙔🙗🙖🙐🙑🙒🙓⌫⌦⮘➢⮙⮛⮈⮊⮉⮋←",
    "→↑↓↖↗↙↘⬅➡⬆⬇⬉⬈⬋⬊⇦⇨⇧⇩⬄⇳⬁⬀⬃⬂🢬🢭✗✓☒☑�",
];

const WINGDINGS_2: Encoding = [
    " 🖊🖋🖌🖍✄✀🕾🕽🗅☐🗇🗈🗉🗊🗋🗌🗍📋🗑🗔🖵🖶🖷🖸🖭🖯🖱🖒🖓🖘🖙",
    "🖚🖛👈👉🖜🖝🖞🖟🖠🖡👆👇🖢🖣🖑✗✓☒☑☒☒⮾⮿🛇⦸🙱🙴🙲🙳‽🙹🙺",
    "🙻🙦🙤🙥🙧🙚🙘🙙🙛⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿�",
    "☉🌕☽☾⸿✝🕇🕜🕝🕞🕟🕠🕡🕢🕣🕤🕥🕦🕧🙨🙩⋅🞄⦁●○🞅🞇🞉⊙⦿🞌",
    "🞍◾■☐🞑🞒🞓🞔▣🞕🞖🞗🞘⬩⬥◇🞚◈🞛🞜🞝🞞⬪⬧◊🞠◖◗⯊⯋⯀⯁",
    "⬟⯂⬣⬢⯃⯄🞡🞢🞣🞤🞥🞦🞧🞨🞩🞪🞫🞬🞭🞮🞯🞰🞱🞲🞳🞴🞵🞶🞷🞸🞹🞺",
    "🞻🞼🞽🞾🞿🟀🟂🟄🟆🟉🟊✶🟌🟎🟐🟒✹🟃🟇✯🟍🟔⯌⯍※⁂������",
];

const WINGDINGS_3: Encoding = [
    " ⭠⭢⭡⭣⭦⭧⭩⭨⭰⭲⭱⭳⭶⭸⭻⭽⭤⭥⭪⭬⭫⭭⭍⮠⮡⮢⮣⮤⮥⮦⮧",
    "⮐⮑⮒⮓⮀⮃⭾⭿⮄⮆⮅⮇⮏⮍⮎⮌⭮⭯⎋⌤⌃⌥␣⍽⇪⮸🢠🢡🢢🢣🢤🢥",
    "🢦🢧🢨🢩🢪🢫🡐🡒🡑🡓🡔🡕🡗🡖🡘🡙▲▼△▽◀▶◁▷◣◢◤◥🞀🞂🞁�",
    "🞃⯅⯆⯇⯈⮜⮞⮝⮟🠐🠒🠑🠓🠔🠖🠕🠗🠘🠚🠙🠛🠜🠞🠝🠟🠀🠂🠁🠃🠄🠆🠅",
    "🠇🠈🠊🠉🠋🠠🠢🠤🠦🠨🠪🠬🢜🢝🢞🢟🠮🠰🠲🠴🠶🠸🠺🠹🠻🢘🢚🢙🢛🠼🠾🠽",
    "🠿🡀🡂🡁🡃🡄🡆🡅🡇⮨⮩⮪⮫⮬⮭⮮⮯🡠🡢🡡🡣🡤🡥🡧🡦🡰🡲🡱🡳🡴🡵🡷",
    "🡶🢀🢂🢁🢃🢄🢅🢇🢆🢐🢒🢑🢓🢔🢖🢕🢗���������������",
];

const WEBDINGS: Encoding = [
    " 🕷🕸🕲🕶🏆🎖🖇🗨🗩🗰🗱🌶🎗🙾🙼🗕🗖🗗⏴⏵⏶⏷⏪⏩⏮⏭⏸⏹⏺🗚🗳",
    "🛠🏗🏘🏙🏚🏜🏭🏛🏠🏖🏝🛣🔍🏔👁👂🏞🏕🛤🏟🛳🕬🕫🕨🔈🎔🎕🗬🙽🗭🗪🗫",
    "⮔✔🚲☐🛡📦🛱⬛🚑🛈🛩🛰🟈🕴⬤🛥🚔🗘✕❓🛲🚇🚍⛳⦸⊖🚭🗮⏐🗯🗲�",
    "🚹🚺🛉🛊🚼👽🏋⛷🏂🏌🏊🏄🏍🏎🚘🗠🛢💰🏷💳👪🗡🗢🗣✯🖄🖅🖃🖆🖹🖺🖻",
    "🕵🕰🖽🖾📋🗒🗓🕮📚🗞🗟🗃🗂🖼🎭🎜🎘🎙🎧💿🎞📷🎟🎬📽📹📾📻🎚🎛📺💻",
    "🖥🖦🖧🕹🎮🕻🕼📟🖁🖀🖨🖩🖿🖪🗜🔒🔓🗝📥📤🕳🌣🌤🌥🌦☁🌨🌧🌩🌪🌬🌫",
    "🌜🌡🛋🛏🍽🍸🛎🛍Ⓟ♿🛆🖈🎓🗤🗥🗦🗧🛪🐿🐦🐟🐕🐈🙬🙮🙭🙯🗺🌍🌏🌎🕊",
];

/// What `text` shows in the font of this name. In an ordinary font, that is the text itself.
pub(crate) fn unicode<'a>(font: &str, text: &'a str) -> Cow<'a, str> {
    match encoding(font) {
        Some(signs) => text.chars().map(|letter| sign(signs, letter).unwrap_or(letter)).collect(),
        // Indian documents drew the rupee so before Unicode had it, and many still do.
        None if font.contains("Rupee") => text.replace('`', "₹").into(),
        None => Cow::Borrowed(text),
    }
}

/// Whether the font of this name draws signs in the place of letters.
pub(crate) fn has_signs(font: &str) -> bool {
    encoding(font).is_some()
}

/// Whether a tick box is ticked. Any other sign gives `None`.
pub(crate) fn tick_box(sign: char) -> Option<bool> {
    match sign {
        '☐' => Some(false),
        '☑' | '☒' | '🗵' | '🗷' | '🗹' | '⮽' => Some(true),
        _ => None,
    }
}

/// Takes a name as office files, CSS or PDF spell it: `Wingdings 2`, `'Symbol'`, `ABCDEF+SymbolMT`.
fn encoding(font: &str) -> Option<&'static Encoding> {
    let family = font.rsplit('+').next()?.split([',', ';']).next()?;
    let mut name: String = family.chars().filter(|letter| letter.is_alphanumeric()).collect();
    name.make_ascii_lowercase();
    match name.trim_end_matches("regular").trim_end_matches("mt") {
        "symbol" | "symbolps" | "standardsymbolsl" | "standardsymbolsps" => Some(&SYMBOL),
        "zapfdingbats" | "itczapfdingbats" | "zapfdingbatsitc" | "dingbats" | "monotypesorts" => {
            Some(&ZAPF_DINGBATS)
        }
        "wingdings" => Some(&WINGDINGS),
        "wingdings2" => Some(&WINGDINGS_2),
        "wingdings3" => Some(&WINGDINGS_3),
        "webdings" => Some(&WEBDINGS),
        _ => None,
    }
}

/// A code is written as the letter that has it in Windows-1252, or as U+F000 plus the code.
fn sign(signs: &Encoding, letter: char) -> Option<char> {
    let code = match u32::from(letter) {
        code @ (0x20..=0xff | 0xf020..=0xf0ff) if letter != '\u{a0}' => code as u8,
        _ => {
            let mut buffer = [0; 4];
            match *encoding_rs::WINDOWS_1252.encode(letter.encode_utf8(&mut buffer)).0 {
                [code @ 0x80..=0x9f] => code,
                _ => return None,
            }
        }
    };
    let place = usize::from(code - 0x20);
    signs[place / 32].chars().nth(place % 32).filter(|&sign| sign != char::REPLACEMENT_CHARACTER)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_reads_as_its_font_draws_it() {
        for (font, text, shown) in [
            ("Symbol", "50 m", "50 μ"),
            ("ABCDEF+SymbolMT", "\u{f02d}20\u{f0b0} \u{f0a3}", "−20° ≤"),
            ("Symbol", "μ\u{a0}•\t", "μ\u{a0}•\t"),
            ("Wingdings-Regular", "Jüþ¨Œ", "☺✓☑☐➊"),
            ("'Wingdings 2', serif", "PR", "✓☑"),
            ("ABCDEF+RupeeForadian", "` 12", "₹ 12"),
            ("Webdings", "a", "✔"),
            ("ZapfDingbats", "48", "✔✘"),
            ("Segoe UI Symbol", "mg", "mg"),
        ] {
            assert_eq!(unicode(font, text), shown, "{font}");
        }
    }

    #[test]
    fn every_code_has_a_place() {
        let all = [SYMBOL, ZAPF_DINGBATS, WINGDINGS, WINGDINGS_2, WINGDINGS_3, WEBDINGS];
        assert!(all.iter().flatten().all(|row| row.chars().count() == 32));
    }
}
