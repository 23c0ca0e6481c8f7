//! A choice of pages, as in `3-5,9`.

use std::ops::RangeInclusive;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// Pages of the outermost document, from 1. The default is none of them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pages(Vec<RangeInclusive<u32>>);

impl Pages {
    pub fn one(page: u32) -> Self {
        Self(vec![page..=page])
    }

    pub fn contains(&self, page: u32) -> bool {
        self.0.iter().any(|range| range.contains(&page))
    }

    pub fn first(&self) -> Option<u32> {
        self.0.iter().map(|range| *range.start()).min()
    }
}

impl FromStr for Pages {
    type Err = &'static str;

    fn from_str(list: &str) -> Result<Self, Self::Err> {
        let page = |number: &str| {
            let page = number.trim().parse().ok().filter(|&page: &u32| page > 0);
            page.ok_or("expected pages that count from 1, as in 3-5,9 or 12-")
        };
        let range = |item: &str| {
            let (first, last) = item.split_once(['-', '–']).unwrap_or((item, item));
            let last = if last.trim().is_empty() { u32::MAX } else { page(last)? };
            let range = page(first)?..=last;
            if range.is_empty() { Err("a range ends before it starts") } else { Ok(range) }
        };
        list.split(',').map(range).collect::<Result<_, _>>().map(Self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_names_pages_and_ranges() {
        let named = |list: &str| {
            let pages = list.parse::<Pages>().ok()?;
            Some(Vec::from_iter((1..=12).filter(|&page| pages.contains(page))))
        };
        assert_eq!(named("3-5,9"), Some(vec![3, 4, 5, 9]));
        assert_eq!(named(" 11- , 2 – 3,2"), Some(vec![2, 3, 11, 12]));
        for list in ["", "0", "5-3", "-3", "1,,2", "two", "1-2-3", "99999999999"] {
            assert_eq!(named(list), None, "{list}");
        }
    }
}
