//! Places that are only estimated, since no font is at hand to measure.

use std::ops::{Add, AddAssign, Mul};

/// A length in two layouts: one with the narrowest letters and the lowest lines that fonts have,
/// and one with the widest and highest. What holds in both is taken to be certain.
#[derive(Clone, Copy, Default)]
pub(super) struct Estimate {
    pub(super) tight: f32,
    pub(super) loose: f32,
}

impl Estimate {
    pub(super) fn exactly(length: f32) -> Self {
        Self { tight: length, loose: length }
    }

    pub(super) fn up_to(length: f32) -> Self {
        Self { tight: 0.0, loose: length }
    }

    pub(super) fn with(self, other: Self, combine: impl Fn(f32, f32) -> f32) -> Self {
        Self { tight: combine(self.tight, other.tight), loose: combine(self.loose, other.loose) }
    }

    pub(super) fn max(self, other: Self) -> Self {
        self.with(other, f32::max)
    }

    pub(super) fn is_surely_at_most(self, other: Self) -> bool {
        self.tight <= other.tight && self.loose <= other.loose
    }
}

impl Add for Estimate {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.with(other, f32::add)
    }
}

impl Add<f32> for Estimate {
    type Output = Self;

    fn add(self, length: f32) -> Self {
        self + Self::exactly(length)
    }
}

impl AddAssign for Estimate {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Mul for Estimate {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        self.with(other, f32::mul)
    }
}

/// What a distance down is measured from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Basis {
    /// The top of the page after the author's last break, as if that page had no end.
    Flow,
    /// The top of whichever page the thing is on.
    Page,
    Unknown,
}

/// The part of the body at which something stands or is anchored.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) struct Station {
    /// How many page breaks the author made before it.
    pub(super) breaks: usize,
    /// How far down the flow it is, in the tight layout.
    pub(super) depth: f32,
}

/// A rectangle that holds a run or a drawing.
#[derive(Clone, Copy)]
pub(super) struct Area {
    pub(super) left: f32,
    pub(super) right: f32,
    pub(super) top: Estimate,
    pub(super) bottom: Estimate,
    pub(super) basis: Basis,
    pub(super) station: Station,
    /// Whether no page has filled up since the author's last break, so that both bases agree.
    pub(super) is_on_first_page: bool,
}

impl Area {
    pub(super) fn may_overlap(&self, other: &Self) -> bool {
        let is_above = |upper: &Self, lower: &Self| upper.bottom.is_surely_at_most(lower.top);
        let is_beside = self.right <= other.left || other.right <= self.left;
        !(is_beside
            || self.is_comparable(other) && (is_above(self, other) || is_above(other, self)))
    }

    pub(super) fn surely_holds(&self, other: &Self) -> bool {
        let is_on_same_page =
            self.is_on_first_page && other.is_on_first_page || self.station == other.station;
        is_on_same_page
            && self.is_comparable(other)
            && self.left <= other.left
            && other.right <= self.right
            && self.top.is_surely_at_most(other.top)
            && other.bottom.is_surely_at_most(self.bottom)
    }

    fn is_comparable(&self, other: &Self) -> bool {
        let is_known = self.basis != Basis::Unknown && other.basis != Basis::Unknown;
        is_known && (self.basis == other.basis || self.is_on_first_page && other.is_on_first_page)
    }
}
