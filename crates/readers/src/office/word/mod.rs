//! What Word does alike in all of its formats, on the way to a flow.

mod equation;
mod fields;
mod lists;
mod run;
mod sections;
pub(super) mod shape;
mod story;

pub(super) use self::fields::{Fields, address};
pub(super) use self::lists::{Counts, LEVELS, Level, List, series};
pub(super) use self::run::{RunFormat, patterned};
pub(super) use self::sections::{Part, SLOTS};
pub(super) use self::story::Story;

pub(super) const TWIPS_IN_POINT: f32 = 20.0;
/// An outline level counts from 0, and from here on it means body text.
pub(super) const OUTLINE_LEVELS: usize = 9;
/// A footnote may have a comment. Any deeper note is none that Word shows.
pub(super) const MAX_NOTE_DEPTH: usize = 2;

/// A table's indent, with one more row. Each row has its own, and the one nearest to 0 is kept.
pub(super) fn table_indent(so_far: Option<f32>, row: f32) -> Option<f32> {
    so_far.filter(|least| least.abs() < row.abs()).or(Some(row))
}

/// Declares properties that each level of formatting may state or leave as they are.
macro_rules! properties {
    ($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident: $kind:ty,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Default)]
        pub(in crate::office) struct $name<'a> {
            $($(#[$field_doc])* pub(in crate::office) $field: Option<$kind>,)*
        }

        impl $name<'_> {
            /// These properties, and the weaker ones where these say nothing.
            pub(in crate::office) fn or(self, weaker: Self) -> Self {
                Self { $($field: self.$field.or(weaker.$field),)* }
            }
        }
    };
}
pub(super) use properties;
