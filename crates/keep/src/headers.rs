//! All that the core learns of an answer's headers: when it may ask again.

use std::time::{Duration, SystemTime};

use hyper::HeaderMap;
use hyper::header::RETRY_AFTER;

const LONGEST_VALUE: usize = 40;

#[derive(Default)]
pub(crate) struct Pacing {
    pub(crate) retry_after_ms: Option<u64>,
    pub(crate) should_retry: Option<bool>,
    pub(crate) rate_limits: Vec<(String, String)>,
}

impl Pacing {
    pub(crate) fn of(headers: &HeaderMap) -> Self {
        let names = ["requests", "tokens"].into_iter().flat_map(|unit| {
            ["limit", "remaining", "reset"].into_iter().flat_map(move |part| {
                [format!("x-ratelimit-{part}-{unit}"), format!("anthropic-ratelimit-{unit}-{part}")]
            })
        });
        // Counts, durations and times need no other characters, and an echoed key does.
        let is_plain = |value: &&str| {
            value.len() <= LONGEST_VALUE
                && value.chars().all(|c| c.is_ascii_digit() || ".:+-TZhms".contains(c))
        };
        let with_value = |name: String| {
            let value = headers.get(&name)?.to_str().ok().filter(is_plain)?;
            Some((name, value.into()))
        };
        Self {
            retry_after_ms: retry_after(headers)
                .map(|it| it.as_millis().try_into().unwrap_or(u64::MAX)),
            should_retry: headers
                .get("x-should-retry")
                .and_then(|it| it.to_str().ok()?.parse().ok()),
            rate_limits: names.filter_map(with_value).collect(),
        }
    }
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let millis = headers.get("retry-after-ms").and_then(|it| it.to_str().ok()?.parse::<f64>().ok());
    if let Some(millis) = millis {
        return Duration::try_from_secs_f64(millis / 1000.0).ok();
    }
    let text = headers.get(RETRY_AFTER)?.to_str().ok()?;
    match text.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => {
            let time = httpdate::parse_http_date(text).ok()?;
            Some(time.duration_since(SystemTime::now()).unwrap_or_default())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Promise S1.
    #[test]
    fn only_counts_and_times_under_known_names_reach_the_core() {
        let headers = [
            ("x-ratelimit-reset-tokens", "6m0.5s"),
            ("x-ratelimit-limit-tokens", "sk-the-key"),
            ("x-ratelimit-other", "1"),
            ("retry-after", "2"),
            ("retry-after-ms", "1500"),
        ];
        let headers = headers.map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()));
        let pacing = Pacing::of(&HeaderMap::from_iter(headers));
        assert_eq!(pacing.rate_limits, [("x-ratelimit-reset-tokens".into(), "6m0.5s".into())]);
        assert_eq!(pacing.retry_after_ms, Some(1500));
    }
}
