//! Versions of kernels, programs and Kubernetes, compared by their leading numbers.

/// The leading numbers of a version, for comparing: `v3.10.0-514.el7` gives `[3, 10, 0, 514]`.
pub fn numbers(version: &str) -> Vec<u64> {
    let mut numbers = Vec::new();
    for part in version.trim().trim_start_matches(['v', 'V']).split(['.', '-']) {
        let digits = part.find(|c: char| !c.is_ascii_digit()).unwrap_or(part.len());
        let Ok(number) = part[..digits].parse() else { break };
        numbers.push(number);
        if digits < part.len() {
            break;
        }
    }
    numbers
}

/// Compares as far as `bound` is written, so that a bare `7` is not older than `7.4`: os-release omits the minor.
pub fn is_older(version: &str, bound: &str) -> bool {
    let (version, bound) = (numbers(version), numbers(bound));
    let common = version.len().min(bound.len());
    version[..common] < bound[..common]
}

/// The range in words, if the version is outside it. A bound of `1.17` covers every 1.17.x.
pub fn outside(version: &str, min: Option<&str>, max: Option<&str>) -> Option<String> {
    let compare = |bound: &str| {
        let bound = numbers(bound);
        numbers(version).iter().take(bound.len()).cmp(&bound)
    };
    let is_outside = min.is_some_and(|min| compare(min).is_lt()) || max.is_some_and(|max| compare(max).is_gt());
    is_outside.then(|| match (min, max) {
        (Some(min), Some(max)) if min == max => min.to_owned(),
        (Some(min), Some(max)) => format!("{min} to {max}"),
        (Some(min), None) => format!("{min} or later"),
        (None, max) => format!("up to {}", max.unwrap_or_default()),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_leading_numbers_count() {
        assert_eq!(numbers("v3.10.0-514.el7"), [3, 10, 0, 514]);
        assert_eq!(numbers("20.10.24+dfsg1"), [20, 10, 24]);
        assert!(numbers("latest").is_empty());
    }

    #[test]
    fn a_bound_is_as_precise_as_it_is_written() {
        assert!(is_older("7.2", "7.4") && !is_older("7", "7.4"));
        assert_eq!(outside("v1.17.9", Some("1.13"), Some("1.17")), None);
        assert_eq!(outside("v1.18.0", Some("1.13"), Some("1.17")).as_deref(), Some("1.13 to 1.17"));
    }
}
