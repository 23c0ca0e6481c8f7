//! Shares and their 95% intervals.

#![forbid(unsafe_code)]

use serde::Serialize;

/// The normal distribution's 97.5th percentile.
const Z: f64 = 1.959_963_984_540_054;

#[derive(Clone, Debug, Serialize)]
pub struct Rate {
    /// `None` where there was nothing to count.
    pub estimate: Option<f64>,
    pub ci_95_wilson: [f64; 2],
    pub numerator_value: usize,
    pub denominator: &'static str,
    pub denominator_value: usize,
    #[serde(skip_serializing_if = "str::is_empty")]
    pub note: &'static str,
}

fn round(value: f64) -> f64 {
    // The sum turns -0 into 0.
    (value * 1e6).round() / 1e6 + 0.0
}

fn wilson(hits: f64, n: f64) -> [f64; 2] {
    let centre = (hits + Z * Z / 2.0) / (n + Z * Z);
    let spread = Z / (n + Z * Z) * (hits * (n - hits) / n.max(1.0) + Z * Z / 4.0).sqrt();
    [centre - spread, centre + spread].map(|bound| bound.clamp(0.0, 1.0))
}

impl Rate {
    pub fn of(hits: usize, trials: usize, denominator: &'static str) -> Self {
        Self {
            estimate: (trials > 0).then(|| round(hits as f64 / trials as f64)),
            ci_95_wilson: wilson(hits as f64, trials as f64).map(round),
            numerator_value: hits,
            denominator,
            denominator_value: trials,
            note: "",
        }
    }
}

impl std::fmt::Display for Rate {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} of {}", self.numerator_value, self.denominator_value)?;
        let [low, high] = self.ci_95_wilson.map(|share| share * 100.0);
        self.estimate.map_or(Ok(()), |it| write!(f, ": {:.1}% ({low:.1} to {high:.1})", it * 100.0))
    }
}

/// Two rivals on the same trials.
#[derive(Clone, Debug, Serialize)]
pub struct Paired {
    pub both: usize,
    pub only_first: usize,
    pub only_second: usize,
    pub neither: usize,
    /// The first one's share less the second one's. `None` without a pair.
    pub difference: Option<f64>,
    pub ci_95_newcombe: [f64; 2],
}

impl Paired {
    /// The interval is method 10 of Newcombe (1998) for paired data.
    pub fn of(pairs: &[(bool, bool)]) -> Self {
        let counts = [(true, true), (true, false), (false, true), (false, false)]
            .map(|kind| pairs.iter().filter(|&&pair| pair == kind).count());
        let ([e, f, g, h], n) = (counts.map(|count| count as f64), pairs.len() as f64);
        let margins = ((e + f) * (g + h) * (e + g) * (f + h)).sqrt();
        let cross = e * h - f * g;
        let corrected = if cross > 0.0 { (cross - n / 2.0).max(0.0) } else { cross };
        let correlation = if margins > 0.0 { corrected / margins } else { 0.0 };
        let [first, second] = [e + f, e + g].map(|hits| {
            let ([low, high], share) = (wilson(hits, n), hits / n.max(1.0));
            [share - low, high - share]
        });
        let reach = |a: f64, b: f64| (a * a - 2.0 * correlation * a * b + b * b).max(0.0).sqrt();
        let difference = (f - g) / n.max(1.0);
        let [both, only_first, only_second, neither] = counts;
        Self {
            both,
            only_first,
            only_second,
            neither,
            difference: (n > 0.0).then(|| round(difference)),
            ci_95_newcombe: [
                difference - reach(first[0], second[1]),
                difference + reach(first[1], second[0]),
            ]
            .map(round),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn to_four_places(bounds: [f64; 2]) -> [f64; 2] {
        bounds.map(|bound| (bound * 1e4).round() / 1e4)
    }

    /// The last three are the worked examples of Newcombe (1998), to the four places given there.
    #[test]
    fn wilson_intervals_match_published_values() {
        assert_eq!(
            (Rate::of(0, 0, "").estimate, Rate::of(0, 0, "").ci_95_wilson),
            (None, [0.0, 1.0])
        );
        assert_eq!(Rate::of(0, 5, "").ci_95_wilson, [0.0, 0.434482]);
        for (hits, trials, expected) in
            [(81, 263, [0.2553, 0.3662]), (15, 148, [0.0624, 0.1605]), (1, 29, [0.0061, 0.1718])]
        {
            assert_eq!(to_four_places(Rate::of(hits, trials, "").ci_95_wilson), expected);
        }
    }

    /// Worked examples of Newcombe's paper on paired data.
    #[test]
    fn paired_intervals_match_published_values() {
        let of = |counts: [usize; 4]| {
            let kinds = [(true, true), (true, false), (false, true), (false, false)].into_iter();
            Paired::of(&Vec::from_iter(
                kinds.zip(counts).flat_map(|(kind, count)| vec![kind; count]),
            ))
        };
        assert_eq!(to_four_places(of([36, 12, 2, 0]).ci_95_newcombe), [0.0569, 0.3404]);
        assert_eq!(to_four_places(of([20, 12, 2, 16]).ci_95_newcombe), [0.0562, 0.3292]);
        assert_eq!(to_four_places(of([20, 2, 12, 16]).ci_95_newcombe), [-0.3292, -0.0562]);
        assert_eq!((of([0; 4]).difference, of([0; 4]).ci_95_newcombe), (None, [-1.0, 1.0]));
    }
}
