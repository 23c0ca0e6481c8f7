//! The rate limits that an answer's headers announce, in OpenAI's words or in Anthropic's.

use std::time::{Duration, SystemTime};

use jiff::{SignedDuration, Timestamp};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RateLimits {
    pub requests: Option<Quota>,
    pub tokens: Option<Quota>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Quota {
    pub limit: u64,
    pub remaining: u64,
    /// After this long, all of the limit is free again.
    pub reset: Duration,
}

impl RateLimits {
    pub fn read(headers: &[(String, String)], now: SystemTime) -> Self {
        let quota = |unit: &str| {
            let value = |part: &str| {
                let is_wanted =
                    |name: &str| name.contains(unit) && name.contains(&format!("-{part}"));
                headers.iter().find(|(name, _)| is_wanted(name)).map(|(_, value)| &**value)
            };
            let remaining = value("remaining")?.parse().ok()?;
            let limit = value("limit").and_then(|it| it.parse().ok()).unwrap_or(remaining);
            Some(Quota { limit, remaining, reset: reset(value("reset")?, now)? })
        };
        Self { requests: quota("requests"), tokens: quota("tokens") }
    }
}

/// Seconds, a duration such as `6m0.5s`, or a time.
fn reset(text: &str, now: SystemTime) -> Option<Duration> {
    if let Ok(seconds) = text.parse() {
        return Duration::try_from_secs_f64(seconds).ok();
    }
    match text.parse::<Timestamp>() {
        Ok(time) => {
            let now = now.duration_since(SystemTime::UNIX_EPOCH).ok()?;
            Some(Duration::from_millis(time.as_millisecond().try_into().ok()?).saturating_sub(now))
        }
        Err(_) => text.parse::<SignedDuration>().ok()?.try_into().ok(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_providers_headers_are_read_and_a_broken_one_is_left_out() {
        let headers = [
            ("x-ratelimit-remaining-requests", "59"),
            ("x-ratelimit-limit-requests", "60"),
            ("x-ratelimit-reset-requests", "1m0.5s"),
            ("anthropic-ratelimit-tokens-limit", "9000"),
            ("anthropic-ratelimit-tokens-remaining", "0"),
            ("anthropic-ratelimit-tokens-reset", "1970-01-01T00:00:07Z"),
        ];
        let mut headers = headers.map(|(name, value)| (name.to_owned(), value.to_owned()));
        let quota = |limit, remaining, millis| {
            Some(Quota { limit, remaining, reset: Duration::from_millis(millis) })
        };
        let expected = RateLimits { requests: quota(60, 59, 60_500), tokens: quota(9000, 0, 7000) };
        assert_eq!(RateLimits::read(&headers, SystemTime::UNIX_EPOCH), expected);
        (headers[2].1, headers[4].1) = ("20ms".into(), "-1".into());
        let expected = RateLimits { requests: quota(60, 59, 20), tokens: None };
        assert_eq!(RateLimits::read(&headers, SystemTime::UNIX_EPOCH), expected);
    }
}
