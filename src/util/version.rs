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

/// A bound of `1.17` covers every 1.17.x.
pub fn is_within(version: &str, min: Option<&str>, max: Option<&str>) -> bool {
    let compare = |bound: &str| {
        let bound = numbers(bound);
        numbers(version).iter().take(bound.len()).cmp(&bound)
    };
    min.is_none_or(|min| compare(min).is_ge()) && max.is_none_or(|max| compare(max).is_le())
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
        assert!(is_within("v1.17.9", Some("1.13"), Some("1.17")) && !is_within("v1.18.0", Some("1.13"), Some("1.17")));
    }
}
