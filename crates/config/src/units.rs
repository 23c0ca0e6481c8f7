//! Sizes and durations as people write them.

use std::time::Duration;

pub const KIB: u64 = 1 << 10;
pub const MIB: u64 = 1 << 20;
pub const GIB: u64 = 1 << 30;
pub const TIB: u64 = 1 << 40;

const MILLISECOND: u64 = 1_000_000;
const SECOND: u64 = 1000 * MILLISECOND;

/// In the order in which [`format_size`] tries them.
const SIZES: [(&str, u64); 13] = [
    ("TiB", TIB),
    ("TB", 1_000_000_000_000),
    ("GiB", GIB),
    ("GB", 1_000_000_000),
    ("MiB", MIB),
    ("MB", 1_000_000),
    ("KiB", KIB),
    ("kB", 1000),
    ("B", 1),
    ("T", TIB),
    ("G", GIB),
    ("M", MIB),
    ("K", KIB),
];

/// In nanoseconds, in the order in which [`format_duration`] tries them.
const DURATIONS: [(&str, u64); 6] = [
    ("d", 86_400 * SECOND),
    ("h", 3600 * SECOND),
    ("m", 60 * SECOND),
    ("min", 60 * SECOND),
    ("s", SECOND),
    ("ms", MILLISECOND),
];

/// Bytes. `KiB` and `K` count in 1024s, `kB` in 1000s; case does not matter.
pub fn parse_size(text: &str) -> Result<u64, String> {
    let expected = "expected a size, such as 256MiB, 1.5GiB, 10MB or a number of bytes";
    let (number, unit) = Decimal::split(text).ok_or(expected)?;
    let unit = if unit.is_empty() { "B" } else { unit };
    let &(_, factor) =
        SIZES.iter().find(|(name, _)| name.eq_ignore_ascii_case(unit)).ok_or(expected)?;
    if factor == 1 && !number.fraction.is_empty() {
        return Err(expected.into());
    }
    number.times(factor).ok_or_else(|| "the size is too large".into())
}

/// A bare number is seconds. Units are lower-case only, since `M` could mean months.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    let expected = "expected a duration, such as 500ms, 60s, 5m, 2h or 7d";
    let (number, unit) = Decimal::split(text).ok_or(expected)?;
    let unit = if unit.is_empty() { "s" } else { unit };
    let &(_, factor) = DURATIONS.iter().find(|(name, _)| *name == unit).ok_or(expected)?;
    number.times(factor).map(Duration::from_nanos).ok_or_else(|| "the duration is too long".into())
}

/// Exact, in the largest unit that leaves a whole number.
pub fn format_size(bytes: u64) -> String {
    in_whole_units(bytes.into(), &SIZES).unwrap_or_else(|| "0B".into())
}

/// Exact, in the largest unit that leaves a whole number; failing that, in decimal seconds.
pub fn format_duration(duration: Duration) -> String {
    in_whole_units(duration.as_nanos(), &DURATIONS)
        .unwrap_or_else(|| format!("{}s", duration.as_secs_f64()))
}

fn in_whole_units(amount: u128, units: &[(&str, u64)]) -> Option<String> {
    units.iter().find_map(|&(name, factor)| {
        let count = amount / u128::from(factor);
        (count > 0 && count * u128::from(factor) == amount).then(|| format!("{count}{name}"))
    })
}

/// The digits of a number, kept as text so that no float rounds them.
struct Decimal<'a> {
    whole: &'a str,
    /// Without trailing zeros.
    fraction: &'a str,
}

impl<'a> Decimal<'a> {
    /// The number that `text` starts with, and the unit after it.
    fn split(text: &'a str) -> Option<(Self, &'a str)> {
        let text = text.trim();
        let end = text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len());
        let (number, unit) = text.split_at(end);
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let is_number = whole.len() + fraction.len() > 0 && !fraction.contains('.');
        is_number.then(|| (Self { whole, fraction: fraction.trim_end_matches('0') }, unit.trim()))
    }

    /// Rounds down. `None` on overflow.
    fn times(&self, factor: u64) -> Option<u64> {
        let value = |digit: u8| u64::from(digit - b'0');
        let whole = self
            .whole
            .bytes()
            .try_fold(0u64, |sum, digit| sum.checked_mul(10)?.checked_add(value(digit)))?;
        let part = self.fraction.bytes().rfold(0, |sum, digit| (sum + value(digit) * factor) / 10);
        whole.checked_mul(factor)?.checked_add(part)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_exact() {
        for (text, bytes) in [
            ("256MiB", 268_435_456),
            ("256m", 268_435_456),
            ("1.5GiB", 1_610_612_736),
            (" 64 KiB ", 65_536),
            ("10MB", 10_000_000),
            ("4.35MB", 4_350_000),
            ("0.1KiB", 102),
            ("18446744073709551615", u64::MAX),
        ] {
            assert_eq!(parse_size(text), Ok(bytes), "{text}");
            assert_eq!(parse_size(&format_size(bytes)), Ok(bytes), "{text}");
        }
        for text in ["", ".", "MiB", "-1", "1.5", "1,5G", "1.2.3K", "1e3", "5 MiBs", "16777216TiB"]
        {
            assert!(parse_size(text).is_err(), "{text}");
        }
    }

    #[test]
    fn durations_are_exact() {
        for (text, millis) in [
            ("500ms", 500),
            ("60s", 60_000),
            ("5m", 300_000),
            ("1.5 h", 5_400_000),
            ("7d", 604_800_000),
            ("90", 90_000),
            ("0.3", 300),
            ("0", 0),
        ] {
            let duration = Duration::from_millis(millis);
            assert_eq!(parse_duration(text), Ok(duration), "{text}");
            assert_eq!(parse_duration(&format_duration(duration)), Ok(duration), "{text}");
        }
        for text in ["", "s", "-5s", "1M", "1h30m", "nan", "999999999d"] {
            assert!(parse_duration(text).is_err(), "{text}");
        }
    }

    #[test]
    fn the_largest_whole_unit_is_printed() {
        assert_eq!(
            [0, 1023, 256 * MIB, 1536 * MIB, 10_000_000].map(format_size),
            ["0B", "1023B", "256MiB", "1536MiB", "10MB"]
        );
        assert_eq!(
            [0, 500, 1_500_000, 90_000_000, 120_000_000]
                .map(|micros| format_duration(Duration::from_micros(micros))),
            ["0s", "0.0005s", "1500ms", "90s", "2m"]
        );
    }
}
